"""Judge the health of Kubernetes resources, say why, and gate a sync on the verdicts."""

from healthkit.checks.check import Check, Context
from healthkit.model.cause import Cause
from healthkit.model.errors import HealthkitError, InputError
from healthkit.model.identity import ObjectRef
from healthkit.model.verdict import Status, Verdict

__all__ = ["Cause", "Check", "Context", "HealthkitError", "InputError", "ObjectRef", "Status", "Verdict"]
