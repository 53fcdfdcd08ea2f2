import contextlib
import threading
import time

import pytest

from healthkit import Diagnosis, Evaluator, ObjectRef
from healthkit.cluster import ApiError, ClusterError
from healthkit.gate.observation import Target
from healthkit.live.cache import Cache
from healthkit.live.judge import Judge
from healthkit.live.looks import Looks
from healthkit.live.reader import Query
from healthkit.live.tracker import jobs
from healthkit.model.cause import walk_causes
from tests.cluster.harness.kube import until
from tests.manifests import config_map, job, secret
from tests.unit.checks.support import install_plugin
from tests.unit.diagnosis.scenes import install
from tests.unit.live.fake_cluster import TYPES, add_deployment, widget

FORBIDDEN = ApiError(403, "Forbidden", "forbidden")


@pytest.fixture
def looks(cluster, judge, clock):
    with contextlib.closing(Looks(cluster, judge, clock)) as made:
        yield made


@pytest.fixture
def look(looks, cluster):
    return lambda targets: looks.observe(cluster, targets, 1.0)


def target_of(resource, **more):
    return Target(ObjectRef.of(resource), **more)


def reasons(seen):
    return [cause.reason for cause in walk_causes(seen.causes)]


def await_causes(look, targets, reason):
    return until(lambda: all(reasons(seen) == [reason] for seen in look(targets)))


@pytest.mark.parametrize("namespaces", [1, 50])
def test_a_hundred_stuck_deployments_share_a_few_watches_and_are_not_read_again(cluster, look, clock, namespaces):
    stuck = [add_deployment(cluster, f"web-{n}", "ImagePullBackOff", f"team-{n % namespaces}") for n in range(100)]
    targets = list(map(target_of, stuck))
    await_causes(look, targets, "ImagePullFailed")
    for _ in range(3):
        look(targets)
    assert len(cluster.sent("get", "list")) < 60
    assert until(lambda: look(targets) and sum(not selector for *_, selector in cluster.sent("watch")) == 4)

    reads, later = len(cluster.sent("get", "list")), clock.now() + 20
    while clock.now() < later:
        look(targets)
    add_deployment(cluster, "web-0", "ErrImageNeverPull", "team-0")
    assert until(
        lambda: (
            look(targets)[0].pods[0]["status"]["containerStatuses"][0]["state"]["waiting"]["reason"]
            == "ErrImageNeverPull"
        )
    )
    assert len(cluster.sent("get", "list")) == reads


def test_a_look_that_adds_a_target_has_the_news_of_the_others(cluster, look):
    first = target_of(cluster.put(widget(ready=True)))
    until(lambda: look([first]) and cluster.sent("watch"))
    cluster.put(widget(ready=False))
    until(lambda: look([first, target_of(config_map("absent"))])[0].verdict.status != "Healthy")


def test_what_has_come_and_gone_since_our_write_is_not_replayed(cluster, look):
    applied = cluster.put(widget(ready=False))
    targets = [target_of(applied, applied=applied)]
    look(targets)
    cluster.put(widget(ready=True))
    latest = cluster.put(widget(ready=False))
    assert look(targets)[0].resource == latest


def test_our_write_does_not_bring_back_what_a_list_has_found_gone(cluster, look):
    applied = [cluster.put(widget(f"one-{number}", ready=False)) for number in range(10)]
    targets = [target_of(each, applied=each) for each in applied]
    cluster.remove(applied[0])
    until(lambda: look(targets)[0].verdict.status == "Missing")


def test_a_cause_follows_a_change_of_what_its_diagnosis_read(cluster, look):
    targets = [target_of(add_deployment(cluster, "web", "ImagePullBackOff"))]
    await_causes(look, targets, "ImagePullFailed")
    pod = cluster.get(TYPES[0], "shop", "web")
    pod = {
        **pod,
        "status": {
            **pod["status"],
            "containerStatuses": [{"name": "main", "state": {"waiting": {"reason": "CreateContainerConfigError"}}}],
        },
    }
    cluster.put(pod)
    assert await_causes(look, targets, "ContainerConfigError")


def test_a_few_targets_among_many_strangers_are_read_narrowly(cluster, look):
    for number in range(2000):
        cluster.put({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"stranger-{number}"}})
    targets = [target_of(add_deployment(cluster, f"web-{number}", "ImagePullBackOff")) for number in range(10)]
    await_causes(look, targets, "ImagePullFailed")
    until(lambda: look(targets) and sum(plural == "pods" for _, plural, *_ in cluster.sent("watch")) == 10)
    assert ("watch", "pods", "shop", "") not in cluster.requests
    assert cluster.requests.count(("list", "pods", "shop", "")) < 4


def test_crash_loops_share_one_budget_for_reading_their_logs_again(cluster, look, clock):
    def crash_all(restarts):
        return [add_deployment(cluster, f"web-{n}", "CrashLoopBackOff", restarts=restarts) for n in range(20)]

    targets = list(map(target_of, crash_all(1)))
    await_causes(look, targets, "CrashLoop")
    assert len(cluster.sent("log")) == 20
    began = clock.now()
    crash_all(2)
    until(lambda: look(targets) and len(cluster.sent("log")) > 22)
    assert len(cluster.sent("log")) - 20 <= 1 + (clock.now() - began)
    assert all("out of cheese" in seen.causes[0].log for seen in look(targets))


def test_what_we_have_just_written_and_has_no_state_is_neither_read_nor_watched(cluster, look):
    applied = cluster.put(config_map("settings"))
    targets = [target_of(applied, manifest=applied, applied=applied, uid="ConfigMap-settings")]
    assert [look(targets)[0].verdict.status for _ in range(3)] == ["Healthy"] * 3
    assert cluster.requests == []


def test_a_direct_read_finds_that_an_unwatched_object_has_gone(cluster, look, looks):
    applied = cluster.put(secret("login"))
    targets = [target_of(applied, manifest=applied, applied=applied, uid="Secret-login")]
    look(targets)
    cluster.remove(applied)
    assert looks.read(cluster, targets)[0].verdict.reason == look(targets)[0].verdict.reason == "Deleted"


def test_a_direct_read_sees_past_a_silent_watch_for_the_pods_too(cluster, look, looks, clock):
    targets = [target_of(add_deployment(cluster, "web", "ready"))]
    until(lambda: look(targets) and len(cluster.sent("watch")) == 3)
    cluster.silent.set()
    add_deployment(cluster, "web", "CrashLoopBackOff", restarts=1)
    assert look(targets)[0].verdict.status == "Healthy"
    (seen,) = looks.read(cluster, targets)
    assert (seen.verdict.status, reasons(seen)) == ("Progressing", ["CrashLoop"])


@pytest.mark.parametrize(("quiet_for", "watches"), [(0, 1), (1, 2)])
def test_a_watch_that_a_read_overtakes_is_renewed_unless_it_has_just_spoken(cluster, clock, quiet_for, watches):
    cache, query = Cache(cluster, clock), Query(TYPES[-1], "shop", cluster.put(widget())["metadata"]["name"])
    informer = cache.watch(cluster, query)
    spoken = cluster.put(widget(ready=True))
    until(lambda: informer.get(query).resource == spoken)
    cluster.silent.set()
    clock.moment += quiet_for
    cluster.put(widget())
    informer.ensure_read(cluster, query, since=clock.now())
    cluster.silent.clear()
    later = cluster.put(widget(ready=True))
    until(lambda: informer.get(query).resource == later and len(cluster.sent("watch")) >= watches)
    cache.close()
    assert len(cluster.sent("watch")) == watches


def test_workloads_that_are_expected_share_one_watch_from_the_first_on(cluster, look, looks):
    targets = [target_of(add_deployment(cluster, f"web-{n}", "ready")) for n in range(10)]
    looks.expect(target.ref for target in targets)
    for target in targets[:3]:
        until(lambda target=target: look([target]) and look([target]) and cluster.sent("watch"))
    assert [each[2:] for each in cluster.sent("watch") if each[1] == "deployments"] == [("shop", "")]


def test_expected_workloads_need_no_right_to_list_them(cluster, look, looks):
    targets = [target_of(add_deployment(cluster, f"web-{n}", "ready")) for n in range(10)]
    cluster.errors["list", "deployments"] = FORBIDDEN
    looks.expect(target.ref for target in targets)
    assert [look([target])[0].verdict.status for target in targets] == ["Healthy"] * 10
    assert len([each for each in cluster.sent("list") if each[1:] == ("deployments", "shop", "")]) == 1


def test_a_failed_read_is_unknown_and_keeps_the_last_state(cluster, look, looks):
    targets = [target_of(cluster.put(widget(ready=True)))]
    look(targets)
    cluster.errors["get", "widgets"] = ClusterError("no answer", transient=True)
    verdict = looks.read(cluster, targets)[0].verdict
    assert (verdict.status, verdict.reason) == ("Unknown", "ReadFailed")
    assert "no answer; it was Healthy before" in verdict.message
    cluster.errors.clear()
    assert until(lambda: look(targets)[0].verdict.status == "Healthy")


def test_a_job_keeps_its_result_when_it_is_deleted_at_once(cluster, look):
    running = cluster.put(job("migrate"))
    targets = [target_of(running)]
    until(lambda: look(targets) and cluster.sent("watch"))
    cluster.remove(running | {"status": {"conditions": [{"type": "Complete", "status": "True"}]}})
    assert until(lambda: look(targets)[0].verdict.status == "Healthy")


def test_a_kind_that_is_installed_later_is_noticed(cluster, look):
    installed = cluster.served.pop()
    targets = [Target(ObjectRef("example.com/v1", "Widget", "shop", "one"))]
    assert look(targets)[0].verdict.status == "Missing"
    cluster.served.append(installed)
    cluster.put(widget(ready=True))
    assert until(lambda: look(targets)[0].verdict.status == "Healthy")


def test_pods_that_cannot_be_read_are_told_from_pods_that_are_not_there(cluster, look):
    cluster.errors["list", "pods"] = FORBIDDEN
    assert look([target_of(add_deployment(cluster, "web", "ready"))])[0].pods is None
    cluster.errors.clear()
    lonely = add_deployment(cluster, "api", "ready")
    cluster.remove(cluster.get(TYPES[0], "shop", "api"))
    assert look([target_of(lonely)])[0].pods == ()


def test_a_workload_whose_pods_run_in_another_cluster_is_not_held_for_them(cluster, look):
    copied = add_deployment(cluster, "web", "ready")
    cluster.remove(cluster.get(TYPES[5], "shop", "web"))
    assert look([target_of(copied)])[0].pods is None


def test_a_silent_watch_of_replica_sets_does_not_make_a_workload_seem_to_run_elsewhere(cluster, look):
    deployment = add_deployment(cluster, "web", "ready")
    replica_set = cluster.get(TYPES[5], "shop", "web")
    cluster.remove(replica_set)
    cluster.errors["watch", "replicasets"] = FORBIDDEN
    targets = [target_of(cluster.put(deployment | {"status": {}}))]
    until(lambda: look(targets) and ("watch", "replicasets", "shop", "app=web") in cluster.requests)
    cluster.put(replica_set)
    cluster.put(deployment)
    seen = until(lambda: (seen := look(targets)[0]).verdict.status == "Healthy" and seen)
    assert len(seen.pods) == 1


def test_a_crd_that_cannot_be_read_for_now_holds_a_guess_and_a_forbidden_one_does_not(cluster, look):
    cluster.errors["get", "customresourcedefinitions"] = ClusterError("no answer", transient=True)
    targets = [target_of(cluster.put(widget()))]
    assert look(targets)[0].verdict.reason == "ReadFailed"
    cluster.errors["get", "customresourcedefinitions"] = FORBIDDEN
    assert until(lambda: look(targets)[0].verdict.reason == "NoStatus")


def test_a_check_of_config_maps_gets_the_body_which_is_never_listed(cluster, clock):
    script = 'return {status = obj.data.key == "value" and "Healthy" or "Degraded"}'
    evaluator = Evaluator([config_map("argocd-cm", {"resource.customizations.health.ConfigMap": script})])
    targets = [target_of(cluster.put(config_map(f"settings-{number}"))) for number in range(10)]
    with contextlib.closing(Looks(cluster, Judge(evaluator, lambda: cluster, clock), clock)) as looks:
        assert {seen.verdict.status for seen in looks.observe(cluster, targets, 0)} == {"Healthy"}
        cluster.put(config_map("settings-0", {"key": "other"}))
        assert until(lambda: looks.observe(cluster, targets, 1)[0].verdict.status == "Degraded")


def test_checks_that_loop_get_no_time_after_the_deadline(cluster, clock):
    script = "local name = obj.metadata.name while true do end"
    evaluator = Evaluator([config_map("argocd-cm", {"resource.customizations.health.example.com_Widget": script})])
    targets = [target_of(cluster.put(widget(f"runaway-{number}"))) for number in range(25)]
    with contextlib.closing(Looks(cluster, Judge(evaluator, lambda: cluster, clock), clock)) as looks:
        seen = looks.observe(cluster.within(time.monotonic()), targets, 0)
    assert {each.verdict.status for each in seen} == {"Unknown"}
    assert sum("stopped at the deadline" in each.verdict.message for each in seen) >= 23


@pytest.mark.parametrize("plural", ["pods", "replicasets"])
@pytest.mark.parametrize("error", [ApiError(500, "InternalError", "etcd"), ClusterError("no answer", transient=True)])
def test_a_healthy_workload_waits_while_a_read_of_its_pods_fails(cluster, look, plural, error):
    cluster.errors["list", plural] = error
    targets = [target_of(add_deployment(cluster, "web", "ready"))]
    verdict = look(targets)[0].verdict
    assert verdict.reason == "ReadFailed" and f"its {plural}" in verdict.message and str(error) in verdict.message
    cluster.errors.clear()
    assert until(lambda: (seen := look(targets)[0]).verdict.status == "Healthy" and seen.pods)


def test_news_of_a_workload_does_not_replace_a_read_of_pods_that_have_no_probe(cluster, look, looks, monkeypatch):
    changes = type(cluster).changes

    def silent_on_pods(*arguments, **options):
        return (event for event in changes(*arguments, **options) if event[1]["kind"] != "Pod")

    monkeypatch.setattr(type(cluster), "changes", silent_on_pods)
    deployment = add_deployment(cluster, "web", "ready")
    pod = cluster.put(cluster.get(TYPES[0], "shop", "web") | {"spec": {"containers": [{"name": "main"}]}})
    targets = [target_of(deployment)]
    until(lambda: look(targets) and len(cluster.sent("watch")) == 3)
    (status,) = pod["status"]["containerStatuses"]
    cluster.put(pod | {"status": pod["status"] | {"containerStatuses": [status | {"restartCount": 3}]}})
    latest = cluster.put(deployment)
    until(lambda: look(targets)[0].resource == latest)
    (seen,) = looks.read(cluster, targets)
    assert seen.pods[0]["status"]["containerStatuses"][0]["restartCount"] == 3


def test_causes_that_came_between_two_looks_end_the_next_one_at_once(cluster, look, looks, clock, monkeypatch):
    between_looks, diagnose = threading.Event(), jobs.diagnose
    monkeypatch.setattr(jobs, "diagnose", lambda *given, **more: between_looks.wait() and diagnose(*given, **more))
    targets = [target_of(add_deployment(cluster, "web", "ImagePullBackOff"))]
    assert not any(looks.observe(cluster, targets, 0)[0].causes for _ in range(2))
    between_looks.set()
    until(lambda: looks._tracker._done)
    began = clock.now()
    assert look(targets)[0].causes and clock.now() - began < 0.1


def test_causes_are_still_sought_after_many_searches_have_raised(cluster, look, monkeypatch):
    calls, diagnose = [], jobs.diagnose

    def flaky(*arguments, **options):
        calls.append(1)
        if len(calls) <= 10:
            raise MemoryError
        return diagnose(*arguments, **options)

    monkeypatch.setattr(jobs, "diagnose", flaky)
    assert await_causes(look, [target_of(add_deployment(cluster, "web", "ImagePullBackOff"))], "ImagePullFailed")


def test_diagnoses_of_a_plugin_get_no_time_after_the_last_read(cluster, judge, looks, monkeypatch):
    diagnoses = [Diagnosis("example.com/Widget", lambda *_: time.sleep(10))]
    install(judge.evaluator, diagnoses)
    monkeypatch.setattr("healthkit.live.looks._SHORTEST_READ_SECONDS", 0.5)
    targets = [target_of(cluster.put(widget(f"slow-{number}", ready=False))) for number in range(20)]
    seen = looks.read(cluster.within(time.monotonic()), targets)
    messages = [cause.message for each in seen for cause in each.causes]
    assert not any("ran out of time" in message for message in messages)


def test_a_watch_that_raises_shows_as_a_failed_read_and_starts_again(cluster, look):
    cluster.errors["watch", "widgets"] = cluster.errors["list", "widgets"] = RuntimeError("a bug")
    targets = [target_of(cluster.put(widget(ready=False)))]
    assert until(lambda: "a bug" in look(targets)[0].verdict.message)
    cluster.errors.clear()
    cluster.put(widget(ready=True))
    assert until(lambda: look(targets)[0].verdict.status == "Healthy")


READS_ITS_CONFIG = """
def judge(resource, context):
    return Verdict("Healthy" if context.view.get(ObjectRef("v1", "ConfigMap", "shop", "settings")) else "Degraded")
@hookimpl
def healthkit_checks(): return [Check("example.com/Widget", judge)]
"""


def test_a_check_whose_read_fails_is_unknown_until_the_read_works(cluster, clock, monkeypatch, tmp_path):
    install_plugin(monkeypatch, tmp_path, "acme", READS_ITS_CONFIG)
    evaluator = Evaluator()
    cluster.put(config_map("settings"))
    cluster.errors["get", "configmaps"] = cluster.errors["list", "configmaps"] = ApiError(500, "InternalError", "etcd")
    targets = [target_of(cluster.put(widget(ready=True)))]
    with contextlib.closing(Looks(cluster, Judge(evaluator, lambda: cluster, clock), clock)) as looks:
        verdict = looks.observe(cluster, targets, 1.0)[0].verdict
        assert (verdict.status, verdict.reason) == ("Unknown", "ReadFailed")
        cluster.errors.clear()
        assert until(lambda: looks.observe(cluster, targets, 1.0)[0].verdict.status == "Healthy")
