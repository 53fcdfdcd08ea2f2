"""`healthkit new`."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import click

from healthkit.cli import options
from healthkit.cli.render import streams
from healthkit.cli.render.text import plain
from healthkit.kit.scaffold import scaffold
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef, group_kind
from healthkit.model.resource import Resource


@click.command("new")
@options.files
@click.option(
    "--dir",
    "root",
    default="customizations",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The tree of checks to write into.",
)
def command(files: tuple[str, ...], root: Path) -> None:
    """Scaffold a check and its first case from a real object.

    It never overwrites a file, and leaves a Secret's data out of the case.

    \b
    Examples:
      kubectl get database orders -o yaml | healthkit new -f -
      healthkit new -f database.yaml --dir checks/
    """
    if not files:
        raise click.UsageError("Name an object to start from, as in `healthkit new -f database.yaml`.")
    written = scaffold(_example_among([manifest.resource for manifest in options.manifests_from(files)]), root)
    streams.print_lines(plain(str(path)) for path in written)
    streams.note(f"edit health.lua and its cases, then run: healthkit test {shlex.quote(str(written[0].parent))}")


def _example_among(resources: Sequence[Resource]) -> Resource:
    if len(kinds := dict.fromkeys(map(group_kind, resources))) > 1:
        raise HealthkitError(f"a check is for one kind, and the input has {len(kinds)}: {', '.join(kinds)}")
    example = next((resource for resource in resources if resource.get("status")), resources[0])
    if len(resources) > 1:
        streams.note(f"of {len(resources)} objects, {ObjectRef.of(example)} becomes the first case")
    return example
