"""Reads and validates the operator's own checks."""

from os import PathLike
from pathlib import Path

from healthkit.checks.entry import Entry, Level, file_entry
from healthkit.checks.sources.tree import CHECK_FILES, find_checks
from healthkit.model.client_models import as_resource
from healthkit.model.errors import InputError
from healthkit.model.resource import Resource

Customization = str | PathLike[str] | Resource


def read_customization(customization: Customization, warnings: list[str]) -> list[Entry]:
    if not isinstance(customization, str | PathLike):
        from healthkit.checks.sources.argocd_cm import read_resource

        entries = read_resource(as_resource(customization), warnings)
        warnings += map(_only_its_kind, _broken(entries))
        return entries
    if customization == "":
        raise InputError("the path of a customization is empty")
    path = Path(customization).expanduser()
    if _is_argocd_cm(path):
        return _read_argocd_cm(path, warnings)
    entries = [file_entry(kind, Level.OPERATOR, file) for kind, file in find_checks(path, warnings)]
    for entry in entries:
        entry.validate()
    return entries


def _is_argocd_cm(path: Path) -> bool:
    if path.is_dir():
        return any(path.glob("resource.customizations*"))
    return path.exists() and path.name not in (*CHECK_FILES, "health.yml") and path.suffix != ".lua"


def _read_argocd_cm(path: Path, warnings: list[str]) -> list[Entry]:
    """Many teams share one argocd-cm, so, as in Argo CD, a broken script there costs only its own kind."""
    from healthkit.checks.sources.argocd_cm import read_file, read_mounted

    entries = (read_mounted if path.is_dir() else read_file)(path, warnings)
    broken = _broken(entries)
    if broken and len(broken) == len(entries):
        raise min((error for _, error in broken), key=lambda error: error.line or 0)
    warnings += map(_only_its_kind, broken)
    return entries


def _broken(entries: list[Entry]) -> list[tuple[Entry, InputError]]:
    broken = []
    for entry in entries:
        try:
            entry.validate()
        except InputError as error:
            broken.append((entry, error))
    return broken


def _only_its_kind(broken: tuple[Entry, InputError]) -> str:
    entry, error = broken
    return f"{error}; every {entry.kind} is Unknown until this is fixed"
