"""The labels and annotations that a sync puts on the objects it writes."""

from healthkit.model import annotations
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, annotation, int_at, map_at, maps_at, text_at, with_annotations
from healthkit.sync.planning.kinds import JOB, kind_of

APP_LABEL = annotations.APP_LABEL
OWNER = annotations.OWNER
RUN = "healthkit/run"
HELD_TTL = "healthkit/held-ttl"
TTL_FIELD = "ttlSecondsAfterFinished"

_OTHER_TOOLS = {
    "helm": "Helm",
    **dict.fromkeys(("argocd-controller", "argocd-application-controller"), "Argo CD"),
    **dict.fromkeys(("kustomize-controller", "helm-controller"), "Flux"),
}


def owner_of(resource: Resource) -> str:
    return annotation(resource, OWNER)


def managers_of(resource: Resource) -> set[str]:
    """Who has written the object itself, as against its status or scale."""
    entries = maps_at(resource, "metadata", "managedFields")
    return {text_at(entry, "manager") for entry in entries if not entry.get("subresource")}


def other_tools(resource: Resource) -> dict[str, str]:
    """The deployment tools that hold fields of this object, by field manager."""
    return {manager: _OTHER_TOOLS[manager] for manager in sorted(managers_of(resource)) if manager in _OTHER_TOOLS}


def ttl_of(resource: Resource) -> int | None:
    ttl = int_at(resource, "spec", TTL_FIELD) if kind_of(ObjectRef.of(resource)) == JOB else None
    # One that is no number, or negative, stays in the manifest for the server to refuse.
    return ttl if ttl is not None and ttl >= 0 and not text_at(resource, "spec", TTL_FIELD) else None


def marked(manifest: Resource, owner: str, *, name: str = "", token: str = "") -> Resource:
    """The body to send: the manifest with our marks, and with a Job's TTL held back so that its result stays."""
    added = {OWNER: owner, RUN: token} if token else {OWNER: owner}
    body = manifest
    if (ttl := ttl_of(manifest)) is not None:
        added[HELD_TTL] = str(ttl)
        body = {**manifest, "spec": {key: value for key, value in manifest["spec"].items() if key != TTL_FIELD}}
    body = with_annotations(body, added)
    metadata = body["metadata"]
    metadata["labels"] = {**map_at(metadata, "labels"), APP_LABEL: owner.partition("/")[2]}
    if name:
        metadata["name"] = name
        metadata.pop("generateName", None)
    return body
