"""Follows the Namespaces of a live scan, whose labels name the owner of what has no label of its own."""

from healthkit.cluster import Cluster, ClusterError
from healthkit.cluster.discovery import NAMESPACES
from healthkit.live.cache import Cache
from healthkit.live.reader import Query
from healthkit.live.scan.held_types import skipped_for
from healthkit.live.scan.scope import Scope
from healthkit.model.problems import Skipped
from healthkit.model.resource import Resource


class WatchedNamespaces:
    """It has watches of its own: a scan of one namespace, or a shard, holds no cluster-scoped objects."""

    def __init__(self, name: str, cluster: Cluster, cache: Cache, scope: Scope) -> None:
        own = scope.namespace or cluster.namespace
        names = [""] if scope.all_namespaces else [own]
        if scope.objects is not None:
            names = sorted({ref.namespace for ref in scope.objects} - {""})
        self._name = name
        self._informers = cluster.threads.in_parallel(
            lambda each: cache.watch(cluster, Query(NAMESPACES, name=each)), names
        )
        if names == [""] and self._informers[0].lapse:
            # The scan has then fallen back to this namespace too.
            self._informers.append(cache.watch(cluster, Query(NAMESPACES, name=own)))

    def read(self) -> tuple[list[Resource], Skipped | None]:
        """Those that are known, and why others are not. It takes no request."""
        found, unread = list[Resource](), None
        for informer in self._informers:
            try:
                found += informer.select(informer.query)
            except ClusterError as error:
                unread = skipped_for(self._name, NAMESPACES.full_name, error)
        return found, unread
