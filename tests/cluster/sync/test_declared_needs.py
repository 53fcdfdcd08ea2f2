"""A removal keeps what a relations.yaml or a plugin says that a staying object needs."""

import json
import threading

import pytest

from healthkit import Client, Evaluator
from healthkit.sync import Policy
from tests.cluster.sync.applying import RBAC, widget
from tests.cluster.sync.test_dependents import create_owned
from tests.manifests import config_map, manifest, secret
from tests.unit.checks.support import install_plugin

NO_GATE = {"healthkit/gate": "skip"}
QUICK = Policy(timeout=30, stable=0)


@pytest.fixture
def group(kube, unique):
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema["properties"] = {"license": {"type": "string", "default": "default-license"}}
    kube.install_crd(f"{unique}.example.com", "Widget", spec_schema=schema)
    return f"{unique}.example.com"


@pytest.fixture
def evaluator(group, tmp_path):
    needs = [
        {"apiVersion": "v1", "kind": "Secret", "name": "{.spec.credentials}"},
        {"apiVersion": "v1", "kind": "Secret", "name": "{.spec.license}"},
        {"apiVersion": "v1", "kind": "ServiceAccount", "labels": "{.spec.accounts}"},
        {"apiVersion": f"{group}/v1", "kind": "Widget", "name": "{.spec.pool}"},
        {"apiVersion": RBAC, "kind": "ClusterRole", "name": "{.spec.role}"},
    ]
    (folder := tmp_path / "checks" / group / "Widget").mkdir(parents=True)
    (folder / "relations.yaml").write_text(json.dumps({"version": 1, "needs": needs}))
    return Evaluator(customizations=[tmp_path / "checks"])


@pytest.fixture
def client(control_plane, namespace, evaluator):
    with Client(kubeconfig=control_plane.kubeconfig, namespace=namespace, evaluator=evaluator) as client:
        yield client


def ungated(group, name, options=None, **spec):
    return widget(group, name, spec, annotations=NO_GATE, **({"options": options} if options else {}))


def kept(result):
    assert result.phase == "Succeeded", result.message
    return {each.object.name: each.verdict.message for each in result.resources if each.result == "Kept"}


def prune(client, manifests, **options):
    """What is kept, which the dry run must have foretold."""
    options = {"prune": True, "max_prune": 20, "policy": QUICK} | options
    foretold = kept(client.sync("shop", manifests, dry_run=True, **options))
    assert kept(client.sync("shop", manifests, **options)) == foretold
    return foretold


def test_what_is_needed_by_name_default_or_label_stays_until_it_is_named(client, kube, namespace, group, unique):
    db = ungated(group, "db", credentials="login", accounts="for=db", role=unique)
    account = manifest("v1", "ServiceAccount", "backup")
    account["metadata"]["labels"] = {"for": "db"}
    needed = [secret("login"), secret("default-license"), account, manifest(RBAC, "ClusterRole", unique)]
    client.sync("shop", [db, *needed, secret("unused")], policy=QUICK)

    names = ("login", "default-license", "backup", unique)
    assert prune(client, [db]) == dict.fromkeys(names, "Widget/db refers to it")
    assert prune(client, [db], allow_delete=["*", "Secret/login"]).keys() == set(names) - {"login"}
    assert [kube.get("v1", "Secret", namespace, name) for name in ("login", "unused")] == [None, None]
    assert prune(client, [ungated(group, "db")]).keys() == {"default-license"}
    assert kept(client.delete("shop")) == {}


def test_the_prune_limit_does_not_count_what_is_needed_by_a_default(client, group):
    db = ungated(group, "db")
    client.sync("shop", [db, secret("default-license"), secret("unused")], policy=QUICK)
    assert prune(client, [db], max_prune=1).keys() == {"default-license"}


def test_nor_does_it_after_a_resume(client, group):
    db, stop = ungated(group, "db"), threading.Event()
    client.sync("shop", [db, secret("default-license"), secret("unused")], policy=QUICK)

    def stop_in_the_last_wave(progress):
        if progress.step == "Sync, wave 1":
            stop.set()

    manifests, options = [db, config_map("late", wave=1)], {"prune": True, "max_prune": 1, "policy": QUICK}
    assert client.sync("shop", manifests, stop=stop, on_progress=stop_in_the_last_wave, **options).phase == "Running"
    assert kept(client.sync("shop", manifests, **options)).keys() == {"default-license"}


def test_what_is_kept_keeps_its_own_needs_and_its_owner(client, kube, app, group):
    db, pinned = ungated(group, "db", pool="pool"), ungated(group, "pinned", "Prune=false", credentials="of-pinned")
    pool, sealed = ungated(group, "pool", credentials="made"), ungated(group, "sealed", credentials="key")
    unused = [ungated(group, "old", credentials="of-old"), secret("of-old")]
    client.sync("shop", [db, pool, pinned, sealed, secret("of-pinned"), secret("key"), *unused], policy=QUICK)
    create_owned(kube, app, secret("made"), kube.get(f"{group}/v1", "Widget", app.namespace, "sealed"))

    assert prune(client, [db]) == {
        "pool": "Widget/db refers to it",
        "sealed": "it owns Secret/made, which Widget/pool refers to; allow that with --allow-delete Widget/sealed",
        "key": "Widget/sealed refers to it",
        "pinned": "it is marked Prune=false",
        "of-pinned": "Widget/pinned refers to it",
    }
    assert kept(client.delete("shop")).keys() == {"pinned", "of-pinned"}


def test_a_rollback_keeps_what_the_target_needs(client, group):
    db = ungated(group, "db", credentials="login")
    client.sync("shop", [db], policy=QUICK)
    client.sync("shop", [db, secret("login"), secret("unused")], policy=QUICK)
    for dry_run in (True, False):
        assert kept(client.rollback("shop", dry_run=dry_run, policy=QUICK)) == {"login": "Widget/db refers to it"}


def test_an_outage_while_seeking_needs_fails_the_prune(client, kube, proxy, namespace, group, evaluator):
    db = ungated(group, "db", accounts="for=db")
    client.sync("shop", [db, secret("unused")], policy=QUICK)
    proxy.fail(500, path="/serviceaccounts", count=None)
    with Client(kubeconfig=proxy.kubeconfig, namespace=namespace, evaluator=evaluator) as failing:
        assert failing.sync("shop", [db], prune=True, policy=QUICK).reason == "ReadFailed"
        assert kube.get("v1", "Secret", namespace, "unused")
        # With nothing to prune, nobody is asked for its needs.
        assert failing.sync("shop", [db, secret("unused")], prune=True, policy=QUICK).phase == "Succeeded"


def test_an_outage_while_seeking_the_owner_of_a_need_fails_the_prune(client, kube, app, proxy, group, evaluator):
    db = ungated(group, "db", credentials="made")
    client.sync("shop", [db, ungated(group, "sealed")], policy=QUICK)
    create_owned(kube, app, secret("made"), kube.get(f"{group}/v1", "Widget", app.namespace, "sealed"))
    proxy.fail(500, path="/secrets/made", count=None)
    with Client(kubeconfig=proxy.kubeconfig, namespace=app.namespace, evaluator=evaluator) as failing:
        assert failing.sync("shop", [db], prune=True, policy=QUICK).reason == "ReadFailed"
    assert kube.get(f"{group}/v1", "Widget", app.namespace, "sealed")


@pytest.mark.parametrize(
    ("needs", "why"),
    [
        ("1 / 0", "in the plugin acme raised ZeroDivisionError: division by zero"),
        ("context.view.list('v1', 'Node')", "cannot list nodes: RBAC forbids it"),
    ],
)
def test_all_stays_if_the_needs_are_unknown(control_plane, kube, namespace, group, monkeypatch, tmp_path, needs, why):
    kind = f"Kind('{group}/Widget', needs=lambda it, context: {needs})"
    install_plugin(monkeypatch, tmp_path, "acme", f"@hookimpl\ndef healthkit_kinds(): return [{kind}]")
    role = manifest(RBAC, "Role", "ci", rules=[{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}])
    subject = {"kind": "ServiceAccount", "name": "ci", "namespace": namespace}
    binding = manifest(RBAC, "RoleBinding", "ci", subjects=[subject], roleRef={"kind": "Role", "name": "ci"})
    kube.create([manifest("v1", "ServiceAccount", "ci"), role, binding], namespace)
    db = ungated(group, "db", "Delete=false")
    with Client(kubeconfig=control_plane.kubeconfig_for(namespace, "ci"), namespace=namespace) as client:
        client.sync("shop", [db, secret("login"), config_map("a"), config_map("b")], policy=QUICK)
        assert client.sync("shop", [db], prune=True, policy=QUICK).reason == "PruneLimit"
        ((name, message),) = prune(client, [db], allow_delete=["ConfigMap/a", "ConfigMap/b"]).items()
        assert (name, message.partition(":")[0]) == ("login", "we cannot tell whether Widget/db needs it")
        assert message.endswith(f"{why}; allow that with --allow-delete Secret/login")
        assert client.delete("shop").reason == "MayBeInUse"
        assert kept(client.delete("shop", allow_delete=["Secret/login"])).keys() == {"db"}
