"""The names that shell completion offers."""

import time
from functools import partial

from healthkit.cluster import connect
from healthkit.cluster.auth.kubeconfig import context_names
from healthkit.cluster.discovery import CONFIG_MAPS, NAMESPACES
from healthkit.cluster.limit import Background, Limit
from healthkit.model.errors import HealthkitError
from healthkit.model.resource import text_at

# The work ends a moment before the wait for it, so that it can kill a credential plugin that hangs.
_SECONDS, _WIND_DOWN_SECONDS = 2.0, 0.5


def names(what: str, kubeconfig: str | None, context: str | None, namespace: str | None) -> list[str]:
    """`what` is "contexts", "namespaces" or "apps". None at all if they cannot be had at once."""
    limit = Limit(time.monotonic() + _SECONDS).narrowed(attempts=1)
    wait = Limit(time.monotonic() + _SECONDS + _WIND_DOWN_SECONDS)
    try:
        reading = Background("names", partial(_read, what, kubeconfig, context, namespace, limit))
        # The shell reads them line by line, and puts them on the command line.
        return sorted(name for name in set(reading.result(wait, what)) if name.isprintable())
    except HealthkitError:
        return []


def _read(what: str, kubeconfig: str | None, context: str | None, namespace: str | None, limit: Limit) -> list[str]:
    if what == "contexts":
        return context_names(kubeconfig)
    cluster = connect(kubeconfig=kubeconfig, context=context, limit=limit).limited(limit)
    if what == "namespaces":
        return [text_at(each, "metadata", "name") for each in cluster.list(NAMESPACES, metadata_only=True)]

    from healthkit.sync.store.records import RECORD_LABEL

    records = cluster.list(CONFIG_MAPS, namespace or cluster.namespace, labels=RECORD_LABEL, metadata_only=True)
    return [text_at(each, "metadata", "labels", RECORD_LABEL) for each in records]
