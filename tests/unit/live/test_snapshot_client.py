from datetime import UTC, datetime

import pytest

from healthkit import Client, Evaluator, HealthkitError
from healthkit.sync import Policy, gate
from tests.documents import ROOT
from tests.manifests import manifest
from tests.unit.live.fake_cluster import TYPES, add_deployment


@pytest.fixture
def objects(cluster):
    add_deployment(cluster, "web", "ImagePullBackOff")
    add_deployment(cluster, "api", "ready")
    add_deployment(cluster, "web", "ready", namespace="blog")
    return [item for type in TYPES for page in cluster.pages(type) for item in page.items]


def named(reports):
    return [f"{report.object.namespace}/{report.object}" for report in reports]


def test_a_snapshot_explains_with_causes_that_the_gate_acts_on(objects):
    report = Client.snapshot(objects, namespace="shop").explain("deploy/web")
    assert (report.verdict.status, report.causes[0].reason) == ("Progressing", "ImagePullFailed")
    assert gate([report], policy=Policy(grace=0)).reason == "ImagePullFailed"


def test_a_snapshot_is_selected_from_as_a_cluster_is(objects):
    client = Client.snapshot(iter(objects), namespace="shop")
    assert named(client.check("deploy", "po/api")) == ["shop/Deployment/web", "shop/Deployment/api", "shop/Pod/api"]
    assert named(client.check("deploy", selector="app=web", all_namespaces=True)) == [
        "shop/Deployment/web",
        "blog/Deployment/web",
    ]
    assert len(client.check()) == len(client.check(brief=True)) == len(objects)


def test_a_snapshot_takes_paths():
    assert Client.snapshot(ROOT / "examples" / "dump.yaml").check().status == "Degraded"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda client: client.wait("deploy/web"), "needs a cluster"),
        (lambda client: client.status("shop"), "needs a cluster"),
        (lambda client: client.explain("deploy"), "names no object"),
        (lambda client: client.explain("deploy/web"), "could be"),
        (lambda client: client.check("deploy/"), "is not TYPE or TYPE/NAME"),
        (lambda client: client.check("sts"), "no object in the snapshot matches sts"),
        (lambda client: client.check("deploy/web", selector="a=b"), "not with names"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(objects, call, words):
    with pytest.raises(HealthkitError, match=words):
        call(Client.snapshot(objects))


def test_an_evaluator_is_never_silently_preferred_to_customizations():
    with pytest.raises(TypeError, match="not both"):
        Client(evaluator=Evaluator(), customizations=["checks"])


def test_a_checks_clock_stands_at_the_time_of_the_snapshot(tmp_path):
    (folder := tmp_path / "acme.example.com" / "Widget").mkdir(parents=True)
    (folder / "health.lua").write_text(
        'return { status = require("healthkit").age(obj.status.since) > 600 and "Degraded" or "Healthy" }'
    )
    widget = manifest("acme.example.com/v1", "Widget", "one", status={"since": "2020-01-05T10:00:00Z"})
    client = Client.snapshot(widget, evaluator=Evaluator(tmp_path), now=datetime(2020, 1, 5, 10, 1, tzinfo=UTC))
    assert [client.check(brief=True).status, client.check().status, client.scan()] == ["Healthy", "Healthy", []]
