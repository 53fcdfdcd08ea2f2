"""Tells a dump from plain manifests. Its readers are imported only once there is one."""

import io
from pathlib import Path

from healthkit.manifests.dumps import cluster_info
from healthkit.manifests.dumps.dump import INDEX_FILE, Dump

_PACKED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"PK\x03\x04")
_SIGNS_IN_A_FOLDER = (
    INDEX_FILE,
    "cluster-resources/pods/*.json",
    "cluster-resources/namespaces.json",
    "cluster-scoped-resources/core",
    "namespaces/*/core/pods.yaml",
    "*/replication-controllers.*",
)


def dump_in_folder(folder: Path) -> Dump | None:
    # A must-gather has a folder for its image, and unpacking may add another.
    if not any(any(folder.glob("*/" * depth + sign)) for depth in range(3) for sign in _SIGNS_IN_A_FOLDER):
        return None
    from healthkit.manifests.dumps import layouts, packed

    return layouts.read_files(packed.files_in_folder(folder), str(folder))


def dump_in_file(data: bytes, name: str, written: float) -> Dump | None:
    is_packed = data.startswith(_PACKED) or (data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:157])
    if not (is_packed or cluster_info.is_one(data)):
        return None
    from healthkit.manifests.dumps import layouts, packed

    stream = io.BytesIO(data)
    files = (
        packed.files_in_archive(stream, name, written) if is_packed else [packed.File("", 0, written, lambda: stream)]
    )
    dump = layouts.read_files(files, name)
    dump.is_saved = is_packed
    return dump
