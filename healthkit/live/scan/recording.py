"""Keeps all that a scan reads, masked, for a snapshot."""

from __future__ import annotations

import builtins
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from healthkit.checks.evaluator import registry_of
from healthkit.cluster import ClusterError
from healthkit.live.judge import has_status_subresource
from healthkit.live.view import CacheView
from healthkit.manifests.dumps.dump import Dump, Index, LogName, Read, Unread, events_read, log_read
from healthkit.model.errors import UnreadableError
from healthkit.model.identity import ObjectKey, ObjectRef, group_of, is_built_in
from healthkit.model.problems import Problems
from healthkit.model.resource import Resource, map_at, maps_at, text_at, uid_of
from healthkit.model.view import secret_without_values, subject_of
from healthkit.redaction import is_secret
from healthkit.redaction.objects import ObjectMasker
from healthkit.redaction.output import Output

if TYPE_CHECKING:
    from healthkit.live.scan.cluster_scan import ClusterScan, ScanSource

T = TypeVar("T")

_SECRETS_SECONDS = 60.0
# A release's Secret is large, and its one value is compressed, so no other object can repeat it.
_NO_RELEASES = "type!=helm.sh/release.v1"
_FEW_NAMESPACES = 3


class _Tape:
    """Threads only add to it."""

    def __init__(self) -> None:
        self.objects: dict[ObjectKey, Resource] = {}
        self.logs: dict[LogName, str] = {}
        self.answered: set[Read] = set()
        self.failed: dict[Read, str] = {}
        self.masked_pods: set[str] = set()
        # With their values, so they are never saved.
        self.secrets: dict[ObjectRef, Resource | None] = {}
        self.reading_secrets = threading.Lock()

    def keep(self, resource: Resource) -> None:
        """Some reads of a ConfigMap give only its metadata."""
        key = ObjectRef.of(resource).key
        if len(resource) > len(self.objects.setdefault(key, resource)):
            self.objects[key] = resource


class _RecordingView(CacheView):
    def __init__(self, tape: _Tape, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._tape = tape

    def get(self, ref: ObjectRef) -> Resource | None:
        get = super().get
        found = self._objects(Read(ref.group, ref.kind, ref.namespace, ref.name), lambda: [*filter(None, [get(ref)])])
        return found[0] if found else None

    def list(
        self, api_version: str, kind: str, namespace: str = "", *, labels: str = "", fields: str = ""
    ) -> builtins.list[Resource]:
        ask = partial(super().list, api_version, kind, namespace, labels=labels, fields=fields)
        return self._objects(Read(group_of(api_version), kind, namespace, "", labels, fields), ask)

    def events(self, resource: Resource) -> builtins.list[Resource]:
        return self._objects(events_read(ObjectRef.of(resource)), partial(super().events, resource))

    def log_tail(self, pod: Resource, container: str, *, previous: bool = False) -> str:
        ref = ObjectRef.of(pod)
        name = LogName(ref.namespace, ref.name, container, previous)
        if text := self._answer(log_read(name), partial(super().log_tail, pod, container, previous=previous)):
            self._tape.logs[name] = text
        return text

    def masked_output(self, pod: Resource, text: str) -> Output:
        if (output := super().masked_output(pod, text)).secrets_masked:
            self._tape.masked_pods.add(uid_of(pod))
        return output

    def _secret_with_values(self, ref: ObjectRef) -> Resource | None:
        with self._tape.reading_secrets:
            if ref not in self._tape.secrets:
                self._tape.secrets[ref] = super()._secret_with_values(ref)
            return self._tape.secrets[ref]

    def _objects(self, read: Read, ask: Callable[[], builtins.list[Resource]]) -> builtins.list[Resource]:
        found = self._answer(read, ask)
        api_version = f"{read.group}/v1" if read.group else "v1"
        # The types that the scan holds are saved whole.
        if not self._cache.whole_type_of(ObjectRef(api_version, read.kind, read.namespace, "")):
            self._tape.answered.add(read)
            for each in found:
                self._tape.keep(each)
        return found

    def _answer(self, read: Read, ask: Callable[[], T]) -> T:
        try:
            answer = ask()
        except UnreadableError as error:
            self._tape.failed[read] = str(error)
            raise
        self._tape.failed.pop(read, None)
        return answer


class Recorder:
    """Give it to one scan of one cluster, in its Scope. That reads through `view`, and calls `finish` at its end."""

    def __init__(self) -> None:
        # Why the values of some Secrets could not be sought in the dump.
        self.secrets_unread = ""
        self._tape = _Tape()
        self._dump = Dump([])
        self._scanned_problems: set[str] = set()

    def view(self, source: ScanSource, **options: Any) -> CacheView:
        return _RecordingView(self._tape, source.surroundings, source.reading, **options)

    def finish(self, scan: ClusterScan) -> None:
        """Reads what else the snapshot needs while the scan's cache is still open."""
        tape, source, scope = self._tape, scan.source, scan.scope
        index = Index(
            time=source.cache.clock.utc(),
            cluster=scan.name,
            selector=scope.selector,
            plugins=registry_of(source.evaluator).plugin_names(),
            customized=registry_of(source.evaluator).customized_kinds(),
            objects=None if scope.objects is None else list(scope.objects),
            skipped=[(each.type, each.reason, each.message) for each in scan.skipped()],
            unread=_unread(scan),
        )
        scanned = self._scanned(scan, index)
        self._keep_namespaces(source, {key[2] for key in scanned} - {""})
        related = {key: it for key, it in (_definitions(source, scanned) | tape.objects).items() if key not in scanned}
        objects = _with_output_masked(self.view(source), scanned | related)
        index.answered, index.failed = sorted(tape.answered), sorted(tape.failed.items())
        index.masked_pods = sorted(tape.masked_pods)
        names = {read.name for read in (*tape.answered, *tape.failed)}
        secrets = self._secrets_in(source, {key[2] for key in scanned | related} - {""})
        masker = ObjectMasker(objects, names, [*secrets, *filter(None, tape.secrets.values())])
        logs = {name: masker.text(text) for name, text in tape.logs.items()}
        self._dump = Dump(list(map(masker.object, objects)), logs, index=index, related=set(related))
        self._scanned_problems = {each.id for each in scan.finder.problems.values()}

    def dump(self, problems: Problems) -> Dump:
        """`problems` are the scan's result, which also has those that only the record of an app or a release shows."""
        index = self._dump.index
        assert index, "the scan has not finished"
        of_the_record = (each.root for each in problems if each.id not in self._scanned_problems)
        index.record_faults = [(root.object, root.reason, root.message) for root in of_the_record]
        index.began = {each.id: each.since for each in problems}
        return self._dump

    def _secrets_in(self, source: ScanSource, namespaces: set[str]) -> list[Resource]:
        """With their values, which an argument, a ConfigMap or a controller's message may repeat."""
        cluster = source.bounded.within(time.monotonic() + _SECRETS_SECONDS)

        def listed(namespace: str) -> list[Resource]:
            return cluster.list(cluster.type_of("v1", "Secret"), namespace, fields=_NO_RELEASES)

        if len(namespaces) > _FEW_NAMESPACES:
            with suppress(ClusterError):
                return listed("")
        found: list[Resource] = []
        for namespace in sorted(namespaces):
            try:
                found += listed(namespace)
            except ClusterError as error:
                self.secrets_unread = str(error)
        return found

    def _scanned(self, scan: ClusterScan, index: Index) -> dict[ObjectKey, Resource]:
        """What else an app's record names, such as a Secret, is not judged. It is only kept to show that it exists."""
        tape, source = self._tape, scan.source
        for query, informer in source.types.informers.items():
            if not informer.lapse:
                tape.answered.add(Read(query.type.group, query.type.kind, query.namespace, "", query.labels))
        items = [item for item in scan.tracker.items.values() if not item.failure]
        index.required = [item.ref for item in items if item.ref.key in scan.finder.required]
        scanned: dict[ObjectKey, Resource] = {}
        for item, found in zip(items, source.look_up(items), strict=True):
            if (resource := found.object.resource) and not found.object.gone:
                if not has_status_subresource(found.type):
                    # Each write of its status raises it, so the scan has ignored it.
                    metadata = {key: it for key, it in resource["metadata"].items() if key != "generation"}
                    resource = resource | {"metadata": metadata}
                if found.reads:
                    tape.keep(resource)
                else:
                    scanned[item.ref.key] = resource
        return scanned

    def _keep_namespaces(self, source: ScanSource, names: set[str]) -> None:
        """Whoever reads the snapshot may take the owners from their labels."""
        view = self.view(source, peers=len(names))
        for name in names:
            with suppress(UnreadableError):
                view.get(ObjectRef("v1", "Namespace", "", name))


def _unread(scan: ClusterScan) -> list[Unread]:
    """A scan of some objects can do without a list, since it then reads them by name."""
    if scan.scope.objects is None:
        failed = scan.source.types.failed_lists().items()
        return [Unread(it.ref, it.type.full_name, it.type.namespaced, error.status, str(error)) for it, error in failed]
    return [
        Unread(ref, ref.kind, bool(ref.namespace), item.failure.status, str(item.failure))
        for ref in scan.scope.objects
        if (item := scan.tracker.items.get(ref.key)) and item.failure
    ]


def _definitions(source: ScanSource, scanned: dict[ObjectKey, Resource]) -> dict[ObjectKey, Resource]:
    """The generic check goes by them."""
    kinds = {key[:2] for key in scanned if not is_built_in(key[0])}
    types = {it.type for it in source.types.informers if (it.type.group, it.type.kind) in kinds}
    return {ObjectRef.of(crd).key: crd for crd in map(source.judge.crd_of, types) if crd}


def _with_output_masked(view: CacheView, objects: dict[ObjectKey, Resource]) -> list[Resource]:
    """A container's last words, and those of its probes and hooks, may quote the Secrets of its pod."""

    def masked(resource: Resource) -> Resource:
        if is_secret(resource):
            return secret_without_values(resource)
        if resource["kind"] == "Pod":
            return _with_messages(resource, lambda text: view.masked_output(resource, text).text)
        subject = subject_of(resource) if resource["kind"] == "Event" else {}
        if subject.get("kind") == "Pod" and resource.get("type") == "Warning":
            pod = objects.get(("", "Pod", text_at(subject, "namespace"), text_at(subject, "name")))
            return resource | {"message": view.masked_output(pod or {}, text_at(resource, "message")).text}
        return resource

    return list(map(masked, objects.values()))


def _with_messages(pod: Resource, mask: Callable[[str], str]) -> Resource:
    def with_states(container: Resource) -> Resource:
        return container | {name: with_state(container[name]) for name in ("state", "lastState") if name in container}

    def with_state(state: Resource) -> Resource:
        return {name: it | {"message": mask(it["message"])} if _quotes_output(it) else it for name, it in state.items()}

    status = map_at(pod, "status")
    lists = [name for name in status if name.endswith("ontainerStatuses")]
    return pod | {"status": status | {name: list(map(with_states, maps_at(status, name))) for name in lists}}


def _quotes_output(state: Resource) -> bool:
    reason = text_at(state, "reason")
    return bool(text_at(state, "message")) and not reason.endswith("BackOff") and reason != "ErrImagePull"
