"""`healthkit delete`."""

from typing import Any

import click

from healthkit.cli import app_options, gated, live, options
from healthkit.cli.render.outcome import print_outcome


@click.command("delete")
@app_options.app
@options.files
@app_options.namespace
@click.option("--no-hooks", is_flag=True, help="Run no PreDelete or PostDelete hook.")
@app_options.allow_delete
@app_options.retry
@app_options.restart
@gated.gate_flags
@options.output
@live.cluster_and_checks
def command(
    app: str,
    files: tuple[str, ...],
    namespace: str,
    no_hooks: bool,
    output: str,
    gate: gated.GateFlags,
    access: live.Access,
    **flags: Any,
) -> int:
    """Remove what an app's syncs applied, in reverse order, and list what stays.

    The app's record says what to delete; -f only supplies the delete hooks. Namespaces, CRDs, claims and volumes stay
    unless --allow-delete names them. Exit codes are those of sync.

    \b
    Examples:
      healthkit delete shop -n shop
      healthkit delete shop -n shop -f manifests/ --allow-delete PersistentVolumeClaim
    """
    from healthkit.sync import commands

    manifests = list(options.manifests_from(files)) if files else []
    title = f"delete {app}"
    with gated.session_for(access, gate, title) as session:
        request = commands.Request(
            app=app, namespace=namespace or session.cluster.namespace, namespace_given=bool(namespace), **flags
        )
        result = commands.delete(session, request, manifests, no_hooks=no_hooks)
    return print_outcome(title, result, output)
