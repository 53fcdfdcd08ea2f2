"""Finds a Helm release's cluster as Helm's pkg/cli/environment.go does, and its objects as pkg/storage/driver does."""

import base64
import json
import os
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from healthkit.cluster import ApiError, Cluster, ClusterError, Limit, ResourceType
from healthkit.cluster.auth.kubeconfig import Overrides
from healthkit.cluster.discovery import CONFIG_MAPS, SECRETS
from healthkit.gate.observation import Target
from healthkit.live.installation import Installation, not_found, operation_verdict
from healthkit.live.reader import Query, read
from healthkit.live.select import counterparts
from healthkit.manifests import Manifest
from healthkit.manifests.objects import manifests_in
from healthkit.manifests.yaml import yaml_documents
from healthkit.model.errors import HealthkitError, InputError
from healthkit.model.identity import ObjectRef
from healthkit.model.ownership import label
from healthkit.model.resource import Resource, dig, map_at, maps_at, text_at, texts_at, version_of
from healthkit.model.verdict import Status, Verdict
from healthkit.redaction import Redactor

_CLUSTER = {
    "HELM_KUBEAPISERVER": "server",
    "HELM_KUBECAFILE": "certificate-authority",
    "HELM_KUBETLS_SERVER_NAME": "tls-server-name",
}
_USER = {"HELM_KUBETOKEN": "token", "HELM_KUBEASUSER": "as"}
_INSECURE, _GROUPS = "HELM_KUBEINSECURE_SKIP_TLS_VERIFY", "HELM_KUBEASGROUPS"
# What Go's strconv.ParseBool takes for true.
_TRUE = ("1", "t", "T", "true", "True", "TRUE")
_NAME = re.compile(r"[a-z0-9]([-.a-z0-9]{0,61}[a-z0-9])?")
_DRIVERS = {
    "": (SECRETS, CONFIG_MAPS),
    **dict.fromkeys(("secret", "secrets"), (SECRETS,)),
    **dict.fromkeys(("configmap", "configmaps"), (CONFIG_MAPS,)),
}
# A stored revision has at most 1 MiB, which gzip can expand a thousand times.
MOST_BYTES, MOST_OBJECTS = 16 * 2**20, 10_000
# Neither looking up kinds nor indexing Secrets' values stops at once at a deadline.
MOST_KINDS, MOST_SECRET_VALUES, MOST_SECRET_BYTES = 500, 10_000, 2 * 2**20
_MOST_MASKED = 2**18
_WAY_ROUND = "choose its objects by label instead, as with -l app.kubernetes.io/instance=NAME"
_STATES = {
    "deployed": (Status.HEALTHY, "Deployed"),
    "failed": (Status.DEGRADED, "ReleaseFailed"),
    "uninstalling": (Status.MISSING, "ReleaseUninstalled"),
    "uninstalled": (Status.MISSING, "ReleaseUninstalled"),
    # `install --replace` marks the last revision as superseded just before it stores the next.
    **dict.fromkeys(
        ("pending-install", "pending-upgrade", "pending-rollback", "superseded"), (Status.PROGRESSING, "ReleasePending")
    ),
}


def helm_context() -> str | None:
    return os.environ.get("HELM_KUBECONTEXT") or None


def helm_overrides() -> Overrides | None:
    given = {name: value for name in (*_CLUSTER, *_USER, _INSECURE, _GROUPS) if (value := os.environ.get(name))}
    cluster: dict[str, object] = {key: given[name] for name, key in _CLUSTER.items() if name in given}
    user: dict[str, object] = {key: given[name] for name, key in _USER.items() if name in given}
    if given.get(_INSECURE) in _TRUE:
        cluster["insecure-skip-tls-verify"] = True
    if groups := given.get(_GROUPS, "").strip(", "):
        user["as-groups"] = groups.split(",")
    return Overrides(", ".join(given), cluster, user) if cluster or user else None


class HelmFinder:
    """Each call lists the revisions' metadata. Only the latest one's body is read, and again only if it has changed.

    With `deployed`, it finds the last revision that was applied whole.
    """

    def __init__(self, name: str, namespace: str, note: Callable[[str], None], *, deployed: bool = False) -> None:
        if not _NAME.fullmatch(name):
            raise HealthkitError(f"{name!r} is no valid name of a Helm release")
        if (driver := os.environ.get("HELM_DRIVER", "")) not in _DRIVERS:
            raise HealthkitError(f'a release cannot be read from HELM_DRIVER="{driver}"; {_WAY_ROUND}')
        self._name, self._namespace, self._note = name, namespace or os.environ.get("HELM_NAMESPACE", ""), note
        self._title = f"the Helm release {name}"
        self._drivers = _DRIVERS[driver]
        self._labels = f"owner=helm,name={name}" + (",status=deployed" if deployed else "")
        self._last: tuple[str, Installation] | None = None

    def __call__(self, cluster: Cluster) -> Installation:
        namespace, forbidden = self._namespace or cluster.namespace, []
        for driver in self._drivers:
            try:
                if found := self._stored(cluster, driver, namespace):
                    return found
            except ApiError as error:
                if error.status != 403:
                    raise
                forbidden.append(driver)
        if self._drivers[0] in forbidden:
            # Its objects alone would not do: after a failed upgrade they may be healthy, and the old ones.
            raise ClusterError(
                f'RBAC forbids reading {self._title} from the {forbidden[0].kind}s in the namespace "{namespace}". '
                f"Allow `list` and `get` on them, or {_WAY_ROUND.replace('NAME', self._name)}"
            )
        stored = [each for driver in self._drivers for each in _revisions(cluster, driver, namespace)]
        raise not_found("Helm release", self._name, namespace, (label(each, "name") for each in stored))

    def _stored(self, cluster: Cluster, driver: ResourceType, namespace: str) -> Installation | None:
        revisions = cluster.list(driver, namespace, labels=self._labels, metadata_only=True)
        revisions = [each for each in revisions if label(each, "version").isdecimal()]
        if not revisions:
            return None
        latest = max(revisions, key=lambda each: int(label(each, "version")))
        if self._last is None or self._last[0] != version_of(latest):
            bodies = read(cluster, Query.named(driver, ObjectRef.of(latest))).items
            if not bodies:
                return None
            self._last = version_of(bodies[0]), self._installation(cluster, bodies[0])
        return self._last[1]

    def _installation(self, cluster: Cluster, stored: Resource) -> Installation:
        record, number, release = ObjectRef.of(stored), label(stored, "version"), _decoded(stored)
        parse = _Parser(record, cluster.limit).parse
        manifests = parse(text_at(release, "manifest"))
        hooks = [(hook, parse(text)) for hook in maps_at(release, "hooks") if (text := text_at(hook, "manifest"))]
        # Flux stores a release beside its HelmRelease, and installs it in that one's `targetNamespace`.
        namespace = text_at(release, "namespace") or record.namespace
        resources = [each.resource for each in (*manifests, *(each for _, some in hooks for each in some))]
        redactor = Redactor(resources)
        _refuse_too_much(record, resources, redactor.value_sizes())
        state = _state(release, f"revision {number} of {self._title}", redactor)
        # A hook is no part of the release, but it is often why an operation is stuck.
        stuck = [
            each
            for hook, some in hooks
            if text_at(hook, "last_run", "phase") in ("Running", "Failed") and texts_at(hook, "events") != ["test"]
            for each in some
        ]
        lasting = [] if state.status is Status.MISSING else self._placed(cluster, manifests, namespace)
        passing = [] if state.status in (Status.HEALTHY, Status.MISSING) else self._placed(cluster, stuck, namespace)
        expiring = [each for each in lasting if dig(each, "spec", "ttlSecondsAfterFinished") is not None]
        # Older versions of Helm say so only in the description.
        is_rollback = bool(dig(release, "info", "rollback_revision"))
        is_rollback |= text_at(release, "info", "description").startswith("Rollback to ")
        return Installation(
            title=self._title,
            record=record,
            state=state,
            operation=number,
            is_rollback=is_rollback,
            targets=tuple(Target(ObjectRef.of(each), each) for each in (*passing, *lasting)),
            optional=frozenset(map(ObjectRef.of, (*passing, *expiring))),
            warnings=(f"revision {number} of {self._title} is a rollback",) if is_rollback else (),
            redactor=redactor,
        )

    def _placed(self, cluster: Cluster, manifests: list[Manifest], namespace: str) -> list[Resource]:
        named = [each for each in manifests if ObjectRef.of(each.resource).name]
        return counterparts(cluster, manifests, namespace, self._note) if named else []


class _Parser:
    """Parses the manifests of one revision, within the command's deadline and the limit on their number."""

    def __init__(self, record: ObjectRef, limit: Limit) -> None:
        self._record, self._limit, self._count = record, limit, 0

    def parse(self, text: str) -> list[Manifest]:
        file, manifests = f"the manifest in {self._record}", []
        keep_deadline = partial(self._limit.next_wait, f"{file} to be parsed")
        keep_deadline()
        try:
            for document in yaml_documents(text, file, keep_deadline):
                # Helm has rendered it, so whatever still looks like a template is text.
                for manifest in manifests_in(replace(document, braced_strings={}), file):
                    manifests.append(manifest)
                    self._count += 1
                    if self._count > MOST_OBJECTS:
                        raise HealthkitError(f"{self._record} has more than {MOST_OBJECTS:,} objects; {_WAY_ROUND}")
        except InputError as error:
            # The cause may quote a Secret's value.
            raise InputError("this is no valid manifest; `helm get manifest` shows it", file, error.line) from None
        return manifests


def _refuse_too_much(record: ObjectRef, resources: list[Resource], secret_sizes: list[int]) -> None:
    kinds = {(ref.api_version, ref.kind) for ref in map(ObjectRef.of, resources)}
    for amount, most, limit in (
        (len(kinds), MOST_KINDS, f"{MOST_KINDS} kinds"),
        (len(secret_sizes), MOST_SECRET_VALUES, f"{MOST_SECRET_VALUES:,} secret values"),
        (sum(secret_sizes), MOST_SECRET_BYTES, f"{MOST_SECRET_BYTES >> 20} MiB of secret values"),
    ):
        if amount > most:
            raise HealthkitError(f"{record} has more than {limit}; {_WAY_ROUND}")


def _revisions(cluster: Cluster, type: ResourceType, namespace: str) -> list[Resource]:
    """Those of every release, if the server gives them."""
    try:
        once = cluster.limited(cluster.limit.narrowed(attempts=2))
        return once.list(type, namespace, labels="owner=helm", metadata_only=True)
    except ApiError:
        return []


def _decoded(stored: Resource) -> Resource:
    """JSON, usually gzipped, in base64. A Secret adds its own base64."""
    try:
        data = base64.b64decode(text_at(stored, "data", "release"))
        if stored["kind"] == "Secret":
            data = base64.b64decode(data)
        if data.startswith(b"\x1f\x8b"):
            data = zlib.decompressobj(wbits=31).decompress(data, MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise HealthkitError(f"{ObjectRef.of(stored)} unpacks to more than {MOST_BYTES >> 20} MiB; {_WAY_ROUND}")
        release = json.loads(data)
    except (ValueError, zlib.error, RecursionError):
        release = None
    if not isinstance(release, dict) or not text_at(release, "info", "status"):
        raise HealthkitError(f"{ObjectRef.of(stored)} holds no release in the format of Helm 3 or 4")
    return release


def _state(release: Resource, subject: str, redactor: Redactor) -> Verdict:
    word = text_at(release, "info", "status")
    status, reason = _STATES.get(word, (Status.UNKNOWN, "ReleaseUnknown"))
    # The description of a failure quotes the API server, which may quote a value.
    description = "" if status is Status.HEALTHY else text_at(release, "info", "description")
    values = dict.fromkeys(_texts_in(map_at(release, "config")) if description else ())
    if len(description) + sum(map(len, values)) > _MOST_MASKED:
        description = "`helm status` says why; it would take too long to mask the release's values in that"
    elif description:
        secret = {"apiVersion": "v1", "kind": "Secret", "stringData": {str(n): text for n, text in enumerate(values)}}
        description = Redactor([secret]).text(redactor.text(description))
    return operation_verdict(status, reason, f"{subject} is {word}: {description}".removesuffix(": "))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)
    elif isinstance(value, str | int):
        yield str(value)
