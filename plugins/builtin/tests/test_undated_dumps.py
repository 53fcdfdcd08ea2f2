"""Copying a dump moves its file's time. Only the dump's own timestamps can show that a fault is over."""

import json
import os
from datetime import timedelta

import pytest

from healthkit import Client, Evaluator, Status
from healthkit.manifests.dumps import dump
from healthkit.sync import Outcome, gate
from tests.unit.diagnosis.incidents import (
    CRASHING,
    DAY,
    READY,
    UNREADY,
    app,
    edited,
    made,
    policy,
    rolled_out,
    service,
    since,
)
from tests.unit.diagnosis.scenes import NOW, ago, event, outline

USES_DB = {"DB_ADDR": "db:5432"}
LATER = NOW + timedelta(days=2)


@pytest.fixture
def copied(tmp_path, monkeypatch):
    """Gives a client for objects that were dumped at NOW, and copied two days later."""
    monkeypatch.setattr(dump, "utc_now", lambda: LATER + timedelta(seconds=1))

    def client(*objects, at=LATER):
        (file := tmp_path / "dump.json").write_text(json.dumps(objects))
        os.utime(file, (0, at.timestamp()))
        return Client.snapshot(file, evaluator=Evaluator(clock=lambda: LATER))

    return client


def between_crashes(reason="Error", state=READY, env=None):
    objects = app("web", state, seconds=5, env=env)
    last = {"exitCode": 1, "reason": reason, "startedAt": ago(65), "finishedAt": ago(45)}
    objects[-1]["status"]["containerStatuses"][0] |= {"restartCount": 4, "lastState": {"terminated": last}}
    return objects


def scaled_to_zero():
    db = app("db")
    db[0]["metadata"]["generation"] = db[0]["status"]["observedGeneration"] = 2
    edited(db[0], "spec", "replicas")
    return [*db, *app("api", READY, env=USES_DB)]


def deleted_with_its_service():
    stopped = event(made("v1", "Pod", "db-0"), "Killing", "Stopping container db", age=60, type="Normal")
    return [*app("api", READY, env=USES_DB), stopped]


def blocked():
    return [*app("api", READY, env=USES_DB), *app("db", READY), policy("deny", "db", "Ingress", age=600)]


def evicted_young():
    *owners, first, second = app("web", UNREADY, UNREADY, age=2, seconds=2)
    first["metadata"]["creationTimestamp"], first["status"] = ago(30), {"phase": "Failed", "reason": "Evicted"}
    return [*owners, first, second]


def evicted_and_deleted():
    objects = app("db", UNREADY, kind="StatefulSet", age=2, seconds=2)
    return [*objects, event(objects[-1], "Evicted", "The node was low on resource: memory.", age=10)]


def behind_a_database_that_is_back():
    return [*app("db", READY, seconds=20), *app("api", CRASHING, env=USES_DB), *app("web", CRASHING, env=USES_DB)]


def sign_of_life(moment):
    return made("coordination.k8s.io/v1", "Lease", "leader", spec={"renewTime": moment.isoformat()})


def ranked(client):
    return [(problem.reason, problem.severity, problem.root.certain) for problem in client.scan()]


def reasons(client):
    return [problem.reason for problem in client.scan()]


@pytest.mark.parametrize(
    ("objects", "reason"),
    [
        (between_crashes(), "CrashLoop"),
        (between_crashes("OOMKilled"), "OOMKilled"),
        (scaled_to_zero(), "ScaledToZero"),
        (deleted_with_its_service(), "AddressNotFound"),
        (blocked(), "TrafficBlocked"),
        (behind_a_database_that_is_back(), "DependencyRecovered"),
    ],
)
def test_only_a_timestamp_in_the_dump_shows_that_it_was_long_ago(copied, objects, reason):
    assert reasons(copied(*objects)) == reasons(Client.snapshot(objects, now=NOW)) == [reason]
    assert reason not in reasons(copied(*objects, sign_of_life(NOW + timedelta(days=1))))


@pytest.mark.parametrize(
    "witness",
    [
        edited(made("v1", "ConfigMap", "conf"), "data", seconds=-3600),
        event(made("v1", "Pod", "other"), "Pulled", "pulled", age=-3600, type="Normal"),
        made("example.com/v1", "Widget", "other", status={"conditions": [since("Ready", True, -3600)]}),
        app("other", READY, seconds=-3600)[-1] | {"metadata": made("v1", "Pod", "other")["metadata"]},
    ],
)
def test_an_old_restart_stays_quiet(copied, witness):
    assert reasons(copied(*between_crashes(), witness)) == []


@pytest.mark.parametrize(("objects", "target"), [(evicted_young(), "deploy/web"), (evicted_and_deleted(), "sts/db")])
def test_an_eviction_stays_a_cause_until_the_dump_shows_that_it_is_old(copied, objects, target):
    def is_blamed(*others):
        return any("PodStopped" in each for each in outline(copied(*objects, *others).check(target)[0].causes))

    assert (is_blamed(), is_blamed(sign_of_life(LATER))) == (True, False)


def test_a_recent_change_is_named_for_a_problem_that_nothing_dates(copied):
    before = app("web")
    before[1]["spec"]["template"]["metadata"]["labels"]["tier"] = "front"
    objects = [*rolled_out(before, app("web", READY)), service("front", selector={"tier": "front"})]
    (real,), (problem,) = Client.snapshot(objects, now=NOW).scan(), copied(*objects).scan()
    assert problem.changes == real.changes != ()


def test_a_timestamp_from_the_future_shows_nothing(copied):
    assert reasons(copied(*between_crashes(), sign_of_life(LATER + timedelta(days=1)))) == ["CrashLoop"]


def test_a_crash_loop_that_may_be_over_is_only_a_guess_and_says_why(copied):
    (doubtful,), (plain,) = copied(*between_crashes()).scan(), copied(*app("web", CRASHING)).scan()
    assert ("--now" in doubtful.hint, "--now" in plain.hint) == (True, False)
    assert (doubtful.severity, doubtful.root.certain) == ("warning", False)
    assert (plain.severity, plain.root.certain) == ("critical", True)


def test_what_is_stuck_still_counts_to_the_files_time(copied):
    starting = app("web", UNREADY, age=2, seconds=2)
    starting[0]["metadata"]["creationTimestamp"] = ago(2)
    assert (reasons(Client.snapshot(starting, now=NOW)), reasons(copied(*starting))) == ([], ["NotReady"])


def test_explain_guesses_at_the_crash_loop_and_the_gate_does_not_act_on_that(copied):
    reports = copied(*between_crashes()).check("deploy/web")
    assert outline(reports[0].causes) == ["Pod/web-0 CrashLoop?"]
    assert gate(reports).outcome is Outcome.PASS


def test_the_gate_passes_an_app_whose_start_is_the_last_news(copied):
    assert gate(copied(*app("web", READY, seconds=5)).check()).outcome is Outcome.PASS


@pytest.mark.parametrize(
    "objects",
    [
        [*app("db", READY, seconds=20), *between_crashes(env=USES_DB)],
        [*app("db"), *between_crashes(env=USES_DB)],
        between_crashes("RestartingAllContainers"),
    ],
)
def test_nothing_makes_more_of_restarts_that_may_be_over(copied, objects):
    assert ranked(copied(*objects)) == [("CrashLoop", "warning", False)]


def test_a_pod_whose_restarts_may_be_over_counts_as_serving(copied):
    objects = app("web", UNREADY, READY, seconds=5)
    objects[-1]["status"] = between_crashes()[-1]["status"]
    assert ranked(copied(*objects)) == [("NotReady", "warning", True)]
    assert {each.severity for each in Client.snapshot(objects, now=NOW).scan()} == {"critical"}


def test_restarts_that_may_be_over_do_not_explain_the_crashes_of_another_app(copied):
    api = app("api", CRASHING, env={"WEB_ADDR": "web:5432"}, ended={"startedAt": ago(3), "finishedAt": ago(2)})
    client = copied(*between_crashes(), *api)
    assert ranked(client) == [("CrashLoop", "critical", True), ("CrashLoop", "warning", False)]


@pytest.mark.parametrize(
    ("objects", "target", "guess"),
    [
        (between_crashes(state=UNREADY), "deploy/web", "Pod/web-0 CrashLoop?"),
        (evicted_young(), "deploy/web", "Pod/web-0 PodStopped?"),
        (evicted_and_deleted(), "sts/db", "Pod/db-0 PodStopped?"),
    ],
)
def test_an_app_that_is_down_is_critical_and_its_past_is_a_guess(copied, objects, target, guess):
    assert ranked(copied(*objects)) == [("NotReady", "critical", True)]
    assert guess in outline(copied(*objects).check(target)[0].causes)


@pytest.mark.parametrize("brief", [True, False])
def test_an_old_edit_does_not_make_another_tag_of_its_image_a_change(copied, brief):
    pod = app("web", READY, seconds=DAY)[-1]
    pod["status"]["containerStatuses"][0]["image"] = "example.com/web:latest"
    fields = {"f:spec": {"f:containers": {'k:{"name":"app"}': {"f:image": {}}}}}
    pod["metadata"]["managedFields"] = [{"time": ago(5), "fieldsV1": fields}]
    assert copied(pod, at=NOW).check(brief=brief)[0].verdict.reason == "ImageChanged"
    assert copied(pod).check(brief=brief)[0].verdict.status is Status.HEALTHY


@pytest.mark.parametrize("brief", [True, False])
def test_a_check_that_reads_the_time_is_given_the_files(copied, brief):
    status = {"notAfter": ago(-DAY), "conditions": [since("Ready", True, 5)]}
    certificate = made("cert-manager.io/v1", "Certificate", "web", status=status)
    assert copied(certificate, at=NOW).check(brief=brief)[0].verdict.status is Status.HEALTHY
    assert copied(certificate).check(brief=brief)[0].verdict.reason == "Expired"
