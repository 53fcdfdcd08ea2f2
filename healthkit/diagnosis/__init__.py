"""Follows a verdict to its causes."""

from healthkit.diagnosis.dispatch import diagnose
from healthkit.diagnosis.snapshot import SnapshotView
from healthkit.diagnosis.workload_pods import current_pods
from healthkit.model.pods import has_pods

__all__ = ["SnapshotView", "current_pods", "diagnose", "has_pods"]
