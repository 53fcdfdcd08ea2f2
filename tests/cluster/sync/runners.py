"""Helps a test to stop a running command at a chosen moment, and to see what it left."""

import json
import queue

from tests.manifests import config_map, job

RECORD = "healthkit.shop"
LEASE = ("coordination.k8s.io/v1", "Lease")
# A sync that stays in its first wave until the Job `migrate` is released.
HELD = [job("migrate", "hold", hook="PreSync"), config_map("settings")]


def stored_operation(kube, namespace):
    record = kube.get("v1", "ConfigMap", namespace, RECORD)
    return record and json.loads(record["data"]["state.json"])["operation"]


def lease(kube, namespace):
    return kube.get(*LEASE, namespace, RECORD)


def hasten_lapse(kube, namespace):
    """Spares the 15 s that a dead holder's lease lasts."""
    if lease(kube, namespace):
        kube.patch(*LEASE, namespace, RECORD, {"spec": {"leaseDurationSeconds": 1}})


def names(kube, namespace, kind="ConfigMap"):
    found = kube.list("batch/v1" if kind == "Job" else "v1", kind, namespace, labels="healthkit/app")
    return sorted(each["metadata"]["name"] for each in found)


def jobs_created(control_plane, namespace):
    writes = control_plane.writes(namespace)
    return [each.name for each in writes if each.resource == "jobs" and each.code == 201 and not each.dry_run]


def start_held(app, kube, manifests=HELD, *flags, **options):
    """Returns once the hook runs, and that is on record."""
    started = app.start(manifests, *flags, **options)

    def is_running():
        assert started.process.poll() is None, started.stderr
        runs = (stored_operation(kube, app.namespace) or {"runs": {}})["runs"].values()
        pods = kube.list("v1", "Pod", app.namespace, fields="status.phase=Running")
        return pods and any(run["state"] == "Running" for run in runs)

    kube.until(is_running, timeout=60)
    return started


def kill(started, kube, namespace):
    started.process.kill()
    started.wait()
    hasten_lapse(kube, namespace)


def signal_at(proxy, moment, number, start, **match):
    """Signals what `start()` starts, just before or just after its first write that matches. Returns how it ended."""
    processes = queue.SimpleQueue()

    def send(request):
        process = processes.get(timeout=30)
        process.send_signal(number)
        process.wait(30)

    options = {"forward": False} if moment == "before" else {}
    rule = getattr(proxy, moment)(send, write=True, **options, **match)
    started = start()
    processes.put(started.process)
    ending = started.wait()
    assert rule.hits == 1, ending.stderr
    return ending
