"""`-v`: the "healthkit" logger, on stderr."""

import logging

from healthkit.cli.render.streams import note


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(self.format(record))


_HANDLER = _StderrHandler()
_HANDLER.setFormatter(logging.Formatter("%(asctime)s.%(msecs)03d %(levelname)s %(name)s: %(message)s", "%H:%M:%S"))


def show_logs(verbosity: int) -> None:
    logger = logging.getLogger("healthkit")
    logger.setLevel(logging.INFO if verbosity == 1 else logging.DEBUG)
    logger.addHandler(_HANDLER)
