"""The only code that talks to an API server. Importing it is cheap: `connect` loads the network libraries."""

from healthkit.cluster.client import Cluster, Page
from healthkit.cluster.connecting import connect
from healthkit.cluster.errors import ApiError, ClusterError, UnknownTypeError
from healthkit.cluster.limit import Limit
from healthkit.cluster.types import ResourceType

__all__ = ["ApiError", "Cluster", "ClusterError", "Limit", "Page", "ResourceType", "UnknownTypeError", "connect"]
