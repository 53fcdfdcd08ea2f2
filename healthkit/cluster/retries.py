"""The one retry loop, and the rules for what it repeats.

The transport repeats a single request when that is safe. `Cluster.retry` repeats a whole operation, such as a read
and the write that builds on it, and turns the transport's retries off meanwhile. So the loops never nest.
"""

import random
import re
import time
from collections.abc import Callable
from itertools import count
from typing import TypeVar

from healthkit.cluster.errors import ApiError, ClusterError, NotSentError
from healthkit.cluster.limit import Limit
from healthkit.cluster.messages import Request

T = TypeVar("T")
# Is given the error, and the seconds since the first error of the same class and status.
RetryRule = Callable[[ClusterError, float], bool]

_NOTE_AFTER_SECONDS = 1.0
# A 500 that lasts, as behind a broken conversion webhook, is a fault to report.
_READ_500_SECONDS, _DRY_RUN_500_SECONDS = 2.0, 1.0
# These 500s are the server's verdict on a dry run, so asking again changes nothing.
_DRY_RUN_VERDICT = re.compile("webhook|typed patch object")


def retry(call: Callable[[], T], limit: Limit, rule: RetryRule, note: Callable[[str], None] | None = None) -> T:
    """Repeats `call` while `rule` and `limit` allow. Once it has failed for a second, `note` is told why."""
    first_seen: dict[object, float] = {}
    previous: ClusterError | None = None
    for attempt in count(1):
        try:
            return call()
        except ClusterError as error:
            now = time.monotonic()
            failing_for = now - first_seen.setdefault((type(error), error.status), now)
            if attempt == limit.attempts or not rule(error, failing_for):
                raise
            if note and limit.remaining and now - min(first_seen.values()) >= _NOTE_AFTER_SECONDS:
                note(f"waiting: {error}")
            # If the deadline cut this attempt short, the error before it says more.
            previous = previous if previous and not error.status and not limit.remaining else error
            delay = max(backoff(attempt), error.retry_after * random.uniform(1.0, 1.2))
        if delay >= limit.remaining or not limit.sleep(delay):
            break
    assert previous
    previous.out_of_time = True
    raise previous


def backoff(failures: int) -> float:
    return min(0.1 * 2.0 ** min(failures - 1, 10), 2.0) * random.uniform(0.5, 1.0)


def is_outage(error: ClusterError) -> bool:
    """A change of etcd's leader, and a webhook that is down, come as a plain 500."""
    return error.transient or error.status >= 500


def during_outage(error: ClusterError, failing_for: float) -> bool:
    return is_outage(error)


def was_not_processed(error: ClusterError) -> bool:
    return isinstance(error, NotSentError) or error.status in (401, 429)


def may_resend(request: Request, error: ClusterError, failing_for: float) -> bool:
    """The rule for a single request."""
    if was_not_processed(error):
        return error.transient
    if not isinstance(error, ApiError):
        return error.transient and request.repeatable
    if error.status < 500 or failing_for >= request.max_5xx_seconds:
        return False
    if not request.repeatable:
        # Timeouts come with Retry-After too, and there the write may have landed.
        return error.status == 503 and bool(error.retry_after)
    if error.retry_after or error.transient:
        return True
    if request.query.get("dryRun"):
        return failing_for < _DRY_RUN_500_SECONDS and not _DRY_RUN_VERDICT.search(error.message)
    return request.method == "GET" and error.status == 500 and failing_for < _READ_500_SECONDS
