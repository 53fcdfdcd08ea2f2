"""What the process tells the script that ran it."""

from healthkit.model.verdict import Status

OK = 0
FAILED = 1
ERROR = 2
NOT_YET = 3
WOULD_CHANGE = 4
INTERRUPTED = 130
BROKEN_PIPE = 141


def for_status(status: Status) -> int:
    match status:
        case Status.HEALTHY | Status.SUSPENDED:
            return OK
        case Status.PROGRESSING:
            return NOT_YET
        case _:
            return FAILED
