"""Chooses what to read in a folder. What may be a manifest is read or is an error: a sync prunes what it misses."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from healthkit.manifests.objects import KUSTOMIZE_GROUP
from healthkit.manifests.text import unreadable
from healthkit.model.resource import text_at

OnSkip = Callable[[str, str], None]

_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson")
# macOS's resource forks and Emacs's locks take the name of the file that they belong to.
_LITTER_PREFIXES = ("._", ".#")
_MANIFEST_KEYS = frozenset({"apiversion", "kind", "metadata"})


def files_in(folder: Path, on_skip: OnSkip) -> Iterator[Path]:
    """The files that may hold manifests, at any depth, sorted by path. Links are followed, and nothing comes twice."""
    seen: dict[str, Path] = {}
    pending = [folder]
    while pending:
        path = pending.pop()
        try:
            why = "" if path is folder else _why_skip(path)
            if not why and (first := seen.setdefault(os.path.realpath(path), path)) is not path:
                why = f"the same as {first}"
            if why:
                on_skip(str(path), why)
            elif path.is_dir():
                # A mounted ConfigMap keeps its files in `..data` and `..<date>`, and links to each from the top.
                pending += sorted((child for child in path.iterdir() if not _is_volume_store(child)), reverse=True)
            else:
                yield path
        except OSError as error:
            raise unreadable(error, str(path)) from None


def why_no_manifest(value: object, file_name: str) -> str:
    """Why a document is plainly no manifest; empty when it may be one."""
    if text_at(value, "apiVersion").startswith(KUSTOMIZE_GROUP):
        return "kustomize's configuration"
    # By content as well as by name: Flux's Kustomization is a real object, often in a kustomization.yaml.
    if isinstance(value, dict):
        if Path(file_name).stem == "kustomization" and "apiVersion" not in value and "spec" not in value:
            return "kustomize's configuration"
        if file_name == "Chart.yaml" and "kind" not in value and "metadata" not in value:
            return "a Helm chart's description"
    return "" if _may_be_manifest(value) else "it has none of apiVersion, kind and metadata"


def _may_be_manifest(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_may_be_manifest, value))
    if isinstance(value, dict):
        return any(key.lower() in _MANIFEST_KEYS for key in value) or _may_be_manifest(value.get("items"))
    # Without the spaces after its colons, a whole manifest parses as one string.
    return isinstance(value, str) and "apiVersion" in value and "kind" in value


def _is_volume_store(path: Path) -> bool:
    return path.name.startswith("..") and path.is_dir() and (path.parent / "..data").is_symlink()


def _why_skip(path: Path) -> str:
    if path.name.startswith(_LITTER_PREFIXES):
        return "left by an editor or an archiver"
    is_named_as_manifest = path.name.lower().endswith(_SUFFIXES)
    if path.name.startswith(".") and not is_named_as_manifest and not path.is_dir():
        return "not a YAML or JSON file"
    # Raises for a link to nothing, which may have been a folder of manifests.
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        if path.name.startswith("."):
            return "a hidden folder"
        is_loop = path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve())
        return "a link to a folder above it" if is_loop else ""
    if not is_named_as_manifest:
        return "not a YAML or JSON file"
    # Opening a pipe that nobody writes to would wait for ever.
    return "" if stat.S_ISREG(mode) else "not a regular file"
