"""Run a sync, or use only its plan and its gate inside another engine."""

from healthkit.model.report import ResourceReport
from healthkit.sync.gate_rows import Outcome, Policy, Ruling
from healthkit.sync.gating import Decision, gate
from healthkit.sync.library import plan, sync
from healthkit.sync.observation import Observation
from healthkit.sync.planning.task import Plan, Task, Wave
from healthkit.sync.results import Phase, Progress, Result, Span

__all__ = [
    "Decision",
    "Observation",
    "Outcome",
    "Phase",
    "Plan",
    "Policy",
    "Progress",
    "ResourceReport",
    "Result",
    "Ruling",
    "Span",
    "Task",
    "Wave",
    "gate",
    "plan",
    "sync",
]
