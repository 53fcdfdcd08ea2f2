"""Sits out an outage for calls that the adapter cannot know are safe to repeat."""

import time
from collections.abc import Callable
from typing import TypeVar

from healthkit.cluster import ApiError, Cluster, ClusterError
from healthkit.cluster.retries import backoff

T = TypeVar("T")

_WORTH_A_NOTE_SECONDS = 1.0


def is_outage(error: ClusterError) -> bool:
    """A change of etcd's leader, and a webhook that is down, come as a plain 500."""
    return error.transient or (isinstance(error, ApiError) and error.status >= 500)


def sitting_out(
    cluster: Cluster, call: Callable[[], T], note: Callable[[str], None], *, patience: float = float("inf")
) -> T:
    """Repeats `call` within the cluster's limit. A 500, which may be for good, is given `patience` seconds."""
    began, failures = time.monotonic(), 0
    while True:
        try:
            return call()
        except ClusterError as error:
            waited, failures = time.monotonic() - began, failures + 1
            if not is_outage(error) or (not error.transient and waited >= patience):
                raise
            if not cluster.limit.sleep(backoff(failures)) or not cluster.limit.remaining:
                raise
            if waited >= _WORTH_A_NOTE_SECONDS:
                note(f"waiting: {error}")
