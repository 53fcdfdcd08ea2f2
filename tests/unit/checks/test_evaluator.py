import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from types import MappingProxyType

import pytest

from healthkit import Evaluator, Status
from healthkit.checks.entry import Level
from healthkit.checks.evaluator import registry_of
from healthkit.checks.sources.tree import CheckTree, bundled, find_checks
from healthkit.model.identity import group_of, is_built_in
from healthkit_builtin import healthkit_checks
from tests.unit.checks.support import WIDGET, modules_after, resource, says, stale, write

DEPLOYED = resource("apps/Deployment", spec={"replicas": 0}, status={"observedGeneration": 1})


def test_each_level_names_itself_as_the_source(tmp_path):
    evaluator = Evaluator([write(tmp_path, {f"{WIDGET}/health.lua": says("mine")})])
    kinds = (WIDGET, "batch/Job", "apps/Deployment", "acme.example.com/Other")
    assert [evaluator.evaluate(resource(kind)).source for kind in kinds] == [
        str(tmp_path / WIDGET / "health.lua"),
        "healthkit/customizations/batch/Job/health.lua",
        "kubernetes",
        "generic",
    ]


def test_an_operators_wildcard_beats_a_bundled_exact_kind(tmp_path):
    evaluator = Evaluator([write(tmp_path, {"_/_/health.lua": says("mine")})])
    assert evaluator.evaluate(resource("batch/Job")).message == "mine"
    assert evaluator.evaluate(resource("Pod")).source == "kubernetes"


def test_exact_beats_a_long_wildcard_which_beats_a_short_one_whatever_the_order_of_paths(tmp_path):
    folders = {"exact": WIDGET, "long": "acme.example.com/_", "short": "_.example.com/_"}
    evaluator = Evaluator([write(tmp_path / name, {f"{at}/health.lua": says(name)}) for name, at in folders.items()])
    kinds = (WIDGET, "acme.example.com/Other", "a.b.example.com/Widget")
    assert [evaluator.evaluate(resource(kind)).message for kind in kinds] == ["exact", "long", "short"]


def test_a_later_path_beats_an_earlier_one(tmp_path):
    paths = [write(tmp_path / name, {f"{WIDGET}/health.lua": says(name)}) for name in ("b", "c", "a")]
    assert Evaluator(paths).evaluate(resource()).message == "a"


def test_a_script_that_defers_lets_the_next_check_answer(tmp_path):
    write(tmp_path, {"apps/Deployment/health.lua": "return {defer = true}"})
    assert Evaluator([tmp_path]).evaluate(resource("apps/Deployment")).source == "kubernetes"


def test_deletion_comes_before_any_check_and_names_the_finalizers(tmp_path):
    write(tmp_path, {f"{WIDGET}/health.lua": says("mine")})
    metadata = {"deletionTimestamp": "2030-01-01T00:00:00Z", "finalizers": ["a/one", "b/two"]}
    verdict = Evaluator([tmp_path]).evaluate(resource(metadata=metadata))
    assert (verdict.status, verdict.reason) == (Status.PROGRESSING, "Terminating")
    assert verdict.message == "being deleted, waiting for the finalizers a/one, b/two"


def test_a_terminating_namespace_says_what_is_left_inside():
    conditions = [
        {"type": "NamespaceDeletionContentFailure", "status": "False", "message": "all is well"},
        {"type": "NamespaceContentRemaining", "status": "True", "message": "widgets has 2 instances"},
    ]
    namespace = resource(
        "Namespace",
        metadata={"deletionTimestamp": "2030-01-01T00:00:00Z"},
        spec={"finalizers": ["kubernetes"]},
        status={"conditions": conditions},
    )
    message = Evaluator().evaluate(namespace).message
    assert message == "being deleted, waiting for the finalizer kubernetes; widgets has 2 instances"


def test_an_operators_script_is_taken_at_its_word_on_a_stale_status(tmp_path):
    write(tmp_path, {f"{WIDGET}/health.lua": says("mine")})
    assert Evaluator([tmp_path]).evaluate(stale()).status is Status.HEALTHY


def test_the_generic_check_is_not_believed_on_a_stale_status():
    ready = {"type": "Ready", "status": "True", "observedGeneration": 1}
    verdict = Evaluator().evaluate(resource(metadata={"generation": 2}, status={"conditions": [ready]}))
    assert (verdict.status, verdict.reason) == (Status.PROGRESSING, "StaleStatus")


def test_checks_read_the_evaluators_clock(tmp_path):
    write(tmp_path, {f"{WIDGET}/health.lua": 'return {status = "Healthy", message = "" .. os.time()}'})
    evaluator = Evaluator(tmp_path, clock=lambda: datetime.fromtimestamp(1234, UTC))
    assert evaluator.evaluate(resource()).message == "1234"


def test_the_default_clock_moves_on(tmp_path):
    write(tmp_path, {f"{WIDGET}/health.lua": 'return {status = "Healthy", message = "" .. os.time()}'})
    evaluator = Evaluator(tmp_path)
    first = int(evaluator.evaluate(resource()).message)
    time.sleep(max(first + 1.01 - time.time(), 0))
    assert first < int(evaluator.evaluate(resource()).message) <= time.time()


@pytest.mark.parametrize("nameless", [{}, {"kind": None}, {"kind": []}, {"api_version": "v1", "kind": "Pod"}])
def test_an_object_that_does_not_say_what_it_is_is_unknown(nameless):
    verdict = Evaluator().evaluate(nameless)
    assert (verdict.status, verdict.reason) == (Status.UNKNOWN, "InvalidResource")


def test_what_is_no_object_at_all_is_a_type_error():
    with pytest.raises(TypeError, match="not str"):
        Evaluator().evaluate("deployment/web")


def test_a_read_only_mapping_is_judged_like_a_dict():
    claim = resource("PersistentVolumeClaim", status=MappingProxyType({"phase": "Bound"}))
    assert Evaluator().evaluate(MappingProxyType(claim)).status is Status.HEALTHY


def test_a_client_model_from_a_typed_list_is_judged_like_its_json():
    from kubernetes import client

    condition = client.V1JobCondition(type="Failed", status="True", reason="BackoffLimitExceeded", message="no luck")
    job = client.V1Job(metadata=client.V1ObjectMeta(name="w"), status=client.V1JobStatus(conditions=[condition]))
    written = {"type": "Failed", "status": "True", "reason": "BackoffLimitExceeded", "message": "no luck"}
    evaluator = Evaluator()
    assert evaluator.evaluate(job) == evaluator.evaluate(resource("batch/Job", status={"conditions": [written]}))
    assert evaluator.evaluate(job).status is Status.DEGRADED
    job.metadata.deletion_timestamp = datetime.now(UTC)
    assert evaluator.evaluate(job).reason == "Terminating"


def test_threads_that_share_an_evaluator_each_get_their_own_verdict(tmp_path):
    write(tmp_path, {"_.example.com/_/health.lua": 'seen = obj.kind; return {status = "Healthy", message = seen}'})
    evaluator, kinds = Evaluator([tmp_path]), [f"Kind{number % 40}" for number in range(800)]
    with ThreadPoolExecutor(8) as pool:
        verdicts = pool.map(evaluator.evaluate, (resource(f"a.example.com/{kind}") for kind in kinds))
    assert [verdict.message for verdict in verdicts] == kinds


def test_has_check_counts_anything_but_the_generic_check():
    registry = registry_of(Evaluator())
    assert [registry.has_check(kind) for kind in ("Pod", "batch/Job", WIDGET)] == [True, True, False]


def test_judging_a_deployment_imports_neither_the_kubernetes_client_nor_a_reader_that_it_does_not_need():
    readers = {f"healthkit.checks.{name}" for name in ("lua", "rules", "relations", "cel", "sources.argocd_cm")}
    unneeded = {"kubernetes", "healthkit.manifests.dumps.layouts", "healthkit.manifests.kustomize", *readers}
    assert not unneeded.intersection(modules_after(f"Evaluator().evaluate({DEPLOYED})"))


def test_the_catalogue_opens_only_the_folders_that_could_hold_the_kind(tmp_path):
    write(tmp_path, {f"{at}/health.lua": "" for at in (WIDGET, "_.example.com/_", "other.io/Widget", "_.other.io/_")})
    catalogue = CheckTree(tmp_path, Level.BUNDLED, "")
    for unrelated in ("other.io", "_.other.io"):
        (tmp_path / unrelated).rename(tmp_path / f"gone-{unrelated}")
    assert [entry.kind for entry in catalogue.entries_for(WIDGET)] == ["*.example.com/*", WIDGET]


def test_the_lazy_catalogue_finds_what_a_strict_reading_of_its_tree_finds():
    warnings = []
    assert {kind for kind, _ in find_checks(bundled().root, warnings)} == {entry.kind for entry in bundled().entries()}
    assert not warnings


def test_the_built_in_plugin_keeps_to_the_groups_for_which_it_is_loaded():
    assert all(is_built_in(group_of(check.kind)) for check in healthkit_checks())


def test_a_list_is_not_assumed_healthy_but_a_kind_may_end_in_list():
    listed = {"apiVersion": "apps/v1", "kind": "DeploymentList", "metadata": {"resourceVersion": "1"}, "items": []}
    assert Evaluator().evaluate(listed).reason == "InvalidResource"
    assert Evaluator().evaluate({**resource("example.com/AllowList"), "items": []}).status is Status.HEALTHY


@pytest.mark.parametrize(("stamp", "expected"), [(0, "Healthy"), (2, "Progressing"), (3, "Healthy")])
def test_a_condition_stamped_with_zero_is_not_stale(stamp, expected):
    ready = {"type": "Ready", "status": "True", "observedGeneration": stamp}
    widget = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"generation": 3}}
    assert Evaluator().evaluate(widget | {"status": {"conditions": [ready]}}).status == expected
