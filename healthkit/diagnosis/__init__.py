"""Follows a verdict to its causes."""

from healthkit.diagnosis.dispatch import diagnose
from healthkit.diagnosis.snapshot import SnapshotView

__all__ = ["SnapshotView", "diagnose"]
