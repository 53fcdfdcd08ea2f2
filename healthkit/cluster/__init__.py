"""The only code that talks to an API server."""

from healthkit.cluster.client import Cluster, Page, connect
from healthkit.cluster.discovery import ResourceType, best_versions
from healthkit.cluster.errors import ApiError, ClusterError, UnknownTypeError
from healthkit.cluster.limit import Limit

__all__ = [
    "ApiError",
    "Cluster",
    "ClusterError",
    "Limit",
    "Page",
    "ResourceType",
    "UnknownTypeError",
    "best_versions",
    "connect",
]
