"""`healthkit delete`."""

from typing import Any

import click

from healthkit.cli import client_options, gate_options, options
from healthkit.cli.render.outcome import print_outcome
from healthkit.cli.render.preview import print_preview


@click.command("delete")
@gate_options.app
@options.files
@gate_options.app_namespace
@click.option("--dry-run", is_flag=True, help="Show what would be deleted and what would stay; change nothing.")
@click.option("--no-hooks", is_flag=True, help="Run no PreDelete or PostDelete hook.")
@gate_options.allow_delete
@gate_options.retry
@gate_options.restart
@gate_options.gate
@options.output_or_report
@client_options.cluster_and_checks
def command(
    app: str,
    files: tuple[str, ...],
    dry_run: bool,
    output: str,
    gate: dict[str, Any],
    access: client_options.ClientFlags,
    **flags: Any,
) -> int:
    """Remove what an app's syncs applied, in reverse order, and list what stays.

    The app's record says what to delete; -f only supplies the delete hooks. Namespaces, CRDs, claims and volumes stay
    unless --allow-delete names them. Exit codes are those of sync.

    \b
    Examples:
      healthkit delete shop -n shop --dry-run
      healthkit delete shop -n shop
      healthkit delete shop -n shop -f manifests/ --allow-delete PersistentVolumeClaim
    """
    title = f"{'dry run of ' if dry_run else ''}delete {app}"
    with access.client() as client, gate_options.progress_and_signals(title) as shown:
        result = client.delete(app, options.announced(files) or None, dry_run=dry_run, **flags, **gate, **shown)
    return (print_preview if dry_run else print_outcome)(title, result, output)
