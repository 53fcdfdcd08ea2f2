"""`healthkit terminate`."""

from dataclasses import replace

import click

from healthkit.cli import app_options, exit_codes, gated, live, options
from healthkit.cli.render.outcome import print_outcome
from healthkit.model.results import Phase


@click.command("terminate")
@app_options.app
@app_options.namespace
@click.option(
    "--timeout", type=gated.duration, default="2m", show_default=True, help="How long to wait for its runner to stop."
)
@options.output
@live.cluster_access
def command(app: str, namespace: str, timeout: float, output: str, access: live.Access) -> int:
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
    from healthkit.sync import commands

    with gated.session_for(access, gated.GateFlags(timeout=timeout), f"terminate {app}") as session:
        result = commands.terminate(
            session,
            commands.Request(
                app=app, namespace=namespace or session.cluster.namespace, namespace_given=bool(namespace)
            ),
        )
    terminated = result.phase is Phase.TERMINATED
    code = print_outcome(f"sync {app}" if terminated else f"terminate {app}", replace(result, step=""), output)
    return exit_codes.OK if terminated and result.reason == "Terminated" else code
