"""`--helm-hooks helm`."""

import threading

import pytest

from healthkit import Client
from healthkit.sync import Phase
from tests.cluster.sync.test_takeover import install_with
from tests.manifests import config_map, job


def on(event, make=config_map, *arguments):
    return make(event, *arguments, annotations={"helm.sh/hook": event})


CHART = [on("pre-install"), on("pre-upgrade"), config_map("settings"), on("post-install"), on("post-upgrade")]
INSTALL, UPGRADE = ["pre-install", "post-install"], ["pre-upgrade", "post-upgrade"]


@pytest.fixture
def client(control_plane, namespace):
    with Client(kubeconfig=control_plane.kubeconfig, namespace=namespace) as client:
        yield client


def hooks_run(client, helm_hooks="helm", **flags):
    result = client.sync("shop", CHART, helm_hooks=helm_hooks, **flags)
    assert result.phase is Phase.SUCCEEDED, result.message
    return [each.object.name for each in result.resources if each.result != "Skipped" and "-" in each.object.name]


def test_only_the_first_sync_installs_until_the_app_is_deleted(client):
    assert hooks_run(client, dry_run=True) == hooks_run(client, adopt=True) == INSTALL
    assert hooks_run(client, dry_run=True) == hooks_run(client, prune=True) == UPGRADE
    assert len(hooks_run(client, "argo")) == 4
    client.delete("shop")
    assert hooks_run(client) == INSTALL


def test_a_refused_input_is_no_first_sync_but_a_failed_sync_is(client):
    assert client.sync("shop", [*CHART, config_map("Bad")], helm_hooks="helm").step == "Validate"
    assert client.sync("shop", [on("pre-install", job, "exit-1"), *CHART[1:]], helm_hooks="helm").step != "Validate"
    notes = []
    assert hooks_run(client, on_progress=lambda progress: notes.append(progress.note)) == UPGRADE
    assert any("did not get through ConfigMap/pre-install, ConfigMap/post-install" in note for note in notes)


@pytest.mark.parametrize(("began", "resumed", "count"), [("helm", "helm", 2), ("helm", "argo", 2), ("argo", "helm", 4)])
def test_a_resumed_sync_keeps_its_choice(client, began, resumed, count):
    stop = threading.Event()

    def interrupt(progress):
        if progress.step.startswith("Sync"):
            stop.set()

    assert client.sync("shop", CHART, helm_hooks=began, stop=stop, on_progress=interrupt).phase is Phase.RUNNING
    run = hooks_run(client, resumed)
    assert (len(run), set(INSTALL) <= set(run)) == (count, True)


def test_a_release_of_helms_is_upgraded(app, client, control_plane, tmp_path):
    install_with("helm install", [config_map("settings")], app, control_plane, tmp_path)
    assert hooks_run(client, dry_run=True) == UPGRADE
    ending = app.sync(CHART, "--adopt", "--helm-hooks", "helm").succeeded()
    assert [each["name"] for each in ending["resources"] if each["result"] == "Skipped"] == INSTALL
    assert not ending.warned("every sync")
