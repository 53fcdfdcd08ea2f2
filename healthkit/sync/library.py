"""`plan` and `sync` as functions."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import cast

from healthkit.checks.evaluator import Evaluator
from healthkit.checks.offline import known_kinds
from healthkit.gate.rules import Policy
from healthkit.manifests import Manifest, read_manifests
from healthkit.model.client_models import AnyResource, as_resource
from healthkit.model.errors import InputError
from healthkit.model.resource import Resource, maps_at, text_at
from healthkit.model.results import Progress, Result
from healthkit.sync.planning.planner import build_plan
from healthkit.sync.planning.task import Plan

Source = AnyResource | str | os.PathLike[str]

_WIND_DOWN_SECONDS = 2.0


def plan(
    manifests: Source | Iterable[Source], *, namespace: str = "default", evaluator: Evaluator | None = None
) -> Plan:
    """Orders manifests into phases and waves, and warns of what would hang. Touches no cluster.

    Each of `manifests` is a dict, a model of the kubernetes client, or the path of a file or folder.
    `namespace` is for objects that name none.
    """
    gathered = _gather(manifests)
    is_known = known_kinds(evaluator or Evaluator(), [manifest.resource for manifest in gathered])
    return build_plan(gathered, namespace, is_known)


def sync(
    app: str,
    manifests: Source | Iterable[Source],
    *,
    namespace: str | None = None,
    kubeconfig: str | os.PathLike[str] | None = None,
    context: str | None = None,
    evaluator: Evaluator | None = None,
    policy: Policy | None = None,
    create_namespace: bool = False,
    prune: bool = False,
    max_prune: int | None = None,
    allow_delete: Iterable[str] = (),
    retries: int = 0,
    restart: bool = False,
    adopt: bool = False,
    force_conflicts: bool = True,
    on_progress: Callable[[Progress], None] | None = None,
    stop: threading.Event | None = None,
) -> Result:
    """Does what `healthkit sync` does; the arguments are its flags. Returns when the sync has ended.

    A sync that fails is a `Result`. Bad input, or no cluster, raises `HealthkitError`. `on_progress` is called one
    call at a time, not always from the calling thread. Setting `stop` ends the sync at a safe point, ready to resume.
    """
    # A program that only plans and gates need not load the cluster adapter.
    from healthkit.cluster import connect
    from healthkit.live.session import Session
    from healthkit.sync import commands

    gathered = _gather(manifests)
    evaluator = evaluator or Evaluator()
    with connect(kubeconfig=None if kubeconfig is None else os.fspath(kubeconfig), context=context) as cluster:
        request = commands.Request(
            app=app,
            namespace=namespace or cluster.namespace,
            namespace_given=bool(namespace),
            create_namespace=create_namespace,
            prune=prune,
            max_prune=max_prune,
            allow_delete=(allow_delete,) if isinstance(allow_delete, str) else tuple(allow_delete),
            retries=retries,
            restart=restart,
            adopt=adopt,
            force_conflicts=force_conflicts,
        )
        try:
            with Session(cluster, evaluator, policy or Policy(), on_progress=on_progress, stop=stop) as session:
                return commands.sync(session, request, gathered)
        finally:
            cluster.join_background(_WIND_DOWN_SECONDS)


def _gather(sources: Source | Iterable[Source]) -> list[Manifest]:
    manifests = []
    # Newer clients' models are iterable, over their fields.
    is_many = isinstance(sources, Iterable) and not hasattr(sources, "to_dict")
    is_one = isinstance(sources, Mapping | str | os.PathLike) or not is_many
    for source in cast(Iterable[object], [sources] if is_one else sources):
        if isinstance(source, str | os.PathLike):
            manifests += read_manifests([os.fspath(source)])
        # A YAML loader gives None for an empty document.
        elif source is not None:
            manifests += _objects_in(json.loads(json.dumps(as_resource(source), default=_as_json)))
    return manifests


def _as_json(value: object) -> object:
    # YAML loaders make dates of what Kubernetes reads as text.
    if isinstance(value, date):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, Mapping):
        return dict(value)
    raise InputError(f"a manifest holds a value of type {type(value).__name__}, which JSON does not have")


def _objects_in(resource: Resource) -> list[Manifest]:
    if text_at(resource, "kind") == "List":
        return [each for item in maps_at(resource, "items") for each in _objects_in(item)]
    return [Manifest(resource, "")]
