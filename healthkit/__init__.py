"""Judge the health of Kubernetes resources, say why, and gate a sync on the verdicts."""

from healthkit.checks.check import Check, Context
from healthkit.checks.diagnosis import Diagnosis, DiagnosisContext
from healthkit.model.cause import Cause
from healthkit.model.errors import HealthkitError, InputError, UnreadableError
from healthkit.model.identity import ObjectRef
from healthkit.model.verdict import Status, Verdict
from healthkit.model.view import View

__all__ = [
    "Cause",
    "Check",
    "Context",
    "Diagnosis",
    "DiagnosisContext",
    "HealthkitError",
    "InputError",
    "ObjectRef",
    "Status",
    "UnreadableError",
    "Verdict",
    "View",
]
