"""`healthkit record`."""

import click

from healthkit.cli import gate_options, options
from healthkit.cli.render import streams
from healthkit.manifests.yaml_out import to_yaml
from healthkit.model.results import Progress


@click.command
@options.named_objects
@options.duration_option("--timeout", "15m", "Stop after this long.")
@click.option("--follow", is_flag=True, help="Go on after the gate has passed or failed, as for an upgrade.")
@options.cluster_and_checks
def record(selected: options.ObjectFlags, timeout: float, follow: bool, access: options.ClientFlags) -> None:
    """Follow a live object and its relations, and print what happened as a case for `healthkit test`.

    It stops when the gate passes or fails, when the object is deleted, at the deadline, or on Ctrl-C. An object that
    does not exist yet is waited for. The case has only the fields that its answers need, and no secret.

    Each step expects what your checks say today, so give -c, and read the case before you commit it.

    \b
    Examples:
      healthkit record database/orders -c checks >> checks/acme.example.com/Database/health_test.yaml
      healthkit record database/orders -n shop --follow --timeout 30m

    \b
    Exit codes:
      0  a case was printed
      2  bad usage, no cluster, or the object never came
    """
    target, *others = selected.named_targets("healthkit record database/orders")
    if others:
        raise click.UsageError("A case is about one object. Its parts are followed without being named.")
    with gate_options.stopping_on_signals() as stop:
        case = access.client().record(
            target, namespace=selected.namespace, timeout=timeout, follow=follow, on_progress=_show, stop=stop
        )
    text = to_yaml({"tests": [case]}, unicode=streams.result_style().unicode, compact=True)
    # A document of its own can be appended to a file, even to one whose last line has no end.
    streams.print_lines(["", "---", text.removesuffix("\n")])


def _show(progress: Progress) -> None:
    (streams.warn if progress.is_warning else streams.note)(progress.note)
