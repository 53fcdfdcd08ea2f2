"""Reads and validates the operator's own checks."""

from os import PathLike
from pathlib import Path

from healthkit.checks.cel import reading as cel
from healthkit.checks.entry import Entry, Level
from healthkit.checks.sources import Customization, argocd_cm
from healthkit.checks.sources.tree import TREE_FILES, find_checks, tree_entry
from healthkit.manifests.text import read_text
from healthkit.model.client_models import as_resource
from healthkit.model.errors import InputError


def read_customization(customization: Customization, warnings: list[str]) -> list[Entry]:
    if isinstance(customization, list):
        if entries := cel.read_value(customization, warnings):
            return entries
        raise InputError(f"expected a list of {cel.KEY}, each with an apiVersion and `current`")
    if not isinstance(customization, str | PathLike):
        resource = as_resource(customization)
        entries = cel.read_value(resource, warnings) or argocd_cm.read_resource(resource, warnings)
        _warn_of_broken(entries, warnings)
        return entries
    if customization == "":
        raise InputError("the path of a customization is empty")
    path = Path(customization).expanduser()
    if path.is_dir() and any(path.glob("resource.customizations*")):
        return _unless_all_broken(argocd_cm.read_mounted(path, warnings), warnings)
    if path.exists() and not path.is_dir() and (not _is_named_as_a_check(path) or cel.holds_cel(path)):
        text = read_text(path)  # read once, since it may be a pipe
        entries = cel.read_texts({str(path): text}, warnings)
        scripts = argocd_cm.read_file(text, str(path), warnings, required=not entries)
        return entries + _unless_all_broken(scripts, warnings)
    cel_files = cel.files_under(path) if path.is_dir() else []
    entries = [tree_entry(kind, Level.OPERATOR, file) for kind, file in find_checks(path, warnings, cel_files)]
    for entry in entries:
        entry.validate()
    return entries + cel.read_files(cel_files, warnings)


def _is_named_as_a_check(path: Path) -> bool:
    return path.name in (*TREE_FILES, "health.yml") or path.suffix == ".lua"


def _unless_all_broken(entries: list[Entry], warnings: list[str]) -> list[Entry]:
    """Many teams share one argocd-cm. So, as in Argo CD, a broken script there affects only its own kind."""
    errors = _warn_of_broken(entries, warnings)
    if errors and len(errors) == len(entries):
        raise min(errors, key=lambda error: error.line or 0)
    return entries


def _warn_of_broken(entries: list[Entry], warnings: list[str]) -> list[InputError]:
    """Returns their errors."""
    errors = []
    for entry in entries:
        try:
            entry.validate()
        except InputError as error:
            errors.append(error)
            warnings.append(f"{error}; every {entry.kind} is Unknown until this is fixed")
    return errors
