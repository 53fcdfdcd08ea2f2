"""`healthkit sync`."""

import time
from typing import Any

import click

from healthkit.cli import app_options, gated, live, options
from healthkit.cli.render.outcome import print_outcome


@click.command("sync")
@app_options.app
@options.files
@app_options.namespace
@click.option("--create-namespace", is_flag=True, help="Create the app's namespace if it does not exist.")
@click.option("--dry-run", is_flag=True, help="Show what would be created, changed and pruned; change nothing.")
@click.option("--prune", is_flag=True, help="Delete what this app applied earlier and the manifests no longer have.")
@click.option(
    "--max-prune", type=click.IntRange(min=0), metavar="N", help="Fail rather than prune more than N objects."
)
@app_options.allow_delete
@app_options.retry
@app_options.restart
@click.option("--adopt", is_flag=True, help="Take over the fields that Helm or Argo CD set.")
@click.option("--no-force-conflicts", is_flag=True, help="Refuse to take a field from another manager.")
@gated.gate_flags
@options.output
@live.cluster_and_checks
def command(
    app: str,
    files: tuple[str, ...],
    namespace: str,
    dry_run: bool,
    no_force_conflicts: bool,
    output: str,
    gate: gated.GateFlags,
    access: live.Access,
    **flags: Any,
) -> int:
    """Apply an app wave by wave, and move on only when a wave is healthy.

    Phases, waves and hooks are those of Argo CD and Helm. If it is killed or interrupted, the same command resumes.

    \b
    Examples:
      healthkit sync shop -f manifests/ -n shop --create-namespace
      helm template shop ./chart -n shop | healthkit sync shop -f - -n shop --prune
      healthkit sync shop -f manifests/ -n shop --prune --dry-run

    \b
    Exit codes:
      0    succeeded
      1    failed, rejected by the API server, or terminated
      2    bad usage, bad input, or no cluster
      3    deadline reached
      130  interrupted
    """
    from healthkit.sync import commands

    if not files:
        raise click.UsageError("Name the manifests, as in `healthkit sync shop -f manifests/`.")
    manifests = list(options.manifests_from(files, whole=flags["prune"], deadline=time.monotonic() + gate.timeout))
    title = f"{'dry run of' if dry_run else 'sync'} {app}"
    with gated.session_for(access, gate, title) as session:
        request = commands.Request(
            app=app,
            namespace=namespace or session.cluster.namespace,
            namespace_given=bool(namespace),
            force_conflicts=not no_force_conflicts,
            **flags,
        )
        if dry_run:
            from healthkit.sync.preview import preview

            forecast = preview(session, request, manifests)
        else:
            result = commands.sync(session, request, manifests)
    if dry_run:
        from healthkit.cli.render.outcome import print_preview

        return print_preview(title, forecast, output)
    return print_outcome(title, result, output)
