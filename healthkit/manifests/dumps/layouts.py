"""Finds the objects and logs in a snapshot, a troubleshoot.sh bundle, a must-gather or a cluster-info dump."""

import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import PurePosixPath

import msgspec

from healthkit.manifests.dumps import cluster_info
from healthkit.manifests.dumps.dump import (
    INDEX_FILE,
    RELATED_FILE,
    SCANNED_FILE,
    SNAPSHOT_VERSION,
    Dump,
    Index,
    LogName,
    Read,
    timestamps_in,
)
from healthkit.manifests.dumps.packed import DAMAGE, File
from healthkit.manifests.formats import documents_in
from healthkit.manifests.objects import is_usable
from healthkit.manifests.text import MAX_FILE_BYTES, decode
from healthkit.model.conditions import find_condition, is_true
from healthkit.model.errors import InputError
from healthkit.model.identity import ObjectKey, ObjectRef, group_of
from healthkit.model.logs import LOG_SIZE
from healthkit.model.resource import Resource, text_at
from healthkit.model.times import parse_time

# For all the files of objects together. Of a log, only the end is kept.
MOST_READ_BYTES = MAX_FILE_BYTES
_COPIED_AFTER_SECONDS = 3600

_POD = r"(?P<namespace>[^/]+)/(?P<pod>[^/]+)"
_RUN = r"(?:current|(?P<previous>previous))(?:\.insecure)?\.log"
_BUNDLE_LOG = rf"cluster-resources/pods/logs/{_POD}/(?P<container>[^/]+?)(?P<previous>-previous)?\.log"
_MUST_GATHER_LOG = rf"namespaces/(?P<namespace>[^/]+)/pods/(?P<pod>[^/]+)/(?P<container>[^/]+)/[^/]+/logs/{_RUN}"
_SNAPSHOT_LOG = rf"logs/{_POD}/(?P<container>[^/]+)/{_RUN}"
_LOG_PATHS = [re.compile(rf"(?:^|/){pattern}$") for pattern in (_BUNDLE_LOG, _MUST_GATHER_LOG, _SNAPSHOT_LOG)]
_KUBELETS_TIME = re.compile(r"^\d{4}-[\d-]+T[\d:.]+(?:Z|[+-][\d:]+) ", re.MULTILINE)
# A bundle and a must-gather keep the API's objects here.
_API_FOLDERS = frozenset({"cluster-resources", "namespaces", "cluster-scoped-resources"})
_WORKLOAD_LISTS = frozenset({"pods", "deployments", "replicasets", "statefulsets", "daemonsets", "jobs", "cronjobs"})
# These only look like lists of objects.
_NO_OBJECTS = re.compile(r"-errors\.json$|/(auth-cani-list|image-pull-secrets)/|resources/(groups|resources)\.json$")
# Older bundles leave out the kind, which the name of the file or folder then gives.
_BUNDLE_KINDS = {
    "cronjobs": "batch/v1 CronJob",
    "custom-resource-definitions": "apiextensions.k8s.io/v1 CustomResourceDefinition",
    "daemonsets": "apps/v1 DaemonSet",
    "deployments": "apps/v1 Deployment",
    "endpoints": "v1 Endpoints",
    "events": "v1 Event",
    "ingress": "networking.k8s.io/v1 Ingress",
    "jobs": "batch/v1 Job",
    "limitranges": "v1 LimitRange",
    "namespaces": "v1 Namespace",
    "network-policy": "networking.k8s.io/v1 NetworkPolicy",
    "nodes": "v1 Node",
    "pod-disruption-budgets": "policy/v1 PodDisruptionBudget",
    "pods": "v1 Pod",
    "pvcs": "v1 PersistentVolumeClaim",
    "pvs": "v1 PersistentVolume",
    "replicasets": "apps/v1 ReplicaSet",
    "resource-quota": "v1 ResourceQuota",
    "services": "v1 Service",
    "statefulsets": "apps/v1 StatefulSet",
    "storage-classes": "storage.k8s.io/v1 StorageClass",
}


def read_files(files: Iterable[File], source: str) -> Dump:
    reader = _Reader(source)
    try:
        for file in files:
            reader.take(file)
    except DAMAGE as error:
        reader.dump.unreadable.append(f"{source}: cut short or damaged ({error})")
        reader.dump.lacks_workloads = True
    return reader.finish()


class _Reader:
    def __init__(self, source: str) -> None:
        self.dump = Dump()
        self._source = source
        # By key: a must-gather has each pod twice, and a bundle each custom resource.
        self._objects: dict[ObjectKey, Resource] = {}
        self._elsewhere: dict[ObjectKey, Resource] = {}
        self._unreadable_elsewhere: list[str] = []
        self._own_files: set[str] = set()
        self._bytes_left = MOST_READ_BYTES

    def take(self, file: File) -> None:
        path = PurePosixPath(file.path)
        self.dump.written = max(self.dump.written, file.written)
        if path.name.startswith("._"):
            return
        if found := next(filter(None, (pattern.search(file.path) for pattern in _LOG_PATHS)), None):
            name = LogName(found["namespace"], found["pod"], found["container"], bool(found["previous"]))
            self.dump.logs[name] = _end_of_log(file)
        elif path.name == INDEX_FILE:
            self.dump.index = _index(self._read(file), self._name(file))
        elif path.name == "timestamp":
            self._take_times(self._read(file).decode(errors="replace"))
        elif _may_have_objects(file):
            data = self._read(file)
            try:
                self._take_objects(data, file)
                self._own_files.add(path.name)
            except InputError as error:
                has_workloads = not _WORKLOAD_LISTS.isdisjoint({path.stem, path.parent.name})
                self.dump.lacks_workloads |= has_workloads
                is_missed = has_workloads or _is_in_api_folder(path)
                (self.dump.unreadable if is_missed else self._unreadable_elsewhere).append(str(error))

    def finish(self) -> Dump:
        dump, others = self.dump, self._elsewhere
        if self._objects:
            # Beside the API's objects there are files from nodes, such as static pods, which only look like them.
            others = {key: each for key, each in others.items() if text_at(each, "metadata", "creationTimestamp")}
        else:
            dump.unreadable += self._unreadable_elsewhere
        if dump.index and (dump.unreadable or not self._own_files >= {SCANNED_FILE, RELATED_FILE}):
            raise InputError("this snapshot is cut short or damaged", self._source)
        dump.objects = list((others | self._objects).values())
        dump.recorded = dump.index.time if dump.index else dump.recorded or _time_by_nodes(dump)
        return dump

    def _name(self, file: File) -> str:
        return f"{self._source}:{file.path}".rstrip(":")

    def _read(self, file: File) -> bytes:
        if file.size <= self._bytes_left:
            with file.open() as stream:
                data = stream.read(file.size or self._bytes_left + 1)
            if (left := self._bytes_left - len(data)) >= 0:
                self._bytes_left = left
                return data
        raise InputError(f"it has more than {MOST_READ_BYTES >> 30} GiB of objects; unpack a part", self._source)

    def _take_times(self, text: str) -> None:
        """A must-gather notes when it began and when it ended, as Go prints a time."""
        for day, hour, zone in re.findall(r"^(\S+) (\d\d:\d\d:\d\d)\S* ([+-]\d{4})", text, re.MULTILINE):
            if moment := parse_time(f"{day}T{hour}{zone}"):
                self.dump.recorded = max(moment, self.dump.recorded or moment)

    def _take_objects(self, data: bytes, file: File) -> None:
        path, name = PurePosixPath(file.path), self._name(file)
        objects = self._objects if _is_in_api_folder(path) else self._elsewhere
        text = (
            cluster_info.without_logs(data, name, self.dump.logs) if cluster_info.is_one(data) else decode(data, name)
        )
        if path.suffix == ".yaml":
            # A bundle's redactor puts this into YAML without quotes, where it would read as an alias.
            text = text.replace("***HIDDEN***", "HIDDEN")
        for document in documents_in(text, name):
            for resource in self._objects_in(document.value, path):
                key = ObjectRef.of(resource).key
                objects[key] = resource
                if self.dump.index and path.name == RELATED_FILE:
                    self.dump.related.add(key)

    def _objects_in(self, value: object, path: PurePosixPath) -> list[Resource]:
        items, (api_version, kind) = value, _kind_by_path(path)
        if isinstance(value, dict):
            is_list = "items" in value and not text_at(value, "metadata", "name")
            items = value["items"] or [] if is_list else [value]
            if is_list and (listed := text_at(value, "kind").removesuffix("List")):
                api_version, kind = text_at(value, "apiVersion"), listed
        if not isinstance(items, list):
            return []
        if kind and not items:
            self.dump.empty.add(Read(group_of(api_version), kind, _namespace_by_path(path)))
        found = [each for each in items if text_at(each, "metadata", "name")]
        for each in found if kind else ():
            each["apiVersion"], each["kind"] = each.get("apiVersion") or api_version, each.get("kind") or kind
        return list(filter(is_usable, found))


def _time_by_nodes(dump: Dump) -> datetime | None:
    """Copying gives files a later time. A node that is Ready reports every few minutes, so it can tell."""
    if not any(each["kind"] == "Node" and is_true(find_condition(each, "Ready")) for each in dump.objects):
        return None
    newest = max(timestamps_in(dump.objects), default=None)
    return newest if newest and dump.written - newest.timestamp() > _COPIED_AFTER_SECONDS else None


def _is_in_api_folder(path: PurePosixPath) -> bool:
    return not _API_FOLDERS.isdisjoint(path.parent.parts)


def _may_have_objects(file: File) -> bool:
    path = PurePosixPath(file.path)
    if not file.path or path.suffix.lower() in (".json", ".yaml", ".yml"):
        return not _NO_OBJECTS.search(file.path)
    # People give the output of `kubectl cluster-info dump` any name.
    with file.open() as stream:
        start = stream.read(200).replace(b"\0", b"")
    return bool(re.search(rb'^==== START logs|^(\s*"kind": "\w*List",|apiVersion: v1\s+items:)', start, re.MULTILINE))


def _kind_by_path(path: PurePosixPath) -> tuple[str, str]:
    name = path.stem if path.parent.name == "cluster-resources" else path.parent.name
    known = _BUNDLE_KINDS.get(name, "") if "cluster-resources" in path.parts[-3:-1] else ""
    api_version, _, kind = known.partition(" ")
    return api_version, kind


def _namespace_by_path(path: PurePosixPath) -> str:
    """The namespace of the list in a file. No namespace has the name that is given where the path does not tell."""
    parts = path.parts
    if "cluster-resources" in parts:
        return "" if path.parent.name == "cluster-resources" else path.stem
    if "namespaces" in parts[:-2]:
        return parts[parts.index("namespaces") + 1]
    return path.parent.name or "?"


def _end_of_log(file: File) -> str:
    with file.open() as stream:
        stream.seek(start := max(file.size - LOG_SIZE, 0))
        end = stream.read(LOG_SIZE)
    # Only whole lines are kept: a cut could part a credential from what marks it as one.
    text = (end.partition(b"\n")[2] if start else end).decode(errors="replace")
    # A must-gather has the kubelet put the time before each line.
    return _KUBELETS_TIME.sub("", text) if re.search(_MUST_GATHER_LOG, file.path) else text


def _index(data: bytes, name: str) -> Index:
    try:
        if (version := msgspec.json.decode(data, type=dict).get("version")) != SNAPSHOT_VERSION:
            raise InputError(f"this snapshot has the format {version}, so it needs a newer healthkit", name)
        return msgspec.json.decode(data, type=Index)
    except msgspec.DecodeError as error:
        raise InputError(f"this snapshot is damaged: {error}", name) from None
