"""Flux's healthCheckExprs: what they mean, where they are found, and their limits."""

import json
import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import reduce

import pytest
import yaml

from healthkit import Evaluator, InputError
from healthkit.checks import limits
from healthkit.checks.cel import process
from healthkit.model.errors import CheckWarning
from tests.unit.checks.support import WIDGET, config_map, modules_after, resource, says, write

STATUS = {
    "phase": "Running",
    "ready": 3,
    "ratio": 0.5,
    "nothing": None,
    "huge": 2**70,
    "endpoint": " DB.example.com:5432 ",
    "since": "2030-01-31T12:00:00Z",
    "parsed": datetime(2030, 1, 31, 12, tzinfo=UTC),
    "conditions": [{"type": "Ready", "status": "True"}, {"type": "Synced", "status": "False", "reason": "Späť"}],
}


def item(current="true", **more):
    return {"apiVersion": "acme.example.com/v1", "kind": "Widget", "current": current, **more}


def flux(*items, kind="Kustomization"):
    group = {"Kustomization": "kustomize.toolkit.fluxcd.io/v1", "HelmRelease": "helm.toolkit.fluxcd.io/v2"}[kind]
    metadata = {"name": "apps", "namespace": "flux-system"}
    return {"apiVersion": group, "kind": kind, "metadata": metadata, "spec": {"healthCheckExprs": list(items)}}


def judge(current, obj=None, **more):
    return Evaluator([flux(item(current, **more))]).evaluate(obj or resource(status=STATUS, spec={"replicas": 3.0}))


@pytest.mark.parametrize(
    "expression",
    [
        "status.conditions.filter(c, c.type == 'Ready').all(c, c.status == 'True')",
        "status.conditions.exists(c, c.type == 'Synced' && c.?reason.orValue('') == 'Späť')",
        "status.conditions.exists_one(c, has(c.reason))",
        "status.conditions.map(c, c.type).join(',') == 'Ready,Synced'",
        "status.?absent.?deeper.orValue(7) == 7 && !status.conditions[?5].hasValue()",
        "status.?ready.optMap(n, n + 1).value() == 4",
        "optional.unwrap([status.?ready, status.?absent]) == [3]",
        "has(status.phase) && !has(status.absent) && 'phase' in status",
        "has(status.nothing) && status.nothing == null",
        "!has(status.nothing.inner) && status.?nothing.?inner.orValue(true)",
        "status.absent == 1 || status.phase in ['Running', 'Done']",
        "status.endpoint.trim().lowerAscii().split(':')[0].endsWith('.com')",
        "'%s/%d'.format([status.phase, status.ready]) == 'Running/3'",
        "status.phase.matches('^Run+ing$') && status.phase.replace('n', '').substring(1) == 'uig'",
        "sets.contains(status.conditions.map(c, c.type), ['Ready'])",
        "string(base64.decode('b2s=')) == 'ok'",
        "timestamp(status.since) + duration('1h') > timestamp('2030-01-31T12:30:00Z')",
        "timestamp(status.parsed).getHours() == 12",
        "status.ready == spec.replicas && status.ratio < 1 && status.ready >= 2.5 && status.huge > 1",
        "size(status.conditions) > 1.5 && size(status.conditions) == 2.0 && 2 in [1.0, 2.0]",
        "(status.ready > 0 ? 'some' : 0) == 'some'",
        "status.ready>0?kind=='Widget':false",
        "type(status.ready) == int && type(status.conditions) == list",
        "// it's named w\nmetadata.name == \"w\" && apiVersion.startsWith('acme')",
    ],
)
def test_the_syntax_that_flux_takes(expression):
    assert judge(expression).status == "Healthy"
    assert judge(f"!({expression})").reason == "NotCurrent"


def test_every_top_level_field_is_a_variable():
    secret = resource(type="Opaque", data={"a": "b"})
    assert judge("type == 'Opaque' && type(data.a) == string", secret).status == "Healthy"


@pytest.mark.parametrize(
    ("in_progress", "failed", "current", "status", "message"),
    [
        ("true", "true", "true", "Progressing", "inProgress is true: true"),
        ("false", "1 < 2", "true", "Degraded", "failed is true: 1 < 2"),
        ("", None, "true", "Healthy", ""),
        ("false", "false", "false", "Progressing", "current is not true yet: false"),
        ("true", "1 / 0 == 1", "true", "Progressing", "inProgress is true: true"),
        (
            "false",
            "status.error != ''",
            "true",
            "Progressing",
            "waiting for the field status.error, which failed reads",
        ),
    ],
)
def test_the_first_expression_that_is_not_false_decides(in_progress, failed, current, status, message):
    verdict = judge(current, inProgress=in_progress, failed=failed)
    assert (verdict.status, verdict.message, verdict.terminal) == (status, message, False)
    assert verdict.source == "Kustomization/flux-system/apps"


@pytest.mark.parametrize(
    ("observed", "reason"), [(1, "StaleStatus"), (3, "StaleStatus"), (2, "Failed"), ("1", "Failed"), (None, "Failed")]
)
def test_an_observed_generation_that_differs_comes_first(observed, reason):
    obj = resource(metadata={"generation": 2}, status={"observedGeneration": observed})
    assert judge("true", obj, failed="true").reason == reason


@pytest.mark.parametrize(
    ("expression", "status", "named"),
    [
        ("has(status.phase)", ..., "the field status,"),
        ("status.phase == 'Up'", None, "the field status.phase,"),
        ("status.conditions.all(c, true)", {"conditions": None}, "the field status.conditions,"),
        ("spec.size == status.disk.size", {"disk": {}}, "the field status.disk.size,"),
        ("status['a-b'] == 1", {}, "the field a-b,"),
        ("status.conditions.all(c, c.reason == '')", {"conditions": [{}]}, "the field reason,"),
        ("status.conditions[0].status == 'True'", {"conditions": []}, "an item of a list"),
    ],
)
def test_a_missing_field_is_progressing_and_named(expression, status, named):
    verdict = judge(expression, resource(spec={"size": 1}, **({} if status is ... else {"status": status})))
    assert (verdict.status, verdict.reason) == ("Progressing", "MissingField")
    assert named in verdict.message


@pytest.mark.parametrize("expression", ["status.phase", "status.phase > 1", "status.ready / 0 == 1", "dyn(status.?a)"])
def test_any_other_error_is_unknown_with_its_place(tmp_path, expression):
    file = write(tmp_path, {"f.yaml": f"- apiVersion: acme.example.com/v1\n  current: {expression}\n"}) / "f.yaml"
    verdict = Evaluator([file]).evaluate(resource(status=STATUS))
    assert (verdict.status, verdict.reason) == ("Unknown", "CheckFailed")
    assert verdict.message.startswith(f"{file}:2: cannot evaluate current: ")


def test_the_version_is_ignored_and_no_kind_means_the_whole_group():
    evaluator = Evaluator(
        [
            flux(
                {"apiVersion": "acme.example.com/v1", "current": "false"},
                item(apiVersion="acme.example.com/v1beta7"),
                {"apiVersion": "v1", "kind": "", "current": "false", "failed": "true"},
            )
        ]
    )
    kinds = (WIDGET, "acme.example.com/Gadget", "ConfigMap", "sub.acme.example.com/Widget")
    verdicts = [evaluator.evaluate(resource(kind)) for kind in kinds]
    assert [verdict.reason for verdict in verdicts[:3]] == ["Current", "NotCurrent", "Failed"]
    assert verdicts[3].source == "generic"


def test_it_ranks_as_the_operators_other_checks(tmp_path):
    cel, tree = flux(item()), write(tmp_path, {f"{WIDGET}/health.lua": says("lua")})
    assert Evaluator([tree, cel]).evaluate(resource()).reason == "Current"
    assert Evaluator([cel, tree]).evaluate(resource()).message == "lua"
    assert (
        Evaluator([[{"apiVersion": "apps/v1", "current": "true"}]]).evaluate(resource("apps/Deployment")).reason
        == "Current"
    )
    assert Evaluator([cel]).evaluate(resource(metadata={"deletionTimestamp": "x"})).reason == "Terminating"


SHAPES = {
    "Kustomization": flux(item()),
    "HelmRelease": flux(item(), kind="HelmRelease"),
    "List": {"apiVersion": "v1", "kind": "List", "items": [resource(), flux(item())]},
    "key": {"healthCheckExprs": [item()]},
    "list": [item()],
    "item": item(),
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_it_is_read_from_a_value_a_file_or_a_folder(tmp_path, shape):
    files = {
        "a/deep/f.yaml": yaml.safe_dump_all([resource(), None, shape, resource()]),
        "a/other.yaml": "current: {{ a template",
        "b/f.json": json.dumps(shape, indent="\t").replace("true", "true // \\ud83d\\ude00"),
        "c/health.yaml": yaml.safe_dump(shape),
    }
    write(tmp_path, files)
    for given in (shape, *(tmp_path / name for name in ("a/deep/f.yaml", "a", "b/f.json", "b", "c/health.yaml", "c"))):
        assert Evaluator([given]).evaluate(resource()).reason == "Current", given


def test_it_can_share_a_file_with_an_argocd_cm_and_a_folder_with_a_tree(tmp_path):
    scripts = config_map({"resource.customizations.health.acme.example.com_Gadget": says("lua")})
    files = {
        "both.yaml": yaml.safe_dump_all([scripts, flux(item())]),
        "tree/flux.yaml": yaml.safe_dump(flux(item())),
        "tree/acme.example.com/Gadget/health.lua": says("lua"),
        "tree/acme.example.com/Gadget/cases/input.yaml": yaml.safe_dump(flux(item("false"))),
    }
    write(tmp_path, files)
    for name in ("both.yaml", "tree"):
        evaluator = Evaluator([tmp_path / name])
        assert evaluator.evaluate(resource()).reason == "Current"
        assert evaluator.evaluate(resource("acme.example.com/Gadget")).message == "lua"


def test_it_is_read_from_a_pipe():
    reader, writer = os.pipe()
    with os.fdopen(writer, "w") as pipe:
        pipe.write(yaml.safe_dump(flux(item())))
    with os.fdopen(reader):
        assert Evaluator([f"/dev/fd/{reader}"]).evaluate(resource()).reason == "Current"


def test_of_two_lists_the_later_wins_with_a_warning_if_they_differ():
    with pytest.warns(CheckWarning, match="replaces a different one"):
        assert Evaluator([[flux(item("false")), flux(item())]]).evaluate(resource()).reason == "Current"
    with warnings.catch_warnings(action="error"):
        Evaluator([[flux(item()), flux(item())]])


def test_a_kind_in_lower_case_is_a_warning():
    with pytest.warns(CheckWarning, match="start with a capital"):
        Evaluator([item(kind="widget")])


@pytest.mark.parametrize(("name", "hint"), [("stauts", "did you mean status"), ("self.status", "start inside")])
def test_a_likely_slip_in_a_variable_is_a_warning(name, hint):
    with pytest.warns(CheckWarning, match=hint):
        assert judge(f"{name}.ready == 3").reason == "MissingField"


@pytest.mark.parametrize(
    ("rest", "line", "cause"),
    [
        ("current: status.phase ==", 7, "Syntax error"),
        ("current: |\n      status.a &&\n      status.b = 1", 9, "Syntax error"),
        ("current: >\n      status.a &&\n      status.b = 1", 7, "Syntax error"),
        ("current: 'true'\n    failed: size(status.errors) > 'none'", 8, "no matching overload"),
        ("current: size(status.a) > 1.5 && status.b.nope()", 7, "undeclared reference to 'nope'"),
        ("current: size(status.conditions)", 7, "not true or false"),
        ("current: status.?ready", 7, "not true or false"),
        ("current: status.a ==\xa01", 7, "no-break space"),
        ("current: true", 7, "put it in quotes"),
        pytest.param("current: " + "(" * 500 + "true" + ")" * 500, 7, "limit", id="deep"),
        ("failed: 'true'", 6, "has no current"),
        ("current: 'true'\n    inprogress: 'true'", 8, "did you mean inProgress?"),
        ("current: 'true'\n    kind: '*'", 8, "leave kind out"),
        ("current: 'true'\n    apiVersion: b.io/v1\n    current: 'false'", 8, "given twice"),
        ("current: 'true'\n  - {apiVersion: a.io/v2, current: 'true'}", 8, "a second check for a.io/*"),
        ("current: 'true'\n  - {apiVersion: b.io, current: 'true'}", 8, "a group and a version"),
        ("current: 'true'\n  - status.ready", 8, "must be a map"),
    ],
)
def test_a_mistake_is_refused_at_load_with_its_line(tmp_path, rest, line, cause):
    file = tmp_path / "f.yaml"
    file.write_text(
        f"kind: Other\n---\nkind: Kustomization\nspec:\n  healthCheckExprs:\n  - apiVersion: a.io/v1\n    {rest}\n"
    )
    with pytest.raises(InputError) as raised:
        Evaluator([tmp_path])
    assert (raised.value.file, raised.value.line) == (str(file), line)
    assert cause in raised.value.cause


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("status.list.all(a, status.list.all(b, true))", "more than 10,000 steps"),
        ("status.list.all(a, !status.text.matches('(a|b)*a(a|b){200}c'))", "timed out"),
        ("status.text.replace('a', status.text).size() > 0", "out of memory"),
    ],
)
def test_a_costly_expression_is_stopped_and_the_next_object_is_judged(monkeypatch, expression, cause):
    evaluator = Evaluator([flux(item(expression))])
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SECONDS", 0.2 if cause == "timed out" else 30)
        verdict = evaluator.evaluate(resource(status={"list": list(range(5000)), "text": "a" * 10**6}))
    assert verdict.status == "Unknown"
    assert cause in verdict.message
    assert evaluator.evaluate(resource(status={"list": [1], "text": "a"})).status == "Healthy"


@pytest.mark.parametrize("copies", [1, 2], ids=["deep", "large"])
def test_an_object_that_is_too_much_is_unknown(copies):
    value = reduce(lambda inner, _: [inner] * copies, range(5000 if copies == 1 else 60), [])
    assert "cannot run on this object" in judge("has(status.a)", resource(status={"a": value})).message


def test_threads_get_their_own_answers_and_a_lost_worker_is_replaced():
    evaluator = Evaluator([flux(item("status.n % 2 == 0"))])
    process._worker.kill()
    process._worker.wait()
    with ThreadPoolExecutor(8) as pool:
        verdicts = pool.map(evaluator.evaluate, [resource(status={"n": n}) for n in range(200)])
    assert [verdict.status for verdict in verdicts] == ["Healthy", "Progressing"] * 100


def test_it_is_not_imported_unless_used_and_without_it_the_error_says_how_to_install_it(tmp_path):
    tree = write(tmp_path, {f"{WIDGET}/health.lua": says("lua")})
    assert "cel_expr_python" not in modules_after(f"Evaluator([{str(tree)!r}])")
    code = f"import sys, healthkit; sys.modules['cel_expr_python'] = None; healthkit.Evaluator([{flux(item())}])"
    stderr = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "InputError" in stderr
    assert "pip install 'kube-healthkit[cel]'" in stderr
