"""Reads the annotations with which Argo CD, Helm and healthkit steer a sync."""

import re
from collections.abc import Callable

from healthkit.model import annotations
from healthkit.model.annotations import listed
from healthkit.model.resource import Resource, annotation
from healthkit.model.times import parse_duration
from healthkit.sync.planning import task

Warn = Callable[[str], None]

_WAVE = "argocd.argoproj.io/sync-wave"
_HELM_WEIGHT = "helm.sh/hook-weight"
_DELETE_POLICY = "argocd.argoproj.io/hook-delete-policy"
_HELM_DELETE_POLICY = "helm.sh/hook-delete-policy"
_OPTIONS = "argocd.argoproj.io/sync-options"

_HELM_PHASES = {
    "pre-install": task.PRE_SYNC,
    "pre-upgrade": task.PRE_SYNC,
    "post-install": task.POST_SYNC,
    "post-upgrade": task.POST_SYNC,
    "pre-rollback": task.PRE_SYNC,
    "post-rollback": task.POST_SYNC,
    "pre-delete": task.PRE_DELETE,
    "post-delete": task.POST_DELETE,
}
_HELM_HOOKS_NEVER_RUN = {"test", "test-success", "test-failure"}
_HELM_POLICIES = {
    "before-hook-creation": task.BEFORE_HOOK_CREATION,
    "hook-succeeded": task.HOOK_SUCCEEDED,
    "hook-failed": task.HOOK_FAILED,
}
_KEEP_OPTIONS = ("Prune=false", "Prune=confirm", "Delete=false", "Delete=confirm")
# Pruning is always last, and applies are always server-side.
_SUPPORTED_OPTIONS = {*_KEEP_OPTIONS, "PruneLast=true", "ServerSideApply=true"}
_SUPPORTED_OPTIONS |= {"Prune=true", "Delete=true", "Validate=true", "Validate=false"}
_SUPPORTED_OPTIONS |= {
    f"{name}={value}" for name in ("Replace", "Force", "SkipDryRunOnMissingResource") for value in ("true", "false")
}


def hook_phases(resource: Resource, warn: Warn, event: task.HelmEvent = "both") -> list[str] | None:
    """The phases that a hook runs in, which may be none. None for an ordinary object."""
    if argo := listed(resource, annotations.ARGO_HOOK):
        for name in argo:
            if name not in (*task.PHASES, "Skip"):
                warn(f"{name!r} is no hook name and never runs; use one of {', '.join(task.PHASES)} or Skip")
        phases = set(argo)
        if event == "rollback" and annotations.is_hook(resource):
            # Argo CD has no name for a rollback hook, so here Helm's annotation counts beside its own.
            phases = (phases & set(task.DELETE_PHASES)) | (_helm_phases(resource, event) & set(task.SYNC_PHASES))
    elif annotations.is_hook(resource):
        _check_helm_names(listed(resource, annotations.HELM_HOOK), event, warn)
        phases = _helm_phases(resource, event)
    else:
        return None
    return [phase for phase in task.PHASES if phase in phases]


def _helm_phases(resource: Resource, event: task.HelmEvent) -> set[str]:
    endings = ("-delete", "-install", "-upgrade") if event == "both" else ("-delete", f"-{event}")
    names = listed(resource, annotations.HELM_HOOK)
    return {phase for name, phase in _HELM_PHASES.items() if name in names and name.endswith(endings)}


def _check_helm_names(names: list[str], event: task.HelmEvent, warn: Warn) -> None:
    for name in names:
        if name not in (*_HELM_PHASES, *_HELM_HOOKS_NEVER_RUN, "crd-install"):
            warn(f"{name!r} is no Helm hook name and never runs; use one of {', '.join(_HELM_PHASES)}")
    for stage in ("pre", "post") if event == "both" else ():
        if (f"{stage}-install" in names) != (f"{stage}-upgrade" in names):
            only = f"{stage}-install" if f"{stage}-install" in names else f"{stage}-upgrade"
            warn(f"this {only} hook runs on every sync, as in Argo CD, unless you pass --helm-hooks helm")


def is_helm_hook(resource: Resource) -> bool:
    """Whether it is a hook by Helm's annotation alone. Argo CD's annotation overrules Helm's."""
    return not listed(resource, annotations.ARGO_HOOK) and annotations.is_hook(resource)


def wave_of(resource: Resource, warn: Warn) -> int:
    return _first_number(resource, (_WAVE, _HELM_WEIGHT), warn)


def helm_weight(resource: Resource) -> int:
    return _first_number(resource, (_HELM_WEIGHT,), lambda _: None)


def _first_number(resource: Resource, names: tuple[str, ...], warn: Warn) -> int:
    for name in names:
        if text := annotation(resource, name):
            if re.fullmatch(r"[+-]?[0-9]{1,18}", text):
                return int(text)
            warn(f"{name} is {text!r}, which is no whole number, so it is ignored")
    return 0


def delete_policies(resource: Resource, warn: Warn) -> frozenset[str]:
    policies = set()
    for name, known in (
        (_DELETE_POLICY, {policy: policy for policy in _HELM_POLICIES.values()}),
        (_HELM_DELETE_POLICY, _HELM_POLICIES),
    ):
        for policy in listed(resource, name):
            if policy in known:
                policies.add(known[policy])
            else:
                warn(f"{policy!r} is no delete policy and is ignored; use one of {', '.join(known)}")
    return frozenset(policies or {task.BEFORE_HOOK_CREATION})


def has_option(resource: Resource, option: str) -> bool:
    return option in listed(resource, _OPTIONS)


def is_strict(resource: Resource) -> bool:
    return not has_option(resource, "Validate=false")


def keep_marks(resource: Resource) -> list[str]:
    """The annotations that ask for this object not to be deleted."""
    marks = [option for option in _KEEP_OPTIONS if has_option(resource, option)]
    if annotation(resource, "helm.sh/resource-policy").strip().lower() == "keep":
        marks.append("helm.sh/resource-policy: keep")
    return marks


def check_settings(resource: Resource, warn: Warn) -> None:
    for option in listed(resource, _OPTIONS):
        if option not in _SUPPORTED_OPTIONS:
            warn(f"the sync option {option!r} is not supported and has no effect")
    allowed = {
        annotations.GATE: ("skip", "require-status"),
        annotations.ADDRESS: ("optional",),
        annotations.AUTOSCALED: ("true", "false"),
    }
    for name, values in allowed.items():
        if (value := annotation(resource, name)) and value not in values:
            warn(f"{name} is {value!r}, which has no effect; use {' or '.join(values)}")
    if timeout := annotation(resource, annotations.TIMEOUT):
        try:
            parse_duration(timeout)
        except ValueError as error:
            warn(f"{annotations.TIMEOUT} is ignored: {error}")
