"""Trims, saves and loads a recording of a real kubelet.

A recording is a gzipped JSON Lines file of watch events. Each row has `t` (seconds since the scenario began),
`wall` (epoch seconds), `type` (ADDED, MODIFIED or DELETED) and `object`.
"""

import gzip
import json
from pathlib import Path

RECORDINGS = Path(__file__).with_name("recordings")

# Fields that no check, diagnosis or gate reads, at whatever depth they stand.
_UNREAD_FIELDS = frozenset(
    {"managedFields", "generateName", "blockOwnerDeletion", "deletionGracePeriodSeconds"}
    | {"dnsPolicy", "enableServiceLinks", "preemptionPolicy", "priority", "serviceAccount", "tolerations"}
    | {"terminationMessagePath", "terminationMessagePolicy", "revisionHistoryLimit"}
    | {"containerID", "imageID", "user", "allocatedResources", "lastProbeTime", "qosClass"}
    | {"hostIP", "hostIPs", "podIP", "podIPs", "source", "reportingComponent", "reportingInstance"}
    | {"addresses", "allocatable", "capacity", "daemonEndpoints", "features", "images", "nodeInfo", "runtimeHandlers"}
    | {"lastHeartbeatTime", "data"}
)
_UNREAD_EVENTS = ("Scheduled", "SuccessfulCreate", "SuccessfulDelete", "ScalingReplicaSet")
_TOKEN_VOLUME = "kube-api-access-"


def trim(rows):
    """Drops the fields and Events that nothing reads, and the rows that then change nothing."""
    latest = {}
    for row in rows:
        resource = _trimmed(row["object"])
        if resource["kind"] == "Event" and resource.get("reason") in _UNREAD_EVENTS:
            continue
        content = {**resource, "metadata": {**resource["metadata"], "resourceVersion": ""}}
        uid = resource["metadata"]["uid"]
        if row["type"] == "DELETED" or latest.get(uid) != content:
            latest[uid] = content
            yield {"t": row["t"], "wall": row["wall"], "type": row["type"], "object": resource}


def save(name, rows, folder=RECORDINGS):
    """Writes the rows, trimmed. The same rows always give the same bytes."""
    text = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in trim(rows))
    (folder / f"{name}.jsonl.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def load(name, folder=RECORDINGS):
    return [json.loads(line) for line in gzip.decompress((folder / f"{name}.jsonl.gz").read_bytes()).splitlines()]


def _trimmed(value):
    if isinstance(value, dict):
        return {key: _trimmed(item) for key, item in value.items() if key not in _UNREAD_FIELDS and item is not None}
    if isinstance(value, list):
        return [_trimmed(item) for item in value if not _is_token_volume(item)]
    return value


def _is_token_volume(item):
    return isinstance(item, dict) and item.get("name", "").startswith(_TOKEN_VOLUME)
