"""Reads what containers wrote, and adds the telling part of it to a cause."""

import re
from dataclasses import replace

from healthkit import Cause, DiagnosisContext
from healthkit.toolkit import Container, containers_of, map_at, text_at

from ..log_excerpt import excerpt, last_failure

# The containers of a pod share its address and its volumes.
_POINTS_INSIDE_THE_POD = re.compile(r"localhost|127\.0\.0\.1|::1\b|\.sock\b|no such file|ENOENT|FileNotFound", re.I)
_MOST_OTHERS = 2


def log_of(container: Container, context: DiagnosisContext, *, previous: bool) -> str:
    """It is fetched once for all the diagnoses that ask."""
    return context.log_tail(container.pod, container.name, previous=previous)


def last_words(container: Container, context: DiagnosisContext) -> str:
    """The log of its last run that ended, or else its termination message."""
    previous = not map_at(container.status, "state", "terminated")
    return log_of(container, context, previous=previous) or text_at(container.last_exit, "message")


def with_output(cause: Cause, written: str, container: Container, context: DiagnosisContext) -> Cause:
    output = context.masked_output(container.pod, written)
    return _with_lines(cause, excerpt(output.text), output.secrets_masked)


def with_recent_failure(cause: Cause, container: Container, context: DiagnosisContext, label: str = "") -> Cause:
    """Adds a container's last error, unless it has carried on since."""
    written = log_of(container, context, previous=False) if container.is_running else last_words(container, context)
    output = context.masked_output(container.pod, written)
    return _with_lines(cause, [label + line for line in last_failure(output.text, recent=True)], output.secrets_masked)


def with_other_containers(cause: Cause, written: str, container: Container, context: DiagnosisContext) -> Cause:
    """If its own log does not say why, or blames something in the pod, another container's may."""
    own = "\n".join(last_failure(written))
    if own and not _POINTS_INSIDE_THE_POD.search(own):
        return cause
    others = [
        it for it in containers_of(container.pod) if it.name != container.name and (it.is_running or it.last_exit)
    ]
    others.sort(key=lambda other: other.status.get("ready") is True)
    for other in others[:_MOST_OTHERS]:
        if (longer := with_recent_failure(cause, other, context, f"[{other.name}] ")) is not cause:
            return longer
    return cause


def _with_lines(cause: Cause, lines: list[str], secrets_masked: bool) -> Cause:
    if not lines:
        return cause
    secrets_masked = secrets_masked and (cause.secrets_masked or not cause.log)
    return replace(cause, log="\n".join([*cause.log.splitlines(), *lines]), secrets_masked=secrets_masked)
