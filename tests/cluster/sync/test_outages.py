"""A sync sits out what passes, and ends at its deadline when it does not."""

import signal
import time
from functools import partial

import pytest

from tests.cluster.sync.runners import HELD, RECORD, jobs_created, lease, names, start_held, stored_operation
from tests.manifests import config_map, job, manifest

# After its deadline a sync takes one last look, tries to record the failure and tries to release the lease.
WINDING_DOWN_SECONDS = 15
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}

EACH_KIND_OF_WRITE = [
    ("POST", "/namespaces$"),
    ("POST", "/leases$"),
    ("POST", "/configmaps$"),
    ("PUT", f"/configmaps/{RECORD}$"),
    ("POST", "/jobs$"),
    ("PATCH", "/jobs/"),
    ("PATCH", "/configmaps/settings$"),
    ("DELETE", "/jobs/"),
]


@pytest.mark.parametrize("fault", ["lost response", 429, 500])
def test_every_kind_of_write_survives(app, proxy, kube, control_plane, unique, fault):
    inject = proxy.lose_response if fault == "lost response" else partial(proxy.fail, fault)
    rules = [inject(method=method, path=path, write=True) for method, path in EACH_KIND_OF_WRITE]
    rules.append(inject(method="PATCH", write=False))
    hook = job("migrate", hook="PreSync", policy="HookSucceeded", spec={"ttlSecondsAfterFinished": 600})
    app = app.named(namespace=unique)
    ending = app.sync([hook, config_map("settings")], "--create-namespace", kubeconfig=proxy.kubeconfig).succeeded()
    assert all(rule.hits for rule in rules)
    assert ending["warnings"] == []
    assert jobs_created(control_plane, unique) == ["migrate"]
    assert (names(kube, unique), names(kube, unique, "Job")) == (["settings"], [])
    assert stored_operation(kube, unique)["phase"] == "Succeeded"


def test_a_total_stall_ends_at_the_deadline_and_leaves_it_resumable(app, proxy, kube, namespace):
    stalled = []
    proxy.before(lambda _: stalled.append((proxy.stall_everything(), time.monotonic())), path="/settings$", write=True)
    manifests = [config_map("settings"), config_map("later", wave=1)]
    ending = app.sync(manifests, "--timeout", "4s", kubeconfig=proxy.kubeconfig)
    ((rule, since),) = stalled
    assert rule.hits
    assert time.monotonic() - since < 4 + WINDING_DOWN_SECONDS
    assert (ending.code, ending["phase"], ending["reason"]) == (3, "Failed", "DeadlineExceeded")
    assert "cannot be written" in ending["message"]
    assert stored_operation(kube, namespace)["phase"] == "Running"
    assert names(kube, namespace) == ["settings"]


def test_an_outage_before_the_first_write_is_a_deadline_too(app, proxy):
    proxy.fail(500, path="/leases", count=None)
    ending = app.sync([config_map("settings")], "--timeout", "1s", kubeconfig=proxy.kubeconfig)
    assert (ending.code, ending["reason"]) == (3, "DeadlineExceeded")
    assert "injected fault" in ending["message"]


def test_a_record_that_cannot_be_written_does_not_hide_the_failure(app, proxy, kube, namespace):
    started = start_held(app, kube, kubeconfig=proxy.kubeconfig)
    proxy.fail(403, method="PUT", path="/configmaps/", count=None)
    kube.release(namespace, "migrate", exit_code=1)
    ending = started.wait()
    assert ending.code == 1
    assert ending["message"].startswith("Job/migrate: ")
    assert "cannot be written" in ending["message"]


def test_ctrl_c_works_in_an_outage(app, proxy, kube, namespace):
    started = start_held(app, kube, HELD, kubeconfig=proxy.kubeconfig)
    proxy.stall_everything()
    started.process.send_signal(signal.SIGINT)
    assert started.wait(WINDING_DOWN_SECONDS).code == 130


def test_an_api_server_restart_longer_than_the_lease_is_sat_out(app, own_control_plane):
    kube, namespace = own_control_plane.kube, app.namespace
    kube.create_namespace(namespace)
    manifests = [manifest("v1", "PersistentVolumeClaim", "data", wave=-1, spec=CLAIM), config_map("settings")]
    started = app.start(manifests, "--timeout", "150s", kubeconfig=own_control_plane.kubeconfig)
    kube.until(lambda: kube.get("v1", "PersistentVolumeClaim", namespace, "data"))
    own_control_plane.restart_api_server(downtime=15)

    # It must take the lease back while it still waits, or another sync could walk in.
    renewed = lease(kube, namespace)["spec"]["renewTime"]
    kube.until(lambda: lease(kube, namespace)["spec"]["renewTime"] != renewed)
    assert names(kube, namespace) == []
    kube.patch_status("v1", "PersistentVolumeClaim", namespace, "data", {"phase": "Bound"})
    started.wait().succeeded()
    assert names(kube, namespace) == ["settings"]
