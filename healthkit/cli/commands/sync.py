"""`healthkit sync`, `rollback`, `delete` and `terminate`, which change an app."""

from dataclasses import replace
from typing import Any

import click

from healthkit.cli import exit_codes, gate_options, options
from healthkit.cli.render import streams
from healthkit.cli.render.outcome import print_outcome
from healthkit.model.results import Phase

_retry = click.option(
    "--retry",
    "retries",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Retry the step that failed up to N times.",
)
_allow_delete = click.option(
    "--allow-delete",
    multiple=True,
    metavar="KIND[/NAME]",
    help="Allow deleting a Namespace, CRD, claim or volume (and so its owner), an object that is marked Prune=confirm "
    "or that a controller has adopted, or in a rollback a Job that still runs. Repeatable.",
)
_max_prune = click.option(
    "--max-prune",
    type=click.IntRange(min=0),
    metavar="N",
    help="Fail rather than prune more than N objects. Without it, a sync fails rather than prune most of the app.",
)
_no_force_conflicts = click.option(
    "--no-force-conflicts",
    "force_conflicts",
    is_flag=True,
    callback=lambda _context, _parameter, is_given: not is_given,
    help="Refuse to take a field from another manager.",
)
_dry_run = click.option(
    "--dry-run", is_flag=True, help="Show what would be created, changed and pruned; change nothing."
)
_restart = click.option("--restart", is_flag=True, help="Start afresh, hooks included, instead of resuming.")


@click.command
@options.app
@options.files
@options.app_namespace
@click.option("--create-namespace", is_flag=True, help="Create the app's namespace if it does not exist.")
@_dry_run
@click.option("--summary", is_flag=True, help="With --dry-run, list the objects without their diffs.")
@click.option("--exit-code", is_flag=True, help="With --dry-run, exit with 4 if anything would change.")
@click.option("--prune", is_flag=True, help="Delete what this app applied earlier and the manifests no longer have.")
@_max_prune
@_allow_delete
@_retry
@_restart
@click.option("--adopt", is_flag=True, help="Take over objects of Helm, Argo CD or Flux, and others' Secret values.")
@_no_force_conflicts
@options.helm_hooks
@click.option(
    "--history",
    type=int,
    metavar="N",
    help="Keep the last N revisions in Secrets for `rollback`, from now on, instead of 10. 0 keeps none.",
)
@click.option("--revision", default="", metavar="TEXT", help="A label for this revision, such as a commit.")
@click.option("--rollback-on-failure", is_flag=True, help="If it fails, go back to the last good revision.")
@gate_options.gate
@gate_options.progress
@options.output_or_report
@options.cluster_and_checks
def sync(
    app: str,
    files: tuple[str, ...],
    dry_run: bool,
    exit_code: bool,
    output: str,
    gate: dict[str, Any],
    access: options.ClientFlags,
    **flags: Any,
) -> int:
    """Apply an app wave by wave, and move on only when a wave is healthy.

    Phases, waves and hooks are those of Argo CD and Helm. If it is killed or interrupted, the same command resumes.

    \b
    Examples:
      healthkit sync shop -f manifests/ -n shop --create-namespace
      helm template shop ./chart -n shop | healthkit sync shop -f - -n shop --prune
      healthkit sync shop -f manifests/ -n shop --prune --dry-run
      healthkit sync shop -f manifests/ -n shop --revision v2 --rollback-on-failure

    \b
    Exit codes:
      0    succeeded
      1    failed, rejected by the API server, or terminated; also after a rollback
      2    bad usage, bad input, or no cluster
      3    deadline reached
      4    with --dry-run --exit-code: something would change
      130  interrupted
    """
    if not files:
        raise click.UsageError("Name the manifests, as in `healthkit sync shop -f manifests/`.")
    if not dry_run and (exit_code or flags["summary"]):
        raise click.UsageError(f"{'--exit-code' if exit_code else '--summary'} needs --dry-run.")
    if flags["rollback_on_failure"]:
        streams.end_within(2 * gate["policy"].timeout)
    title = f"{'dry run of' if dry_run else 'sync'} {app}"
    with gate_options.progress_and_signals(title, group_warnings=dry_run and output != "json") as shown:
        result = access.client().sync(app, options.announced(files), dry_run=dry_run, **flags, **gate, **shown)
    has_drift = exit_code and result.phase is Phase.SUCCEEDED and result.would_change
    return print_outcome(title, result, output, dry_run=dry_run, code=exit_codes.WOULD_CHANGE if has_drift else None)


def _revision_number(_context: click.Context, _parameter: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    if not text.isdecimal() or not int(text):
        raise click.BadParameter(f"{text!r} is not a revision's number; take one from the NUMBER column of `history`")
    return int(text)


@click.command
@options.app
@click.argument("number", callback=_revision_number, required=False, metavar="[N]")
@options.app_namespace
@_dry_run
@_max_prune
@_allow_delete
@_retry
@_restart
@click.option("--adopt", is_flag=True, help="Take over the fields and Secret values that others have set since.")
@_no_force_conflicts
@gate_options.gate
@gate_options.progress
@options.output_or_report
@options.cluster_and_checks
def rollback(
    app: str,
    number: int | None,
    dry_run: bool,
    output: str,
    gate: dict[str, Any],
    access: options.ClientFlags,
    **flags: Any,
) -> int:
    """Sync revision N of an app again: by default the last good one before the newest.

    It prunes what later revisions added, runs Helm's rollback hooks and no others, and starts no other Job. If it is
    killed or interrupted, the same command resumes. To go forward to a release that a rollback left, give its N.
    Exit codes are those of sync.

    \b
    Examples:
      healthkit rollback shop -n shop
      healthkit rollback shop 3 -n shop --dry-run
    """
    title = f"{'dry run of ' if dry_run else ''}rollback {app}"
    with gate_options.progress_and_signals(title, group_warnings=dry_run and output != "json") as shown:
        result = access.client().rollback(app, number, dry_run=dry_run, **flags, **gate, **shown)
    return print_outcome(title, result, output, dry_run=dry_run)


@click.command
@options.app
@options.files
@options.app_namespace
@click.option("--dry-run", is_flag=True, help="Show what would be deleted and what would stay; change nothing.")
@click.option("--no-hooks", is_flag=True, help="Run no PreDelete or PostDelete hook.")
@_allow_delete
@_retry
@_restart
@gate_options.gate
@gate_options.progress
@options.output_or_report
@options.cluster_and_checks
def delete(
    app: str,
    files: tuple[str, ...],
    dry_run: bool,
    output: str,
    gate: dict[str, Any],
    access: options.ClientFlags,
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
    with gate_options.progress_and_signals(title) as shown:
        result = access.client().delete(
            app, options.announced(files) or None, dry_run=dry_run, **flags, **gate, **shown
        )
    return print_outcome(title, result, output, dry_run=dry_run)


@click.command
@options.app
@options.app_namespace
@options.duration_option("--timeout", "2m", "How long to wait for its runner to stop.")
@gate_options.progress
@options.output_or_report
@options.cluster
def terminate(app: str, namespace: str, timeout: float, output: str, access: options.ClientFlags) -> int:
    """Stop an app's sync, from any machine, and kill its running hooks.

    It works whether the runner is alive or dead. No SyncFail hook runs, and nothing else is deleted.

    \b
    Example:
      healthkit terminate shop -n shop

    \b
    Exit codes:
      0  the sync has stopped, or none was running
      1  a hook could not be killed
      2  bad usage, no such app, or no cluster
      3  its runner did not stop in time
    """
    streams.end_within(timeout)
    with gate_options.progress_and_signals(f"terminate {app}") as shown:
        result = access.client().terminate(app, namespace=namespace, timeout=timeout, **shown)
    terminated = result.phase is Phase.TERMINATED
    title = f"sync {app}" if terminated else f"terminate {app}"
    code = exit_codes.OK if terminated and result.reason == "Terminated" else None
    return print_outcome(title, replace(result, step=""), output, code=code)
