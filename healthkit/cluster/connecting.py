"""Finds the cluster and makes sure that it answers and accepts us."""

import os
import time
from typing import TYPE_CHECKING

from healthkit.cluster.auth.kubeconfig import candidate_files, select
from healthkit.cluster.client import Cluster
from healthkit.cluster.errors import ApiError, ClusterError
from healthkit.cluster.limit import Limit
from healthkit.cluster.messages import Request, decode

if TYPE_CHECKING:
    from healthkit.cluster.transport import Transport

GREETING_SECONDS = 6.0
_GREETING_ATTEMPTS = 5


def connect(*, kubeconfig: str | None = None, context: str | None = None) -> Cluster:
    selection = select(kubeconfig, context)
    if selection is None and not os.environ.get("KUBERNETES_SERVICE_HOST"):
        looked = ", ".join(map(str, candidate_files(None)))
        raise ClusterError(
            f"no cluster is configured: there is no kubeconfig at {looked}, and this is not a pod. "
            "Set KUBECONFIG or pass --kubeconfig"
        )

    from healthkit.cluster.auth.access import from_kubeconfig, in_cluster
    from healthkit.cluster.transport import Transport

    access = from_kubeconfig(selection) if selection else in_cluster()
    try:
        transport = Transport(access)
        _greet(transport)
    except ClusterError as error:
        cause = str(error) if access.origin in str(error) else f"{error} ({access.origin})"
        raise ClusterError(cause, transient=error.transient) from None
    return Cluster(transport, access.namespace)


def _greet(transport: "Transport") -> None:
    transport.authenticate()
    limit = Limit(time.monotonic() + GREETING_SECONDS, attempts=_GREETING_ATTEMPTS)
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
