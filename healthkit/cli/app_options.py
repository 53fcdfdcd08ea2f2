"""Options that the commands which act on an app share."""

import click

app = click.argument("app")
namespace = click.option(
    "-n",
    "--namespace",
    default="",
    metavar="NAME",
    help="The app's namespace: it holds the record, and is the default for objects. [default: the context's]",
)
retry = click.option(
    "--retry",
    "retries",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Retry the step that failed up to N times.",
)
allow_delete = click.option(
    "--allow-delete",
    multiple=True,
    metavar="KIND[/NAME]",
    help="Allow deleting a Namespace, CRD, claim or volume, or an object marked Prune=confirm. Repeatable.",
)
restart = click.option("--restart", is_flag=True, help="Start afresh, hooks included, instead of resuming.")
