"""Decides whether a failed request is sent again, and when."""

import random

from healthkit.cluster.errors import ApiError, ClusterError, NotSentError
from healthkit.cluster.messages import Request

# A read that keeps giving 500, as behind a broken conversion webhook, is a fault to report rather than to sit out.
_INTERNAL_ERROR_ATTEMPTS = 6


def patience(request: Request, attempt: int) -> float:
    """The seconds of silence after which an attempt is given up. They double, in case the server is only slow."""
    if not request.repeatable:
        return 35.0  # The server allows a write and its webhooks 34 s.
    # A webhook gets 10 s unless it asks for more.
    first = 3.0 if request.method == "GET" and not request.large else 15.0
    return first * 2.0 ** min(attempt - 1, 3)


def backoff(failures: int) -> float:
    return min(0.1 * 2.0 ** min(failures - 1, 10), 2.0) * random.uniform(0.5, 1.0)


def delay_before_retry(request: Request, error: ClusterError, retry_after: float | None, attempt: int) -> float | None:
    if not _may_retry(request, error, retry_after is not None, attempt):
        return None
    return max(backoff(attempt), (retry_after or 0.0) * random.uniform(1.0, 1.2))


def was_not_processed(error: ClusterError) -> bool:
    return isinstance(error, NotSentError) or (isinstance(error, ApiError) and error.status in (401, 429))


def _may_retry(request: Request, error: ClusterError, invited: bool, attempt: int) -> bool:
    if was_not_processed(error):
        return error.transient
    if not isinstance(error, ApiError):
        return error.transient and request.repeatable
    if error.status < 500 or (request.refusals is not None and attempt >= request.refusals):
        return False
    if not request.repeatable:
        # Timeouts come with Retry-After too, and there the write may have landed.
        return invited and error.status == 503
    if invited or error.transient:
        return True
    return request.method == "GET" and error.status == 500 and attempt < _INTERNAL_ERROR_ATTEMPTS
