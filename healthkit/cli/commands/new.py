"""`healthkit new`."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import click

from healthkit.cli import exit_codes, live, options, selection
from healthkit.cli.render import streams
from healthkit.cli.render.text import plain
from healthkit.kit.scaffold import scaffold
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef, group_kind
from healthkit.model.resource import Resource


@click.command("new")
@selection.named_objects
@options.files
@click.option(
    "--dir",
    "root",
    default="customizations",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The tree of checks to write into.",
)
@live.cluster_access
def command(selected: selection.Selection, files: tuple[str, ...], root: Path, access: live.Access) -> int:
    """Scaffold a check and its first case from a real object.

    It never overwrites a file, and leaves a Secret's data out of the case.

    \b
    Examples:
      healthkit new database/orders -n shop
      healthkit new -f database.yaml --dir checks/
    """
    if files:
        selected.refuse_beside_files()
        access.refuse_offline("Leave out one of them.")
        resources = [manifest.resource for manifest in options.manifests_from(files)]
    else:
        selected.require_names("healthkit new database/orders")
        resources = _live(access, selected)
    written = scaffold(_example_among(resources), root)
    streams.print_lines(plain(str(path)) for path in written)
    streams.note(f"edit health.lua and its cases, then run: healthkit test {shlex.quote(str(written[0].parent))}")
    return exit_codes.OK


def _live(access: live.Access, selected: selection.Selection) -> list[Resource]:
    from healthkit.cli.lookup import scopes_of

    resources = []
    with access.connect() as cluster:
        for scope in scopes_of(cluster, selected):
            if (resource := cluster.get(scope.type, scope.namespace, scope.name)) is None:
                place = f' in the namespace "{scope.namespace}"' if scope.namespace else ""
                raise HealthkitError(f"there is no {scope.ref}{place}")
            resources.append(resource)
    return resources


def _example_among(resources: Sequence[Resource]) -> Resource:
    if len(kinds := dict.fromkeys(map(group_kind, resources))) > 1:
        raise HealthkitError(f"a check is for one kind, and the input has {len(kinds)}: {', '.join(kinds)}")
    example = next((resource for resource in resources if resource.get("status")), resources[0])
    if len(resources) > 1:
        streams.note(f"of {len(resources)} objects, {ObjectRef.of(example)} becomes the first case")
    return example
