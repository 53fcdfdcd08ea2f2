"""The other clusters that Argo CD deploys to. Only a context that the user has mapped is ever contacted."""

import os
import threading
import time
from collections.abc import Mapping

from healthkit.cluster import Cluster, ClusterError, connect
from healthkit.cluster.auth.kubeconfig import load_context
from healthkit.cluster.limit import Limit
from healthkit.model.errors import HealthkitError, UnreadableError

_CONNECT_SECONDS = 5.0
_RETRY_SECONDS = 30.0


class Destinations:
    """Connects to each context when a diagnosis first needs it. Thread-safe.

    `contexts` maps an Application's `spec.destination.name` or `.server` to a context of the kubeconfig.
    """

    def __init__(self, contexts: Mapping[str, str], kubeconfig: str | os.PathLike[str] | None) -> None:
        self._contexts = {destination.rstrip("/"): context for destination, context in contexts.items()}
        self._kubeconfig = os.fspath(kubeconfig) if kubeconfig else None
        self._clusters: dict[str, Cluster] = {}
        self._failures: dict[str, tuple[float, str]] = {}
        self._connecting = {context: threading.Lock() for context in contexts.values()}
        for destination, context in contexts.items():
            # An empty name would stand for the current context, which the user did not map.
            if not destination or not context or not load_context(self._kubeconfig, context):
                raise HealthkitError(f'the destination "{destination}" needs a context of the kubeconfig: "{context}"')

    def context_of(self, destination: str) -> str:
        return self._contexts.get(destination.rstrip("/"), "")

    def cluster(self, context: str, limit: Limit) -> Cluster:
        """Raises UnreadableError. A cluster that is down is left alone for a while, so that it delays only one read."""
        with self._connecting[context]:
            retry_at, failure = self._failures.get(context, (0.0, ""))
            if failure and time.monotonic() < retry_at:
                raise UnreadableError(failure)
            if context not in self._clusters:
                bounded = limit.narrowed(time.monotonic() + _CONNECT_SECONDS)
                try:
                    self._clusters[context] = connect(kubeconfig=self._kubeconfig, context=context, limit=bounded)
                except ClusterError as error:
                    failure = f'cannot reach context "{context}": {error}'
                    self._failures[context] = (time.monotonic() + _RETRY_SECONDS, failure)
                    raise UnreadableError(failure) from None
                self._clusters[context].destinations = self
            return self._clusters[context].limited(limit)

    def close(self) -> None:
        clusters, self._clusters = self._clusters, {}
        for cluster in clusters.values():
            cluster.close()
