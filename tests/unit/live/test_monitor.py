"""The live scan and the monitor, on an API server in memory."""

import threading
from contextlib import ExitStack

import pytest

from healthkit import Evaluator, HealthkitError, Silence
from healthkit.cluster import ApiError, ClusterError, ResourceType
from healthkit.live.scan import held_types
from healthkit.live.scan.cluster_scan import ClusterScan
from healthkit.live.scan.monitor import Monitor
from healthkit.live.scan.scope import Scope
from tests.cluster.harness.kube import until
from tests.manifests import config_map, job, manifest, secret
from tests.unit.live.fake_cluster import FakeCluster, add_deployment, widget
from tests.unit.live.test_scan_rules import attempt, pod

FORBIDDEN = ApiError(403, "Forbidden", "forbidden")
DOWN = ClusterError("connection refused", transient=True)


def monitor_of(clusters, note=print, **scope):
    connects = {name: lambda limit, it=it: (it, Evaluator()) for name, it in clusters.items()}
    return Monitor(connects, Scope(**scope), note=note)


@pytest.fixture
def watch(cluster, monkeypatch):
    monkeypatch.setattr(held_types, "DISCOVERY_SECONDS", 0.1)
    monkeypatch.setattr(held_types, "RETRY_SECONDS", 0.05)
    with ExitStack() as stack:

        def start(**scope):
            monitor = stack.enter_context(monitor_of({"prod": cluster}, **scope))
            until(lambda: monitor.is_ready)
            return monitor

        yield start


def affected(monitor):
    return [ref.name for problem in monitor.problems() for ref in problem.affected]


def statuses(monitor):
    return {each.report.object.name: each.report.verdict.status for each in monitor.resources(top_level_only=True)}


def test_requests_and_logs_are_bounded_and_no_data_is_listed(cluster):
    cluster.put(secret("login"))
    cluster.put(config_map("settings"))
    for number in range(100):
        add_deployment(cluster, f"web-{number}", "CrashLoopBackOff", f"team-{number % 20}", restarts=3)
    problems = monitor_of({"prod": cluster}, all_namespaces=True).scan_once()
    assert (len(problems), problems.scanned, problems.skipped) == (100, 300, ())
    assert sum("out of cheese" in problem.root.log for problem in problems) == len(cluster.sent("log")) == 20
    assert sorted(request[1] for request in cluster.sent("list", "watch")) == [
        *("deployments", "events", "jobs", "pods", "replicasets", "secrets", "widgets")
    ]
    assert all("owner=helm" in request[3] for request in cluster.sent("list") if request[1] == "secrets")


def test_a_crd_that_was_listed_is_not_read_again(cluster):
    cluster.served.append(crds := ResourceType("apiextensions.k8s.io/v1", "CustomResourceDefinition", "crds", False))
    cluster.put(
        manifest(crds.api_version, crds.kind, "") | {"metadata": {"name": "widgets.example.com", "namespace": ""}}
    )
    cluster.put(widget(ready=True))
    assert monitor_of({"prod": cluster}, all_namespaces=True).scan_once().scanned == 2
    assert "widgets.example.com" not in [request[3] for request in cluster.sent("get")]


def test_a_page_is_judged_while_the_next_is_awaited(cluster, clock, monkeypatch):
    add_deployment(cluster, "web", "ImagePullBackOff")
    pages = FakeCluster.pages

    def slow_pages(self, type, *arguments, **options):
        yield from pages(self, type, *arguments, **options)
        if type.kind == "Pod":
            until(lambda: ("", "Pod", "shop", "web") in scan.finder.inventory.items)

    monkeypatch.setattr(FakeCluster, "pages", slow_pages)
    scan = ClusterScan("prod", cluster, Evaluator(), Scope(), clock)
    scan.scan()
    assert [problem.reason for problem in scan.finder.problems.values()] == ["ImagePullFailed"]


def test_logs_can_be_left_out(cluster):
    add_deployment(cluster, "web", "CrashLoopBackOff", restarts=3)
    assert len(monitor_of({"prod": cluster}, logs=False).scan_once()) == 1
    assert not cluster.sent("log")


def test_what_cannot_be_read_is_listed_and_unread_workloads_are_an_error(cluster):
    add_deployment(cluster, "web", "ready")
    cluster.errors["list", "widgets"] = FORBIDDEN
    skipped = monitor_of({"prod": cluster}).scan_once().skipped
    assert [(each.type, each.reason) for each in skipped] == [("widgets.example.com", "Forbidden")]
    for error, words in ((FORBIDDEN, "RBAC forbids listing pods"), (ApiError(500, "Internal", "etcd"), "pods: etcd")):
        cluster.errors["list", "pods"] = error
        with pytest.raises(HealthkitError, match=words):
            monitor_of({"prod": cluster}).scan_once()


def test_a_cluster_that_hangs_does_not_hold_up_the_others(cluster):
    add_deployment(cluster, "web", "ImagePullBackOff")
    released = threading.Event()

    def hang(limit):
        released.wait()
        raise DOWN

    with Monitor({"down": hang, "prod": lambda limit: (cluster, Evaluator())}, Scope()) as monitor:
        until(lambda: affected(monitor) == ["web"])
        assert not monitor.is_ready
        released.set()
        until(lambda: monitor.is_ready)
        assert [(each.cluster, each.type, each.reason) for each in monitor.skipped()] == [("down", "*", "Unreachable")]


def test_a_cluster_that_stops_answering_is_down_and_one_fault_has_an_id_in_each(cluster):
    clusters = {"a": cluster, "b": FakeCluster(), "c": FakeCluster()}
    for each in clusters.values():
        add_deployment(each, "web", "ImagePullBackOff")
    cluster.errors |= {("list", type.plural): DOWN for type in cluster.served}
    problems = monitor_of(clusters).scan_once()
    assert [problem.cluster for problem in problems] == ["b", "c"]
    assert problems[0].id != problems[1].id
    assert [(each.cluster, each.type) for each in problems.skipped] == [("a", "*")]


def test_a_silence_for_a_kind_that_no_cluster_serves_is_named_once(cluster):
    other, notes = FakeCluster(), []
    other.served = [type for type in other.served if type.kind != "Widget"]
    add_deployment(cluster, "web", "ready")
    kinds = ("Deploymnet", "Dplmt", "Widget", "deploy", "Certificate")
    silences = (*(Silence(object=f"shop/{kind}/web") for kind in kinds), Silence(object="Gadget/a", cluster="dev"))
    monitor_of({"prod": cluster, "staging": other}, notes.append, silences=silences).scan_once()
    assert notes == [
        'the silence for shop/Deploymnet/web has no effect: found no kind "Deploymnet"; did you mean Deployment?',
        'the silence for shop/Dplmt/web has no effect: found no kind "Dplmt"; write it as a manifest does',
    ]


def test_a_later_success_resolves_a_failed_pod(cluster, watch):
    cluster.put(attempt("first", "Failed", 60))
    monitor = watch()
    assert affected(monitor) == ["first"]
    cluster.put(attempt("second", "Succeeded", 30))
    until(lambda: not affected(monitor))


def test_a_problem_opens_changes_and_is_resolved(cluster):
    add_deployment(cluster, "web", "ImagePullBackOff")
    events = monitor_of({"prod": cluster}).events(threading.Event(), lambda skipped: None)
    seen = [next(events)]
    for name, state in (("api", "ImagePullBackOff"), ("web", "ready"), ("api", "ready")):
        add_deployment(cluster, name, state)
        seen.append(next(events))
    events.close()
    assert [(each.event, [ref.name for ref in each.problem.affected]) for each in seen] == [
        ("opened", ["web"]),
        ("changed", ["api", "web"]),
        ("changed", ["api"]),
        ("resolved", ["api"]),
    ]
    assert len({each.problem.id for each in seen}) == 1


def test_what_is_cut_off_is_stale_and_its_problems_stay(cluster, watch):
    add_deployment(cluster, "web", "ImagePullBackOff")
    add_deployment(cluster, "api", "ready")
    monitor = watch()
    cluster.errors["discover", "pods"] = DOWN
    until(lambda: statuses(monitor) == {"web": "Unknown", "api": "Unknown"})
    assert all(each.stale_seconds is not None for each in monitor.watches())
    add_deployment(cluster, "web", "ready")
    assert affected(monitor) == ["web"]
    cluster.errors.clear()
    until(lambda: statuses(monitor) == {"web": "Healthy", "api": "Healthy"} and not affected(monitor))
    assert monitor.skipped() == ()


def test_a_kind_can_come_and_go(cluster, watch):
    widgets = cluster.served.pop()
    monitor = watch()
    cluster.put(widget(ready=False) | {"status": {"conditions": [{"type": "Stalled", "status": "True"}]}})
    cluster.served.append(widgets)
    until(lambda: affected(monitor) == ["one"])
    cluster.served.pop()
    until(lambda: not affected(monitor) and not statuses(monitor))


def test_new_checks_judge_everything_again_and_their_errors_are_counted(cluster, watch, tmp_path):
    cluster.put(widget(ready=True))
    monitor = watch()
    (tmp_path / "example.com" / "Widget").mkdir(parents=True)
    (tmp_path / "example.com" / "Widget" / "health.lua").write_text("error('oops')")
    monitor.use(Evaluator([tmp_path]))
    until(lambda: [problem.reason for problem in monitor.problems()] == ["CheckFailed"])
    assert monitor.check_stats().errors == 1


def test_a_shard_keeps_only_its_own_namespaces(cluster, watch):
    add_deployment(cluster, "theirs", "ImagePullBackOff", "odd")
    monitor = watch(all_namespaces=True, keeps=lambda namespace: namespace == "even")
    add_deployment(cluster, "theirs-too", "ImagePullBackOff", "odd")
    add_deployment(cluster, "ours", "ImagePullBackOff", "even")
    until(lambda: affected(monitor) == ["ours"])
    assert monitor.check_stats().runs < 6
    assert list(statuses(monitor)) == ["ours"]


@pytest.fixture
def stepped(cluster, clock):
    """Scans, and gives a function that lets time pass and does one round of work."""
    scans = []

    def start(customizations=()):
        scans.append(scan := ClusterScan("prod", cluster, Evaluator(customizations), Scope(), clock))
        scan.scan()

        def step(seconds=0):
            clock.moment += seconds
            scan.source.types.keep_up()
            while scan.take_round(0) or scan.tracker.has_work:
                scan.finder.take(scan.tracker.drain())
            return [problem.reason for problem in scan.finder.problems.values()]

        scan.source.types.keep_up()
        return scan, step

    yield start
    for scan in scans:
        scan.close()


def reconciling(clock, type="Reconciling", generation=1):
    now = clock.utc().isoformat()
    resource = widget() | {"status": {"conditions": [{"type": type, "status": "True", "lastTransitionTime": now}]}}
    resource["metadata"] |= {"creationTimestamp": now, "generation": generation}
    return resource


def test_only_an_object_that_needs_a_timer_is_judged_as_time_passes(cluster, clock, stepped):
    for number in range(50):
        add_deployment(cluster, f"web-{number}", "ready")
    cluster.put(reconciling(clock))
    scan, step = stepped()
    before = scan.source.stats.runs
    assert [step(100) for _ in range(4)] == [[], [], ["Reconciling"], ["Reconciling"]]
    assert scan.source.stats.runs - before <= 4


def test_a_retry_is_no_recovery_but_a_new_spec_starts_afresh(cluster, clock, stepped):
    cluster.put(reconciling(clock, "Stalled"))
    scan, step = stepped()
    for generation, reasons in ((1, ["Stalled"]), (2, [])):
        runs = scan.source.stats.runs
        cluster.put(reconciling(clock, generation=generation))
        until(lambda runs=runs: step() is not None and scan.source.stats.runs > runs)
        assert step() == reasons


def test_a_missing_object_that_has_come_is_no_longer_blamed(cluster, clock, stepped, tmp_path):
    (folder := tmp_path / "example.com/Widget").mkdir(parents=True)
    (folder / "relations.yaml").write_text("{version: 1, needs: [{apiVersion: batch/v1, kind: Job, name: setup}]}")
    cluster.put(reconciling(clock))
    scan, step = stepped([tmp_path])
    assert step() == ["JobNotFound"]
    cluster.put(job("setup") | {"status": {"conditions": [{"type": "Complete", "status": "True"}]}})
    until(lambda: step() is not None and len(scan.finder.inventory.items) == 2)
    until(lambda: step(6) == [])


def test_reloaded_relations_give_the_problems_that_a_new_scan_gives(cluster, clock, stepped, tmp_path):
    (folder := tmp_path / "example.com/Widget").mkdir(parents=True)
    (folder / "relations.yaml").write_text("{version: 1, parts: [{apiVersion: v1, kind: Pod, name: worker}]}")
    cluster.put(reconciling(clock, "Stalled"))
    cluster.put(pod("worker", "CrashLoopBackOff", restarts=3))
    (scan, step), (new_scan, _) = stepped(), stepped([tmp_path])
    scan.use(Evaluator([tmp_path]))
    step(6)
    assert step(6) == ["CrashLoop"]
    assert scan.finder.problems.keys() == new_scan.finder.problems.keys()


def test_an_owner_that_lags_behind_its_pod_opens_no_problem_of_its_own(cluster, stepped):
    failed = add_deployment(cluster, "web", "ImagePullBackOff")
    failed["status"]["conditions"] = [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]
    cluster.put(failed)
    scan, step = stepped()
    cluster.remove(cluster._objects["Pod", "shop", "web"])
    until(lambda: step() and len(scan.finder.inventory.items) == 2)
    assert step() == ["ImagePullFailed"]
    assert step(6) == ["ProgressDeadlineExceeded"]


def test_nothing_is_kept_of_objects_that_have_gone(cluster, stepped):
    scan, step = stepped()
    add_deployment(cluster, "web", "ImagePullBackOff")
    until(lambda: step() == ["ImagePullFailed"] and len(scan.finder.inventory.items) == 3)
    for resource in list(cluster._objects.values()):
        cluster.remove(resource)
    until(lambda: step() == [] and not scan.finder.inventory.items)
    step(1000)
    kept = vars(scan.finder) | vars(scan.finder._faults) | vars(scan.tracker)
    assert [name for name, held in kept.items() if isinstance(held, dict | set | list) and held] == []
    assert not scan.finder.inventory._owned


def test_new_checks_decide_which_built_in_kinds_are_scanned(cluster, watch):
    cluster.served.append(ResourceType("v1", "LimitRange", "limitranges", namespaced=True))
    cluster.put({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "limits"}})
    monitor = watch()
    script = 'return {status = "Degraded", reason = "TooLoose"}'
    monitor.use(Evaluator([config_map("argocd-cm", {"resource.customizations.health.LimitRange": script})]))
    until(lambda: [problem.reason for problem in monitor.problems()] == ["TooLoose"])
    monitor.use(Evaluator())
    until(lambda: not statuses(monitor))
