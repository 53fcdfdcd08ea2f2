"""Keeps each revision's manifests in Secrets of the app's namespace. See docs/stored-format.md."""

import base64
import gzip
import hashlib
import json
import re
import secrets
import zlib
from collections.abc import Collection, Sequence
from functools import partial

from healthkit.cluster import ApiError, Cluster, ResourceType
from healthkit.cluster.discovery import SECRETS
from healthkit.cluster.errors import unless_forbidden
from healthkit.cluster.retries import RetryRule
from healthkit.model.errors import HealthkitError
from healthkit.model.resource import Resource, dig, text_at, uid_of
from healthkit.sync.engine.record import RevisionEntry, StoredManifests
from healthkit.sync.store.records import record_name

_QUOTAS = ResourceType("v1", "ResourceQuota", "resourcequotas", namespaced=True)
_ACCESS_REVIEWS = ResourceType(
    "authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews", namespaced=False
)
HISTORY_LABEL = "healthkit/history"
VERSION = 1
_TYPE = "healthkit/revision"
_KEY = "part"
_PART_BYTES = 2**20


class RevisionError(HealthkitError):
    """A revision's manifests are missing, damaged, or newer than this release."""


def pack(manifests: Sequence[Resource]) -> list[bytes]:
    # The salt keeps whoever reads the checksum in the record from testing guesses at a Secret against it.
    document = {"version": VERSION, "salt": secrets.token_hex(16), "manifests": manifests}
    packed = gzip.compress(json.dumps(document, separators=(",", ":"), default=str).encode(), compresslevel=6, mtime=0)
    return [packed[start : start + _PART_BYTES] for start in range(0, len(packed), _PART_BYTES)]


def unpack(parts: Sequence[Resource], checksum: str) -> list[Resource]:
    """Takes the Secrets in order. No error quotes what is in them."""
    try:
        packed = b"".join(base64.b64decode(text_at(part, "data", _KEY)) for part in parts)
        if hashlib.sha256(packed).hexdigest() != checksum:
            raise RevisionError("is damaged (its checksum does not match)")
        document = json.loads(gzip.decompress(packed))
        if document["version"] != VERSION:
            raise RevisionError("has a newer format than this release reads; upgrade healthkit")
        return [{**each} for each in document["manifests"]]
    except (ValueError, KeyError, TypeError, OSError, EOFError, zlib.error):
        raise RevisionError("is damaged (it cannot be decoded)") from None


class Revisions:
    def __init__(self, namespace: str, app: str) -> None:
        self._namespace, self._app = namespace, app

    def store(self, cluster: Cluster, number: int, manifests: Sequence[Resource], rule: RetryRule) -> StoredManifests:
        # With a new name for each try, the parts of two tries cannot mix.
        name, parts = f"{record_name(self._app)}.{number}-{secrets.token_hex(4)}", pack(manifests)
        created = cluster.threads.in_parallel(
            lambda place: cluster.retry(partial(self._create, f"{name}.{place + 1}", parts[place]), rule),
            range(len(parts)),
        )
        return StoredManifests(name, len(parts), hashlib.sha256(b"".join(parts)).hexdigest(), min(created))

    def load(self, cluster: Cluster, revision: RevisionEntry) -> list[Resource]:
        if (stored := revision.manifests) is None:
            raise RevisionError("has no stored manifests")
        names = [f"{stored.name}.{place + 1}" for place in range(stored.parts)]
        found = cluster.threads.in_parallel(lambda name: cluster.get(SECRETS, self._namespace, name), names)
        if None in found:
            raise RevisionError(f"is incomplete (Secret/{names[found.index(None)]} is missing)")
        return unpack([part for part in found if part], stored.checksum)

    def sweep(self, cluster: Cluster, keep: Collection[str]) -> None:
        """Deletes this app's revision Secrets, except those of the `keep` names."""
        ours = re.compile(rf"({re.escape(record_name(self._app))}\.[0-9]+-[0-9a-f]{{8}})\.[0-9]+")
        labels = f"{HISTORY_LABEL}={self._app}"
        listed = cluster.list(SECRETS, self._namespace, labels=labels, fields=f"type={_TYPE}", metadata_only=True)

        def delete_unless_kept(secret: Resource) -> None:
            name = text_at(secret, "metadata", "name")
            if (match := ours.fullmatch(name)) and match[1] not in keep:
                cluster.delete(SECRETS, self._namespace, name, uid=uid_of(secret), propagation="Background")

        cluster.threads.in_parallel(delete_unless_kept, listed)

    def missing_rights(self, cluster: Cluster, verbs: Sequence[str]) -> list[str]:
        def is_denied(verb: str) -> bool:
            attributes = {"namespace": self._namespace, "verb": verb, "resource": "secrets"}
            head = {"apiVersion": _ACCESS_REVIEWS.api_version, "kind": _ACCESS_REVIEWS.kind, "metadata": {}}
            try:
                review = cluster.create(_ACCESS_REVIEWS, {**head, "spec": {"resourceAttributes": attributes}})
            except ApiError as error:
                # Where we may not ask, or a webhook is in the way, the calls themselves will tell.
                if not error.transient and error.status != 401:
                    return False
                raise
            return dig(review, "status", "allowed") is not True

        return [
            verb for verb, denied in zip(verbs, cluster.threads.in_parallel(is_denied, verbs), strict=True) if denied
        ]

    def room(self, cluster: Cluster) -> int | None:
        """How many more Secrets the namespace's quotas allow. None if none limits them, or we may not look."""
        quotas = []
        with unless_forbidden():
            quotas = cluster.list(_QUOTAS, self._namespace)
        counts = [
            (text_at(quota, "status", "hard", name), text_at(quota, "status", "used", name))
            for quota in quotas
            for name in ("secrets", "count/secrets")
        ]
        # A count such as `1k` is far from what one sync could use up.
        return min(
            (int(hard) - int(used) for hard, used in counts if hard.isdecimal() and used.isdecimal()), default=None
        )

    def _create(self, name: str, part: bytes, cluster: Cluster) -> str:
        """Returns the time of its creation, by the server's clock."""
        metadata = {"name": name, "namespace": self._namespace, "labels": {HISTORY_LABEL: self._app}}
        body = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": _TYPE, "immutable": True}
        secret: Resource | None
        try:
            secret = cluster.create(SECRETS, {**body, "data": {_KEY: base64.b64encode(part).decode()}})
        except ApiError as error:
            # An earlier attempt may have landed although its answer did not.
            if error.reason != "AlreadyExists":
                raise
            secret = cluster.get(SECRETS, self._namespace, name, metadata_only=True)
        return text_at(secret, "metadata", "creationTimestamp")
