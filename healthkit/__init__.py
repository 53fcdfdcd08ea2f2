"""Judge the health of Kubernetes resources, say why, and gate a sync on the verdicts."""

from typing import TYPE_CHECKING

from healthkit.checks.check import Check, Context
from healthkit.checks.diagnosis import Diagnosis, DiagnosisContext
from healthkit.checks.evaluator import Evaluator
from healthkit.model.cause import Cause
from healthkit.model.errors import HealthkitError, InputError, UnreadableError
from healthkit.model.identity import ObjectRef
from healthkit.model.verdict import Status, Verdict
from healthkit.model.view import View

if TYPE_CHECKING:
    from healthkit.checks.hooks import hookimpl
else:

    def __getattr__(name: str) -> object:
        # Only plugins need pluggy, which is slow to import.
        if name == "hookimpl":
            from healthkit.checks.hooks import hookimpl

            return hookimpl
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Cause",
    "Check",
    "Context",
    "Diagnosis",
    "DiagnosisContext",
    "Evaluator",
    "HealthkitError",
    "InputError",
    "ObjectRef",
    "Status",
    "UnreadableError",
    "Verdict",
    "View",
    "hookimpl",
]
