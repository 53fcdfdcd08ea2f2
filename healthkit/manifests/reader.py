"""Reads the paths that follow `-f`."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from healthkit.manifests.collector import collector_paused
from healthkit.manifests.folders import OnSkip, files_in, why_no_manifest
from healthkit.manifests.formats import documents
from healthkit.manifests.objects import Manifest, manifests_in
from healthkit.manifests.text import STDIN, read_stdin, read_text
from healthkit.model.errors import InputError


def read_manifests(paths: Sequence[str | Path], *, on_skip: OnSkip | None = None) -> list[Manifest]:
    """Every object in these files and folders, in order; `-` is stdin. `on_skip` is given a file and why."""
    with collector_paused():
        return list(iter_manifests(paths, on_skip=on_skip))


def iter_manifests(paths: Sequence[str | Path], *, on_skip: OnSkip | None = None) -> Iterator[Manifest]:
    """Like `read_manifests`, in less memory. An InputError may follow objects, so act on none before the end."""
    on_skip = on_skip or (lambda file, why: None)
    for path in paths:
        if path == "":
            # An unset shell variable must not mean the current folder.
            raise InputError("a path is empty; name a file, a folder, or - for standard input")
        if path == "-":
            yield from _in_text(read_stdin(), STDIN)
        elif os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where access is denied
            for file in files_in(Path(path), on_skip):
                yield from _in_found_file(file, on_skip)
        else:
            yield from _in_text(read_text(path), str(path))


def _in_text(text: str, file: str) -> Iterator[Manifest]:
    return chain.from_iterable(manifests_in(document, file) for document in documents(text, file))


def _in_found_file(path: Path, on_skip: OnSkip) -> Iterator[Manifest]:
    """A file is skipped whole or read whole: beside a manifest, a document that is none is a mistake."""
    file = str(path)
    remaining = documents(read_text(path), file)
    seen, why = [], "it is empty"
    for document in remaining:
        seen.append(document)
        if not (why := why_no_manifest(document.value, path.name)):
            break
    else:
        on_skip(file, why)
        return
    for document in chain(seen, remaining):
        yield from manifests_in(document, file)
