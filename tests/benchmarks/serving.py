"""`healthkit serve -A` on the planted cluster: its cost while idle, how soon it shows a change, and its memory."""

import contextlib
import json
import os
import re
import statistics
import time
from pathlib import Path

from tests.cluster.harness.kube import until
from tests.cluster.harness.proxy import FaultProxy
from tests.cluster.harness.server import serving

from . import objects
from .planted import APPS, REPLICAS, broken_apps, namespace_of, planted_cluster
from .results import Row

IDLE_SECONDS, SCRAPE_SECONDS = 30, 15
TIMED_CHANGES = 40
# In each round pods with new names come, a few of them fail, and all go.
ROUNDS, PODS_PER_ROUND, FAILURES_PER_ROUND = 50, 950, 100
WARM_UP_ROUNDS = ROUNDS // 5
_PODS = "/api/v1/pods"


def all_namespaces(folder):
    with (
        planted_cluster(folder, APPS) as (plane, _),
        contextlib.closing(FaultProxy(plane, folder)) as proxy,
        serving(proxy.kubeconfig, folder / "serve", "-A") as server,
    ):
        server.wait_until_ready(timeout=300)
        _assert_sees_what_was_planted(server)
        rate, core = _idle(server, proxy)
        delays = [_time_change(plane.kube, server, number) for number in range(TIMED_CHANGES)]
        memory = [_churn(plane.kube, server, proxy, number) for number in range(ROUNDS)]
        _assert_sees_what_was_planted(server)
    per_round = 2 * PODS_PER_ROUND + FAILURES_PER_ROUND
    warm = f"after {WARM_UP_ROUNDS * per_round:,}"
    return [
        Row(f"`serve -A` on {APPS * REPLICAS:,} pods, idle", rate, "requests/s", goal=1),
        Row("  share of a core", 100 * core, "%", goal=2),
        Row("  a change shows, p95", 1000 * statistics.quantiles(delays, n=20)[-1], "ms", goal=1000),
        Row(f"  memory after {ROUNDS * per_round:,} changes", memory[-1], "MiB", warm, memory[WARM_UP_ROUNDS - 1], 1.1),
    ]


def _assert_sees_what_was_planted(server):
    found = server.get("/v1/problems")
    assert sum(len(each["affected"]) for each in found["problems"]) == broken_apps(APPS).total()
    assert (found["skipped"], found["stale"]) == ([], False)


def _idle(server, proxy):
    """Requests a second, and the share of a core, while only Prometheus asks."""
    time.sleep(5)
    before, spent = len(proxy.requests), _processor_seconds(server.process)
    for _ in range(IDLE_SECONDS // SCRAPE_SECONDS):
        assert server.request("/metrics").status == 200
        time.sleep(SCRAPE_SECONDS)
    reads = sum(not request.watch for request in proxy.requests[before:])
    # Most watches outlast this measurement, so each counts at the rate at which it will be renewed.
    renewals = sum(1 / int(watch.query["timeoutSeconds"]) for watch in [*proxy.watches])
    return reads / IDLE_SECONDS + renewals, (_processor_seconds(server.process) - spent) / IDLE_SECONDS


def _time_change(kube, server, number):
    """Seconds from sending the new status of one pod of a broken Deployment until /v1/problems has its cause."""
    app = (number * 20 + 4) % APPS
    namespace, text = namespace_of(app), f"changed-{number}"
    pod = kube.get("v1", "Pod", namespace, f"web-{app}-5d8f7c9b64-00000")
    (container,) = pod["status"]["containerStatuses"]
    failing = container | {"state": {"waiting": {"reason": "CreateContainerConfigError", "message": text}}}
    began = time.monotonic()
    kube.patch_status("v1", "Pod", namespace, pod["metadata"]["name"], {"containerStatuses": [failing]})
    while not server.get("/v1/problems", q=text)["total"]:
        assert time.monotonic() - began < 30, "the change does not show"
        time.sleep(0.02)
    delay = time.monotonic() - began
    kube.patch_status("v1", "Pod", namespace, pod["metadata"]["name"], {"containerStatuses": [container]})
    until(lambda: not server.get("/v1/problems", q=text)["total"])
    return delay


def _churn(kube, server, proxy, number):
    """One round, which the server must be seen to follow. Returns its resident memory after that, in MiB.

    The proxy writes these changes into the pods' watch: the API server would take five minutes to make them all.
    """
    watch = _lasting_watch(proxy)
    version = int(kube.request("GET", _PODS, limit=1)["metadata"]["resourceVersion"])
    pod = objects.pod(number)

    def send(change, indexes, version, **status):
        for index in indexes:
            name = f"churn-{number}-{index}"
            metadata = pod["metadata"] | {"name": name, "uid": name, "resourceVersion": str(version)}
            changed = pod | {"metadata": metadata, "status": pod["status"] | status}
            watch.stream.put(json.dumps({"type": change, "object": changed}).encode() + b"\n")

    def seen(**filters):
        time.sleep(0.2)
        return server.get("/v1/resources", q="churn-", limit=1, **filters)["total"]

    # No version is ahead of the API server's, so the watch can still be renewed.
    send("ADDED", range(PODS_PER_ROUND), version - 2)
    send("MODIFIED", range(FAILURES_PER_ROUND), version - 1, phase="Failed", message=f"failed in round {number}")
    until(lambda: seen(status="Degraded") == FAILURES_PER_ROUND, timeout=120)
    send("DELETED", range(PODS_PER_ROUND), version)
    until(lambda: seen() == 0, timeout=120)
    assert server.request("/metrics").status == 200
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) / 1024


def _lasting_watch(proxy):
    """The pods' watch, renewed if it might end within the round."""

    def lasting():
        for watch in [each for each in [*proxy.watches] if each.path == _PODS]:
            if time.monotonic() - watch.at < int(watch.query["timeoutSeconds"]) / 2:
                return watch
            watch.stream.put("end")
        return None

    return until(lasting)


def _processor_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
