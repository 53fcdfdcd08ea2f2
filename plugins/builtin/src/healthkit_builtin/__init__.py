"""The checks, causes and findings of the kinds that ship with Kubernetes."""

from healthkit import Check, Diagnosis, Kind, hookimpl

from .causes.table import diagnoses
from .checks import checks
from .findings.table import all_findings
from .kinds import kinds


@hookimpl
def healthkit_checks() -> list[Check]:
    return checks()


@hookimpl
def healthkit_kinds() -> list[Kind]:
    return kinds()


@hookimpl
def healthkit_diagnoses() -> list[Diagnosis]:
    return diagnoses()


@hookimpl
def healthkit_findings() -> list[Diagnosis]:
    return all_findings()
