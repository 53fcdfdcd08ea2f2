"""Files, folders and stdin -> plain dicts, read as Kubernetes reads YAML and JSON."""

from healthkit.manifests.objects import Manifest
from healthkit.manifests.reader import iter_manifests, read_manifests

__all__ = ["Manifest", "iter_manifests", "read_manifests"]
