"""`healthkit serve`."""

from typing import Any

import click

from healthkit.cli import client_options, exit_codes, options
from healthkit.cli.gate_options import duration, stopping_on_signals
from healthkit.cli.render import streams


@click.command("serve")
@options.namespace
@click.option("-A", "--all-namespaces", is_flag=True, help="Watch every namespace, and cluster-scoped objects.")
@click.option("-l", "--selector", default="", metavar="LABELS", help="A label selector, such as app=web.")
@click.option("--contexts", multiple=True, metavar="A,B", help="Watch these kubeconfig contexts side by side.")
@click.option("--grace", type=duration, default="5m", show_default=True, help="How long an object may be Progressing.")
@click.option("--listen", default="127.0.0.1:9464", show_default=True, metavar="HOST:PORT", help="Where to listen.")
@click.option(
    "--token-file", type=click.Path(readable=False), help="A file with the token for / and /v1. Needed off loopback."
)
@click.option("--logs", is_flag=True, help="Quote the last lines of crashing containers' logs.")
@click.option("--shard", metavar="I/N", help="Watch only this share of the namespaces, from 0/N to N-1/N.")
@client_options.cluster_and_checks
def command(contexts: tuple[str, ...], access: client_options.ClientFlags, **arguments: Any) -> int:
    """Keep scanning, and serve the result as a page, a JSON API and Prometheus metrics.

    It only reads, and stores nothing. The checks of -c are loaded again when their files change. It runs until Ctrl-C
    or SIGTERM, and then exits 0.

    \b
    Examples:
      healthkit serve -n shop
      healthkit serve -A --contexts prod-eu,prod-us --logs
      healthkit serve -A --listen 0.0.0.0:9464 --token-file token --shard 0/3
    """
    names = [name.strip() for listed in contexts for name in listed.split(",")]
    with access.client() as client, stopping_on_signals() as stop:
        client.serve(contexts=names, on_listening=lambda url: streams.note(f"serving {url}"), stop=stop, **arguments)
    return exit_codes.OK
