"""`healthkit apps`, `history` and `status`, which show what the apps' records say."""

from collections.abc import Iterator

import click

from healthkit.cli import options
from healthkit.cli.render.streams import note, print_json, print_lines, result_style
from healthkit.cli.render.table import Row, cells_of, table_lines
from healthkit.cli.render.text import BOLD, Style, first_line, labelled, plain
from healthkit.model.json_forms import apps_json, history_json, status_json
from healthkit.model.results import App, AppStatus, Phase, Revision, runner_in_words


@click.command
@options.namespace_option(help="The namespace. [default: the context's]")
@click.option("-A", "--all-namespaces", is_flag=True, help="Look in every namespace.")
@options.output
@options.cluster_and_checks
def apps(namespace: str, all_namespaces: bool, output: str, access: options.ClientFlags) -> None:
    """List the apps that healthkit has synced, each with its last sync and its live health.

    It exits 0 whenever it could list them; the `status` of -o json says how each one is.

    \b
    Examples:
      healthkit apps -n shop
      healthkit apps -A -o json | jq -r '.apps[] | select(.status != "Healthy") | .app'
    """
    found = access.client().apps(namespace=namespace, all_namespaces=all_namespaces)
    if output == "json":
        print_json(apps_json(found))
    elif found:
        titles = ("NAMESPACE", "APP", "HEALTH", "LAST", "PHASE", "STARTED", "MESSAGE")
        print_lines(table_lines(titles, list(map(_app_row, found)), result_style()))
    else:
        note("no apps found; -n names a namespace, and -A looks in all")


@click.command
@options.app
@options.app_namespace
@options.output
@options.cluster
def history(app: str, namespace: str, output: str, access: options.ClientFlags) -> None:
    """List the revisions that an app keeps, oldest first.

    An app keeps its last 10, unless `sync --history N` has set another number.

    \b
    Examples:
      healthkit history shop -n shop
      healthkit history shop -n shop -o json | jq -r '.revisions[-1].revision'
    """
    revisions = access.client().history(app, namespace=namespace)
    if output == "json":
        print_json(history_json(revisions))
    elif revisions:
        titles = ("NUMBER", "PHASE", "STARTED", "FINISHED", "ROLLBACK-OF", "REVISION")
        print_lines(table_lines(titles, list(map(_revision_row, revisions)), result_style()))
    else:
        note(f"{app} keeps no history; `sync --history N` starts one")


@click.command
@options.app
@options.app_namespace
@options.output
@options.cluster
def status(app: str, namespace: str, output: str, access: options.ClientFlags) -> None:
    """Show where an app's last sync stands, from its record in the cluster.

    It exits 0 whenever there is a record to show; the `phase` of -o json says how the sync went.

    \b
    Examples:
      healthkit status shop -n shop
      healthkit status shop -n shop -o json | jq -r .phase
    """
    found = access.client().status(app, namespace=namespace)
    if output == "json":
        print_json(status_json(found))
    else:
        print_lines(_status_lines(found, result_style()))


def _app_row(app: App) -> Row:
    last = app.last_sync
    sync = (last.command, last.phase, last.started) if last else ("", "", "")
    return Row(cells_of(app.namespace, app.name, app.status, *sync), first_line(app.message))


def _revision_row(revision: Revision) -> Row:
    number, rollback_of = str(revision.number), str(revision.rollback_of or "")
    return Row(cells_of(number, revision.phase, revision.started, revision.finished, rollback_of), revision.revision)


def _status_lines(status: AppStatus, style: Style) -> Iterator[str]:
    where = f" in {status.step}" if status.step and status.phase is not Phase.SUCCEEDED else ""
    yield style.paint(plain(f"{status.command} {status.app}: {status.phase}{where}"), BOLD)
    facts = {
        "cause": status.message,
        "started": status.started,
        "finished": status.finished,
        "attempt": str(status.attempt) if status.attempt > 1 else "",
        "runner": runner_in_words(status),
        "passed": ", ".join(status.passed),
        "objects": str(len(status.resources)),
    }
    for name, value in facts.items():
        if value:
            yield from labelled("  ", f"{name}:".ljust(10), "", plain(value), style)
    for run in status.runs:
        text = plain(f"{run.object}  {run.state}  {run.message}").rstrip()
        yield from labelled("  ", plain(f"{run.phase or 'earlier':<9} "), "", text, style)
