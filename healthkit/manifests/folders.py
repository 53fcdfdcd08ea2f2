"""Chooses what to read in a folder. A sync prunes what its input lacks, so nothing that may be a manifest is missed."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from healthkit.manifests.text import unreadable
from healthkit.model.errors import InputError

OnSkip = Callable[[str, str], None]

_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson")
# macOS's resource forks and Emacs's locks take the name of the file that they belong to.
_LITTER_PREFIXES = ("._", ".#")
_MANIFEST_KEYS = frozenset({"apiversion", "kind", "metadata"})
_VERSION_CONTROL = frozenset({".git", ".hg", ".jj", ".svn"})
_PROSE_SUFFIXES = (".md", ".markdown", ".rst", ".adoc", ".html")
# Templates, archives and encrypted files, and the languages that generate manifests.
_UNBUILT_NAME = r"(?i)\.(ya?ml|json)\W|\.(jsonnet|libsonnet|cue|dhall|pkl|tgz|tar|gz|bz2|xz|zst|zip)$"
_BACKUP_NAME = r"(.+)(?:~|\.bak|\.orig|\.rej)|\.(.+)\.sw[a-p]|#(.+)#"
_SNIFFED_BYTES = 2**20


def partial_input(cause: str, file: str) -> InputError:
    return InputError(f"{cause}. Pruning needs the whole input, or it would delete what is missing", file)


def files_in(folder: Path, on_skip: OnSkip, *, whole: bool) -> list[Path]:
    """The files that may hold manifests, at any depth, sorted by path. Links are followed, and nothing comes twice.

    With `whole`, it refuses a folder without such files, an empty subfolder, and anything skipped that may stand for
    manifests.
    """
    seen: dict[str, Path] = {}
    files: list[Path] = []

    def visit(path: Path) -> bool:
        """Whether the path leads to a file that is read, here or under another name."""
        try:
            if why := "" if path is folder else _why_skip(path):
                if whole:
                    _refuse_unread_manifests(path, why, folder)
                on_skip(str(path), why)
                return False
            if (first := seen.setdefault(os.path.realpath(path), path)) is not path:
                on_skip(str(path), f"the same as {first}")
                return True
            if not path.is_dir():
                files.append(path)
                return True
            # A mounted ConfigMap keeps its files in `..data` and `..<date>`, and links to each from the top.
            children = [child for child in sorted(path.iterdir()) if not _is_volume_store(child)]
            found = [visit(child) for child in children]
        except OSError as error:
            raise unreadable(error, str(path)) from None
        # A submodule that is not checked out is empty, or has only its `.git`.
        is_empty = all(child.name in _VERSION_CONTROL or child.name.startswith(_LITTER_PREFIXES) for child in children)
        if whole and not any(found) and (is_empty or path is folder):
            raise partial_input("no objects in this folder", str(path))
        return any(found)

    visit(folder)
    return files


def is_named_as_kustomization(path: Path) -> bool:
    return path.name == "Kustomization" or (path.stem.lower() == "kustomization" and _is_named_as_manifest(path))


def is_chart(value: object, file_name: str) -> bool:
    return file_name == "Chart.yaml" and isinstance(value, dict) and "kind" not in value and "metadata" not in value


def may_be_manifest(value: object) -> bool:
    if isinstance(value, list):
        return any(map(may_be_manifest, value))
    if isinstance(value, dict):
        return any(key.lower() in _MANIFEST_KEYS for key in value) or may_be_manifest(value.get("items"))
    # Without the spaces after its colons, a whole manifest parses as one string.
    return isinstance(value, str) and "apiVersion" in value and "kind" in value


def _is_named_as_manifest(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES) or path.name == "Kustomization"


def _is_volume_store(path: Path) -> bool:
    return path.name.startswith("..") and path.is_dir() and (path.parent / "..data").is_symlink()


def _why_skip(path: Path) -> str:
    if path.name.startswith(_LITTER_PREFIXES):
        return "left by an editor or an archiver"
    if path.name.startswith(".") and not _is_named_as_manifest(path) and not path.is_dir():
        return "not a YAML or JSON file"
    # Raises for a link to nothing, which may have been a folder of manifests.
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        if path.name.startswith("."):
            return "a hidden folder"
        is_loop = path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve())
        return "a link to a folder above it" if is_loop else ""
    if not _is_named_as_manifest(path):
        return "not a YAML or JSON file"
    # Opening a pipe that nobody writes to would wait for ever.
    return "" if stat.S_ISREG(mode) else "not a regular file"


def _refuse_unread_manifests(path: Path, why: str, top: Path) -> None:
    if path.name.startswith(_LITTER_PREFIXES) or path.name in _VERSION_CONTROL or _is_backup(path):
        return
    if not path.is_dir():
        suspect = _is_named_as_manifest(path) or re.search(_UNBUILT_NAME, path.name) or _holds_manifest(path)
    elif path.name.startswith("."):
        suspect = any(is_named_as_kustomization(file) or _holds_manifest(file) for file in _manifest_files_under(path))
    else:
        suspect = not path.resolve().is_relative_to(top.resolve())
    if suspect:
        advice = "render it, rename it, or move it out of the folder"
        raise partial_input(f"this may hold manifests, but would be skipped ({why}); {advice}", str(path))


def _is_backup(path: Path) -> bool:
    """Whether it is an editor's copy of a file that is still there."""
    name = re.fullmatch(_BACKUP_NAME, path.name)
    return name is not None and (path.parent / (name[1] or name[2] or name[3])).is_file()


def _manifest_files_under(folder: Path) -> Iterator[Path]:
    return filter(_is_named_as_manifest, folder.rglob("*"))


def _holds_manifest(path: Path) -> bool:
    """Whether a file has the keys of a manifest. Examples in prose and in scripts do not count."""
    if path.name.lower().endswith(_PROSE_SUFFIXES) or not path.is_file():
        return False
    with path.open("rb") as stream:
        # Without its zero bytes, UTF-16 reads as ASCII.
        start = stream.read(_SNIFFED_BYTES).replace(b"\0", b"")
    return not start.startswith(b"#!") and all(
        re.search(key + rb"""["']? *:""", start) for key in (b"apiVersion", b"kind")
    )
