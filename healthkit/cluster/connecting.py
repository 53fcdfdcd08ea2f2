"""Finds the cluster and makes sure that it answers and accepts us."""

import os
import time
from typing import TYPE_CHECKING

from healthkit.cluster.client import Cluster
from healthkit.cluster.errors import ApiError, ClusterError
from healthkit.cluster.limit import Limit
from healthkit.cluster.messages import Request, decode

if TYPE_CHECKING:
    from healthkit.cluster.transport import Transport

GREETING_SECONDS = 6.0
_GREETING_ATTEMPTS = 5


def connect(
    *,
    kubeconfig: str | os.PathLike[str] | None = None,
    context: str | None = None,
    api_client: object | None = None,
    limit: Limit | None = None,
) -> Cluster:
    """`api_client` is the kubernetes package's ApiClient. `limit` bounds this call, but no later one."""
    from healthkit.cluster.auth.access import find_access
    from healthkit.cluster.transport import Transport

    access = find_access(os.fspath(kubeconfig) if kubeconfig else None, context, api_client)
    try:
        transport = Transport(access)
        _greet(transport, limit or Limit())
    except ClusterError as error:
        cause = str(error) if access.origin in str(error) else f"{error} ({access.origin})"
        raise ClusterError(cause, transient=error.transient) from None
    return Cluster(transport, access.namespace, namespace_is_from_pod=access.namespace_is_from_pod)


def _greet(transport: "Transport", limit: Limit) -> None:
    transport.authenticate(limit)
    limit = limit.narrowed(time.monotonic() + GREETING_SECONDS, attempts=_GREETING_ATTEMPTS)
    try:
        # Unlike /version, this is closed to anonymous users, so it tests the credentials too.
        greeting = decode(transport.send(Request("GET", "/api"), limit), transport.server)
        if "versions" not in greeting:
            raise ClusterError(f"{transport.server} is no Kubernetes API server")
    except ClusterError as error:
        transport.close()
        if not isinstance(error, ApiError):
            raise
        verb = "rejected the credentials" if error.status in (401, 403) else "is not serving the Kubernetes API"
        raise ClusterError(f"{transport.server} {verb}: {error}", transient=error.transient) from None
