"""Silences, owners and baselines, on dumps."""

import json
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import pytest

from healthkit import Client, InputError, Silence
from healthkit.cli.baseline import read_baseline
from healthkit.cli.root import run
from healthkit.live.scan.monitor import changes_between
from healthkit.model.times import format_time, utc_now
from tests import schemas
from tests.documents import ROOT
from tests.unit.live.test_scan_rules import app, widget

NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": {"team": "retail"}}}
BY_TEAM = {"owner": {"label": "team"}}


def of(team, objects):
    objects[0]["metadata"]["labels"] = {"team": team}
    return objects


def broken(name, tag="1.0"):
    """Those with one tag are one problem."""
    return app(name, "ErrImagePull", tag=tag)


@pytest.fixture
def scan(tmp_path, capsys):
    """Gives the exit code, and the JSON. With `text`, what it printed."""

    def scan(objects, *flags, text=False, **settings):
        (tmp_path / "dump.json").write_text(json.dumps(objects))
        (tmp_path / "settings.json").write_text(json.dumps({"version": 1, **settings}))
        arguments = ["scan", "-f", tmp_path / "dump.json", "--config", tmp_path / "settings.json", *flags]
        code = run([*map(str, arguments), *(() if text else ("-o", "json"))])
        out, error = capsys.readouterr()
        if text or code == 2:
            return code, out + error
        schemas.assert_valid("scan", json.loads(out))
        return code, json.loads(out)

    return scan


@pytest.fixture
def baseline(scan, tmp_path):
    def save(objects, edit=lambda document: None, encoding="utf-8", **settings):
        edit(document := scan(objects, **settings)[1])
        (tmp_path / "earlier.json").write_text(json.dumps(document, indent=2), encoding, newline="\r\n")
        return "--baseline", tmp_path / "earlier.json"

    return save


def test_a_silenced_problem_is_set_apart_counted_and_does_not_fail(scan):
    silences = [{"object": "shop/Deployment/web", "reason": "ImagePullFailed", "until": "2999-01-06", "why": "OPS-1"}]
    code, found = scan(broken("web"), silences=silences)
    (silenced,) = found["silenced"]
    assert (code, found["problems"], silenced["silence"]) == (0, [], {"until": "2999-01-06T23:59:59Z", "why": "OPS-1"})
    assert scan(broken("web"), text=True, silences=silences)[1].endswith("no problems in 3 objects; 1 silenced\n")
    shown = scan(broken("web"), "--problem", silenced["id"], text=True, silences=silences)[1]
    assert "silenced: until 2999-01-06T23:59:59Z, OPS-1" in shown
    assert "<skipped" in scan(broken("web"), "-o", "junit", text=True, silences=silences)[1]


@pytest.mark.parametrize(
    ("silence", "is_silenced"),
    [
        ({"object": "shop/deploy/w*"}, True),
        ({"object": "shop/Pod/web-*"}, True),
        ({"object": "shop/*/*"}, True),
        ({"reason": "imagepullfailed"}, True),
        ({"object": "shop/Deployment/we"}, False),
        ({"object": "other/Deployment/web"}, False),
        ({"object": "shop/StatefulSet/web"}, False),
        ({"object": "shop/Deployment/web", "reason": "CrashLoop"}, False),
        ({"object": "shop/Deployment/web", "cluster": "staging"}, False),
        ({"object": "shop/Deployment/web", "until": "2020-01-01"}, False),
    ],
)
def test_what_a_silence_matches(scan, silence, is_silenced):
    assert scan(broken("web"), silences=[silence])[0] == (0 if is_silenced else 1)


@pytest.mark.parametrize(
    ("kind", "meant"),
    [("Deploymnet", "Deployment"), ("deploymets", "Deployments"), ("Deployment.aps", "Deployment.apps")],
)
def test_a_silence_with_a_mistyped_kind_is_named(scan, kind, meant):
    code, said = scan(broken("web"), text=True, silences=[{"object": f"shop/{kind}/web"}])
    assert code == 1 and f'shop/{kind}/web has no effect: found no kind "{kind}"; did you mean {meant}?' in said


def test_a_valid_silence_that_matches_nothing_is_not_named(scan):
    kinds = ("deploy", "Deployment.apps", "*", "StatefulSet", "hpa", "DeploymentConfig", "Widget", "Pool")
    silences = [{"object": f"shop/{kind}/web"} for kind in kinds] + [{"reason": "CrashLoop"}]
    assert scan(app("web", "ready"), text=True, silences=silences) == scan(app("web", "ready"), text=True)


def test_in_a_dump_the_time_of_the_dump_ends_a_silence(scan):
    silences = [{"reason": "ImagePullFailed", "until": format_time(end := utc_now() + timedelta(days=1))}]
    codes = [
        scan(broken("web"), "--now", format_time(end + timedelta(seconds=n)), silences=silences)[0] for n in (0, 1)
    ]
    assert codes == [0, 1]


def test_a_shared_problem_needs_a_silence_for_each_workload_and_returns_with_the_first(scan):
    objects = broken("web") + broken("api")
    web, api = {"object": "shop/Deployment/web"}, {"object": "shop/Deployment/api", "until": "2999-01-01"}
    for one in (web, api, {"object": "shop/Pod/web-1-0"}, {"object": "shop/Pod/api-1-0"}):
        code, found = scan(objects, silences=[one])
        assert (code, [len(each["affected"]) for each in found["problems"]]) == (1, [2])
    assert scan(objects, silences=[web, api])[1]["silenced"][0]["silence"]["until"] == "2999-01-01T23:59:59Z"


def test_a_watch_tells_when_a_problem_comes_under_a_silence_and_nothing_more_of_it():
    (problem,) = Client.snapshot(broken("web")).scan()
    shown, hidden = {problem.id: problem}, {problem.id: replace(problem, silence=Silence(reason=problem.reason))}
    steps = pairwise([{}, hidden, shown, hidden, {}])
    assert [[each.event for each in changes_between(*step)] for step in steps] == [[], ["opened"], ["silenced"], []]


def test_a_silence_does_not_reach_a_verdict_or_a_gate(scan, tmp_path):
    assert scan([widget("one", False)], silences=[{"object": "shop/*/*"}])[0] == 0
    assert run(["check", "-f", str(tmp_path / "dump.json"), "--config", str(tmp_path / "settings.json")]) != 0


def test_owners_come_from_the_object_or_else_its_namespace(scan):
    objects = [NAMESPACE, *of("pay", broken("web")), *broken("api"), *of("ads", broken("ad", "2"))]
    objects += of("calm", app("fine", "ready"))
    assert [each["owners"] for each in scan(objects, **BY_TEAM)[1]["problems"]] == [["pay", "retail"], ["ads"]]
    assert "owners: pay, retail" in scan(objects, text=True, **BY_TEAM)[1]
    code, found = scan(objects, "--owner", "pay", **BY_TEAM)
    assert (code, found["scanned"], [each["owners"] for each in found["problems"]]) == (1, 3, [["pay", "retail"]])
    assert len(scan(objects, "--owner", "pay", "--owner", "ads", **BY_TEAM)[1]["problems"]) == 2
    assert scan(objects, "--owner", "calm", **BY_TEAM)[0] == 0


def test_an_owner_that_matches_nothing_is_an_error(scan):
    objects = [NAMESPACE, *of("payments", broken("web"))]
    code, said = scan(objects, "--owner", "retail,paymnets", **BY_TEAM)
    assert code == 2 and "did you mean payments?" in said
    assert scan(objects, "--owner", "payments")[0] == scan(objects, "--owner", "", **BY_TEAM)[0] == 2


def test_a_problem_whose_owner_cannot_be_told_is_not_filtered_out(scan):
    code, found = scan([*of("pay", app("fine", "ready")), *broken("web")], "--owner", "pay", **BY_TEAM)
    assert (code, [each["type"] for each in found["skipped"]]) == (1, ["namespaces"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_what_is_new_or_worse_fails(scan, baseline, encoding):
    flags = baseline(before := broken("web") + broken("old", "2"), encoding=encoding)
    assert scan(before, *flags)[0] == scan(broken("web"), *flags)[0] == 0
    code, found = scan(broken("web") + broken("api") + broken("ad", "3"), *flags)
    shared, new = (each["id"] for each in found["problems"])
    assert (code, found["baseline"]["new"], found["baseline"]["worse"]) == (1, [new], [shared])
    assert len(found["baseline"]["resolved"]) == 1
    text = scan(before + broken("ad", "3"), *flags, text=True)[1]
    assert text.startswith("New since the baseline:\nCRITICAL  Deployment/ad in shop")
    assert text.endswith("; 1 new, 0 worse and 0 resolved since the baseline\n")


def test_a_warning_that_becomes_critical_is_worse(scan, baseline):
    partly = app("web", "ready", "ErrImagePull")
    assert len(scan(broken("web"), *baseline(partly))[1]["baseline"]["worse"]) == 1
    assert (
        scan(partly, *baseline(broken("web")))[0]
        == scan(partly, *baseline(app("web", "ready")), "--fail-on=critical")[0]
        == 0
    )


def test_a_silence_resolves_nothing_and_its_end_is_news(scan, baseline):
    silences = [{"reason": "ImagePullFailed"}]
    assert not any(scan(broken("web"), *baseline(broken("web")), silences=silences)[1]["baseline"].values())
    assert scan(broken("web"), *baseline(broken("web"), silences=silences))[0] == 1


def test_the_json_of_an_earlier_release_is_matched_by_reason_and_object(scan, baseline):
    def as_released(document):
        del document["tooNew"], document["silenced"]
        document["problems"][0]["id"] = "another"

    flags = baseline(broken("web"), as_released)
    assert not any(scan(broken("web"), *flags)[1]["baseline"].values())
    assert scan(broken("api"), *flags)[0] == 1


def test_what_could_not_be_read_is_not_resolved(scan, baseline):
    flags = baseline([widget("one", False)])
    compared = scan(broken("web"), *flags, **BY_TEAM)[1]["baseline"]
    assert (compared["resolved"], len(compared["notRead"])) == ([], 1)
    elsewhere = widget("one", True)
    elsewhere["metadata"]["namespace"] = "other"
    assert scan([elsewhere], *flags)[1]["baseline"] == compared | {"new": []}


@pytest.mark.parametrize("narrower", [("-l", "team=a"), ("--owner", "a")])
def test_what_the_selection_leaves_out_is_not_resolved(scan, baseline, narrower):
    others = [*of("b", broken("api", "2")), NAMESPACE]
    flags = baseline(of("a", broken("web") + broken("gone", "3")) + others, **BY_TEAM)
    compared = scan(of("a", app("web", "ready")) + others, *flags, *narrower, **BY_TEAM)[1]["baseline"]
    assert (len(compared["resolved"]), len(compared["notRead"])) == (2, 1)


@pytest.mark.parametrize("flags", [(), ("-A",)])
def test_a_shared_problem_is_resolved_only_if_each_of_its_namespaces_was_scanned(scan, baseline, flags):
    elsewhere = broken("api")
    for each in elsewhere:
        each["metadata"]["namespace"] = "other"
    compared = scan(app("web", "ready"), *baseline(broken("web") + elsewhere), *flags)[1]["baseline"]
    assert (compared["resolved"], len(compared["notRead"])) == ([], 1)


def test_what_is_too_new_to_judge_is_not_resolved(scan, baseline):
    found = scan(app("web", "ContainerCreating", age=5, rolled_out=False), *baseline(broken("web")))[1]
    assert (found["tooNew"], found["baseline"]["resolved"], len(found["baseline"]["notRead"])) == (1, [], 1)


@pytest.mark.parametrize(
    "text",
    [
        *("", "no problems", "[]", "{}", "[" * 100_000, '{"event": "opened"}\n{"event": "opened"}'),
        '{"version": 1, "status": "Healthy", "resources": []}',
        '{"version": 2, "scanned": 1, "skipped": [], "problems": []}',
        '{"version": 1, "scanned": 1, "skipped": [], "problems": [{"id": "a"}]}',
    ],
    ids=lambda text: text[:20],
)
def test_a_baseline_that_is_no_scan_is_refused(scan, tmp_path, text):
    (file := tmp_path / "earlier.json").write_text(text)
    code, said = scan(app("web", "ready"), "--baseline", file)
    assert code == 2 and str(file) in said and "unexpected" not in said


def test_a_snapshot_is_refused_as_a_baseline_with_what_to_give_instead():
    with pytest.raises(InputError, match="scan -o json"):
        read_baseline(str(ROOT / "tests" / "stored" / "snapshot-v1.tar.gz"))
