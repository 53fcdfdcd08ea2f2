"""Parts the logs that `kubectl cluster-info dump` prints from the objects between them."""

import re

from healthkit.manifests.dumps.dump import LogName
from healthkit.manifests.text import decode
from healthkit.model.logs import NO_LOG, end_of_log

_START = "==== START logs for container "
_BLOCK = re.compile(
    rf"{_START}(\S+) of pod (\S+)/(\S+) ==== *\n(.*?)(?:==== END logs for container \1 of pod \2/\3 ====|\Z)", re.DOTALL
)
_LAST_LINE = re.compile(r"^Cluster info dumped to .*\s*\Z", re.MULTILINE)
_IN_PLACE_OF_A_LOG = ("Request log error: ", "Create log request error: ", *NO_LOG)


def is_one(data: bytes) -> bool:
    """It begins with the Nodes, and has a block for each container. A manifest can quote one only if it indents it."""
    # PowerShell's > writes UTF-16.
    return data.startswith(_START.encode()) or any(f"\n{_START}".encode(it) in data for it in ("ascii", "utf-16-le"))


def without_logs(data: bytes, file: str, logs: dict[LogName, str]) -> str:
    """Adds the ends of the logs to `logs`. The lines that are left keep their numbers."""

    def take(block: re.Match[str]) -> str:
        container, namespace, pod, log = block.groups()
        if not log.startswith(_IN_PLACE_OF_A_LOG):
            logs[LogName(namespace, pod, container, False)] = end_of_log(log)
        return "\n" * (log.count("\n") + 1)

    # A container may write any bytes.
    return _LAST_LINE.sub("", _BLOCK.sub(take, decode(data, file, errors="replace")))
