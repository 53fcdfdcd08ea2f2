"""How much of a container's log is kept, from a cluster or from a dump."""

LOG_SIZE = 2**16
# The kubelet answers a request for a log that is gone with one of these, and status 200.
NO_LOG = ("unable to retrieve container logs", "failed to try resolving symlinks in path ", "failed to open log file ")


def end_of_log(text: str) -> str:
    """Only whole lines are dropped: a cut could part a credential from what marks it as one."""
    return text[text.rfind("\n", 0, max(len(text) - LOG_SIZE, 0)) + 1 :]
