"""`healthkit wait`."""

from typing import TYPE_CHECKING

import click

from healthkit.cli import gated, live, options, selection
from healthkit.cli.render.outcome import print_outcome
from healthkit.gate.observation import Target
from healthkit.manifests import Manifest
from healthkit.model import annotations
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef
from healthkit.model.results import Result

if TYPE_CHECKING:
    from healthkit.cluster import Cluster
    from healthkit.live.session import Session

# Even `--timeout 0`, which looks once, must find out what to look at.
_LOOKUP_SECONDS = 2.0


@click.command("wait")
@selection.objects
@options.files
@gated.gate_flags
@options.output
@live.cluster_and_checks
def command(
    selected: selection.Selection, files: tuple[str, ...], gate: gated.GateFlags, output: str, access: live.Access
) -> int:
    """Wait until live objects are healthy, and say why while they are not. It changes nothing.

    An object that is named, or in -f, is waited for even if it does not exist yet. Hooks in -f are left out, since they
    come and go: name one to wait for it. A type or a selector stands for what matches now, and is looked up again when
    one of those is deleted. With no type, the types are those of check.

    \b
    Examples:
      healthkit wait deploy/web job/migrate -n shop --timeout 5m
      healthkit wait deploy,sts -l app=shop -n shop
      kubectl apply -f manifests/ && healthkit wait -f manifests/

    \b
    Exit codes:
      0    all passed
      1    one failed for good, or stayed faulty for --grace
      2    bad usage, bad input, no objects, or no cluster
      3    deadline reached
      130  interrupted
    """
    if files:
        selected.refuse_beside_files()
    elif not (selected.wanted() or selected.selector or selected.namespace or selected.all_namespaces):
        raise click.UsageError("Name what to wait for, as in `healthkit wait deploy/web`.")
    manifests = list(options.manifests_from(files)) if files else []
    with gated.session_for(access, gate, "wait") as session:
        try:
            result = _for_manifests(session, manifests, selected) if files else _for_selection(session, selected)
        except HealthkitError:
            if session.stop.is_set():
                raise KeyboardInterrupt from None
            raise
    return print_outcome("wait", result, output)


def _for_manifests(session: "Session", manifests: list[Manifest], selected: selection.Selection) -> Result:
    from healthkit.cli.lookup import placed
    from healthkit.live.wait import wait_for

    lasting = [each for each in manifests if not _is_hook_or_skipped(each)]
    if not lasting:
        raise HealthkitError("the input has only hooks; name one to wait for it, as in `healthkit wait job/migrate`")
    if hooks := len(manifests) - len(lasting):
        session.reporter.note(f"left out {hooks} hook{'s' if hooks > 1 else ''}")
    resources = placed(session.until_deadline(_LOOKUP_SECONDS), lasting, selected.namespace)
    return wait_for(session, [Target(ObjectRef.of(resource), resource) for resource in resources])


def _is_hook_or_skipped(manifest: Manifest) -> bool:
    resource = manifest.resource
    return annotations.is_hook(resource) or "Skip" in annotations.listed(resource, annotations.ARGO_HOOK)


def _for_selection(session: "Session", selected: selection.Selection) -> Result:
    from healthkit.cli.lookup import nothing_found, scopes_of
    from healthkit.live.wait import wait_for

    scopes = scopes_of(session.until_deadline(_LOOKUP_SECONDS), selected)
    if scopes[0].name:
        return wait_for(session, [Target(scope.ref) for scope in scopes])

    def select(cluster: "Cluster") -> list[ObjectRef]:
        return [
            ObjectRef.of(resource)
            for scope in scopes
            for resource in cluster.list(scope.type, scope.namespace, labels=selected.selector, metadata_only=True)
        ]

    if not (refs := select(session.until_deadline(_LOOKUP_SECONDS))):
        raise nothing_found(scopes, selected)
    return wait_for(session, list(map(Target, refs)), select)
