"""Turns the sources behind `-f` and `-k`, or those given to the library, into manifests."""

import json
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from itertools import chain
from pathlib import Path
from threading import Event

from healthkit.manifests import folders
from healthkit.manifests.document import Document
from healthkit.manifests.dumps.dump import Dump
from healthkit.manifests.dumps.recognising import dump_in_file, dump_in_folder
from healthkit.manifests.folders import OnSkip, partial_input
from healthkit.manifests.formats import documents_in
from healthkit.manifests.objects import Manifest, is_kustomization, kustomization_error, manifests_in
from healthkit.manifests.text import STDIN, PipeLimit, decode, read_manifest_bytes, read_stdin_bytes
from healthkit.model.client_models import AnyResource, as_resource
from healthkit.model.commands import command
from healthkit.model.errors import InputError
from healthkit.model.resource import text_at

Source = AnyResource | str | os.PathLike[str]
Sources = Source | Iterable["Sources"]
Folders = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class KustomizeFolder(str):
    """The path of a folder that is built with kustomize, not read."""

    __slots__ = ()


def with_kustomize(sources: Sources | None, kustomize: Folders) -> Sources | None:
    """The sources, and after them the folders to build."""
    given = [kustomize] if isinstance(kustomize, str | os.PathLike) else kustomize
    built: list[Sources] = [KustomizeFolder(os.fspath(folder)) for folder in given]
    if not built:
        return sources
    return built if sources is None else [sources, *built]


def iter_manifests(
    sources: Sources,
    *,
    on_skip: OnSkip | None = None,
    whole: bool = False,
    deadline: float | None = None,
    stop: Event | None = None,
    on_note: Callable[[str], None] = lambda text: None,
    dump: Dump | None = None,
) -> Iterator[Manifest]:
    """Every object in the sources, in order. An InputError may follow objects, so act on none before the end.

    A source is a file, a folder, `-` for stdin, a dict, a model of the kubernetes client, or an iterable of sources.
    `on_skip` is given each file that a folder's read leaves out, and why. Set `whole` when a prune follows: a source
    without objects, or any other sign that objects are missing, is then an InputError. So is a pipe that is still
    open at `deadline`, a time of `time.monotonic()`, or when `stop` is set.

    With `dump`, a source may also be a dump, packed or not. What it has besides objects is added there.
    """
    return _Reader(on_skip or (lambda file, why: None), on_note, whole, PipeLimit(deadline, stop), dump).read(sources)


class _Reader:
    def __init__(
        self, on_skip: OnSkip, on_note: Callable[[str], None], whole: bool, limit: PipeLimit, dump: Dump | None
    ) -> None:
        self._dump = dump
        self._on_note = on_note
        self._on_skip = on_skip
        self._whole = whole
        self._limit = limit

    def read(self, source: object) -> Iterator[Manifest]:
        if isinstance(source, KustomizeFolder):
            return self._built(str(source))
        if isinstance(source, str | os.PathLike):
            return self._path(os.fspath(source))
        # Newer clients' models are iterable, over their fields.
        if isinstance(source, Iterable) and not isinstance(source, Mapping | bytes) and not hasattr(source, "to_dict"):
            # A YAML loader gives None for an empty document.
            found = chain.from_iterable(self.read(each) for each in source if each is not None)
            return self._not_empty(found, "", "no objects in a list of manifests")
        self._note_time(time.time())
        return self._objects([] if source is None else [_as_document(source)], "")

    def _path(self, path: str) -> Iterator[Manifest]:
        if not path:
            # An unset shell variable must not mean the current folder.
            raise InputError("a path is empty; name a file, a folder, or - for standard input")
        saved = _saved_at(path)
        if self._dump and saved is not None:
            self._dump.is_saved = True
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where access is denied
            found = self._dump and dump_in_folder(Path(path))
            return self._of_dump(found, path) if found else self._folder(Path(path))
        file = STDIN if path == "-" else path
        data = read_stdin_bytes(self._limit) if path == "-" else read_manifest_bytes(path, self._limit)
        written = time.time() if saved is None else saved
        if found := self._dump and dump_in_file(data, file, written):
            return self._of_dump(found, file)
        self._note_time(written)
        return self._objects(_documents(decode(data, file), file), file)

    def _of_dump(self, found: Dump, file: str) -> Iterator[Manifest]:
        assert self._dump
        if not found.objects and found.unreadable:
            raise InputError(f"no objects can be read: {found.unreadable[0]}")
        self._dump.add(found, file)
        return (Manifest(resource, file) for resource in found.objects)

    def _note_time(self, written: float) -> None:
        if self._dump:
            self._dump.written = max(self._dump.written, written)

    def _built(self, folder: str) -> Iterator[Manifest]:
        # It imports subprocess, which few commands need.
        from healthkit.manifests.kustomize import build

        # Line numbers are those of the build's output.
        file = f"<kustomize {folder}>"
        documents = _documents(build(folder, self._limit, self._on_note), file)
        found = chain.from_iterable(manifests_in(document, file) for document in documents)
        if (first := next(found, None)) is None:
            raise InputError("this kustomization builds no objects", folder)
        return chain([first], found)

    def _folder(self, folder: Path) -> Iterator[Manifest]:
        files = folders.files_in(folder, self._on_skip, whole=self._whole)
        # This comes first: an error about a patch or a template would hide the real cause.
        for path in files:
            if folders.is_named_as_kustomization(path) or (self._whole and path.name == "Chart.yaml"):
                _refuse_unbuilt_folder(path)
        return chain.from_iterable(map(self._file_in_folder, files))

    def _file_in_folder(self, path: Path) -> Iterator[Manifest]:
        """A file is skipped whole or read whole: beside a manifest, a document that is none is a mistake."""
        file = str(path)
        remaining = _documents(decode(read_manifest_bytes(path, self._limit), file), file)
        self._note_time(_saved_at(file) or 0.0)
        seen, why = [], "it is empty"
        for document in remaining:
            seen.append(document)
            if folders.is_chart(document.value, path.name):
                why = "a Helm chart's description"
            elif folders.may_be_manifest(document.value):
                return self._objects(chain(seen, remaining), file)
            else:
                why = "it has none of apiVersion, kind and metadata"
        if self._whole:
            raise partial_input(f"no objects in this file: {why}; fix it, or move it out of the folder", file)
        self._on_skip(file, why)
        return iter(())

    def _objects(self, documents: Iterable[Document], file: str) -> Iterator[Manifest]:
        def objects_in(document: Document) -> Iterator[Manifest]:
            if self._whole and text_at(document.value, "metadata", "continue"):
                raise partial_input("this is only one page of a list: it has `metadata.continue`", file)
            return manifests_in(document, file)

        cause = "no objects in it, as when the command that writes it has failed" if file else "no objects in a list"
        return self._not_empty(chain.from_iterable(map(objects_in, documents)), file, cause)

    def _not_empty(self, manifests: Iterator[Manifest], file: str, cause: str) -> Iterator[Manifest]:
        if not self._whole:
            return manifests
        if (first := next(manifests, None)) is None:
            raise partial_input(cause, file)
        return chain([first], manifests)


def _saved_at(path: str) -> float | None:
    """The time of a file or folder, also of one that the shell gives as standard input. None for a pipe."""
    try:
        status = os.fstat(sys.stdin.fileno()) if path == "-" else Path(path).stat()
    except (OSError, ValueError, AttributeError):
        # Standard input may be closed or replaced. If it cannot be read, the read says why.
        return None
    return status.st_mtime if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode) else None


def _refuse_unbuilt_folder(path: Path) -> None:
    """Goes by content as well as by name: Flux's Kustomization is an ordinary object, often in a kustomization.yaml."""
    file = str(path)
    values = [document.value for document in _documents(decode(read_manifest_bytes(path, PipeLimit()), file), file)]
    if any(folders.is_chart(value, path.name) for value in values):
        rendering = command("helm", "template", "NAME", str(path.parent))
        advice = f"render it first, as in {rendering}, and pipe that to -f -"
        raise partial_input(f"this folder is a Helm chart; {advice}", file)
    if folders.is_named_as_kustomization(path) and (
        any(map(is_kustomization, values)) or not any(text_at(value, "kind") for value in values)
    ):
        raise kustomization_error(file)


def _as_document(source: object) -> Document:
    """A copy in JSON's types, so that the caller's object is never changed."""
    return Document(json.loads(json.dumps(as_resource(source), default=_as_json)))


def _as_json(value: object) -> object:
    # YAML loaders make dates of what Kubernetes reads as text.
    if isinstance(value, date):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, Mapping) or hasattr(value, "to_dict"):
        return as_resource(value)
    raise InputError(f"a manifest holds a value of type {type(value).__name__}, which JSON does not have")


def _documents(text: str, file: str) -> Iterator[Document]:
    # It would parse as one string, and be skipped in a folder.
    if text.startswith("version https://git-lfs."):
        raise InputError("a Git LFS pointer, not the file itself; run `git lfs pull`", file)
    return documents_in(text, file)
