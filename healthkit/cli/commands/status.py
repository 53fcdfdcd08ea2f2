"""`healthkit status`."""

import click

from healthkit.cli import app_options, exit_codes, live, options
from healthkit.cli.render.app_status import print_app_status


@click.command("status")
@app_options.app
@app_options.namespace
@options.output
@live.cluster_access
def command(app: str, namespace: str, output: str, access: live.Access) -> int:
    """Show where an app's last sync stands, from its record in the cluster.

    It exits 0 whenever there is a record to show; the `phase` of -o json says how the sync went.

    \b
    Examples:
      healthkit status shop -n shop
      healthkit status shop -n shop -o json | jq -r .phase
    """
    from healthkit.sync.store.lock import app_status

    with access.connect() as cluster:
        status = app_status(cluster, app, namespace or cluster.namespace, namespace_given=bool(namespace))
    print_app_status(status, output)
    return exit_codes.OK
