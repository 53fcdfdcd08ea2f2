import copy
import random
from datetime import UTC, datetime

import pytest

from healthkit import Context, InputError, Status, Verdict
from healthkit.checks.jsonpath import compile_path
from healthkit.checks.rules import read_rules

OBJECT = {
    "metadata": {"labels": {"example.com/tier": "gold"}},
    "spec": {"replicas": 3, "version": "2", "release": "1.10", "power": "Off"},
    "status": {
        "phase": "Running",
        "ready": 2,
        "version": 2,
        "done": False,
        "nothing": None,
        "zones": ["a", "b"],
        "conditions": [{"type": "Ready", "status": "True"}, None, {"type": "Synced", "status": "False"}],
    },
}


NOW = datetime(2030, 1, 1, 12, tzinfo=UTC)


def judge(rules):
    return read_rules(f"version: 1\nrules:\n{rules}", "health.yaml").judge(OBJECT, Context(NOW))


@pytest.mark.parametrize(
    ("since", "limit", "holds", "uses_time"),
    [
        ("2030-01-01T11:49:59Z", "10m", True, False),
        ("2030-01-01T11:50:00Z", "10m", False, True),
        ("2030-01-01T12:00:00+01:00", "'{.spec.timeout}'", True, False),
        ("2030-01-01T11:59:00Z", "'{.spec.timeout}'", False, True),
        ("2020-01-01T00:00:00Z", "'{.status.since}'", False, False),
        ("long ago", "10m", False, False),
        (None, "10m", False, False),
    ],
)
def test_older_than_rests_on_the_time_until_it_holds(since, limit, holds, uses_time):
    text = f"version: 1\nrules:\n- {{when: {{path: .status.since, olderThan: {limit}}}, status: Degraded}}"
    subject, context = {"spec": {"timeout": "5m"}, "status": {"since": since}}, Context(NOW)
    assert (read_rules(text, "health.yaml").judge(subject, context) is not None) == holds
    assert context.uses_time == uses_time


@pytest.mark.parametrize("limit", ["600", "ten minutes", "true"])
def test_older_than_needs_a_duration(limit):
    with pytest.raises(InputError, match=r"health\.yaml:3: .* is not a duration"):
        judge(f"- {{when: {{path: .status.since, olderThan: {limit}}}, status: Degraded}}")


@pytest.mark.parametrize(
    ("path", "comparison", "holds"),
    [
        (".status.phase", "equals: Running", True),
        ("{.status.phase}", "equals: running", False),
        ("$.status.phase", "in: [Failed, Running]", True),
        ("status.phase", "notIn: [Failed, Running]", False),
        (".status.missing", "notEquals: Running", True),
        (".state.phase", "exists: true", False),
        ('["stats"].phase', "exists: true", False),
        (".status.nothing", "exists: false", True),
        (".status.done", "exists: true", True),
        (".status.done", "equals: 0", False),
        (".status.done", "equals: no", True),
        (".spec.power", "in: [On, Off]", True),
        (".spec.power", "notEquals: Off", False),
        (".spec.power", "equals: On", False),
        (".spec.missing", "default: Off, equals: 'Off'", True),
        (".spec.release", "equals: 1.10", True),
        (".spec.release", "equals: 1.1", False),
        (".metadata.labels.example.com/tier", "equals: gold", True),
        (".status.phase", "contains: unn", True),
        (".status.zones", "contains: b", True),
        (".status.zones[-1]", "equals: b", True),
        (".status.zones[7]", "exists: true", False),
        (".status.ready[0]", "exists: true", False),
        (".status.phase[0]", "exists: true", False),
        (".status.version", "equals: '{.spec.version}'", True),
        (".status.ready", "lessThan: '{.spec.replicas}'", True),
        (".status.ready", "atLeast: 2, atMost: 2", True),
        (".status.ready", "atLeast: 2, greaterThan: 2", False),
        (".status.missing", "lessThan: 1", False),
        (".status.missing", "default: 0, lessThan: 1", True),
        (".status.phase", "lessThan: 1", False),
        ('.status.conditions[?(@.type=="Ready")].status', "equals: True", True),
        ('.status.conditions[?(@.type=="Synced")].status', "equals: 'True'", False),
        (".status.conditions[*].status", "equals: 'False'", True),
        (".status.conditions[*].status", "notEquals: 'False'", False),
        ('.status[?(@.type=="Ready")]', "exists: true", False),
        ('.metadata.labels["example.com/tier"]', "equals: gold", True),
        (r".metadata.labels.example\.com/tier", "equals: gold", True),
    ],
)
def test_a_test_holds_as_documented_and_leaves_the_object_alone(path, comparison, holds):
    before = copy.deepcopy(OBJECT)
    assert (judge(f"- when: {{path: '{path}', {comparison}}}\n  status: Healthy") is not None) is holds
    assert before == OBJECT


def test_the_first_rule_whose_tests_all_hold_gives_the_whole_verdict():
    verdict = judge("""
    - when: [{path: .status.ready, equals: 2}, {path: .status.phase, equals: Failed}]
      status: Healthy
    - when: [{path: .status.ready, equals: 2}, {path: .status.phase, equals: Running}]
      status: Degraded
      message: "{.status.ready} of { .spec.replicas } in {.status.zones[*]} {as written} {.status.missing}"
      reason: "Still{.status.phase}"
      terminal: true
      blocking: false
    - status: Unknown
    """)
    message = "2 of 3 in a, b {as written}"
    assert verdict == Verdict(
        Status.DEGRADED, message, reason="StillRunning", terminal=True, blocking=False, source="health.yaml"
    )


@pytest.mark.parametrize(
    ("rule", "line", "cause"),
    [
        ("status: Healthy\n  mesage: x", 4, "unknown key 'mesage'; did you mean message?"),
        ("message: x\n  status: healthy", 4, "did you mean Healthy?"),
        ("message: x", 3, "has no status"),
        ("status: Healthy\n  terminal: true", 4, "only a Degraded rule"),
        ("status: Healthy\n  blocking: maybe", 4, "must be true or false"),
        ("status: Healthy\n  message: {.status.x}", 4, "put it in quotes"),
        ("status: Healthy\n  message: a {.status.x", 4, "lacks its closing brace"),
        ("status: Healthy\n- status: Degraded", 4, "can never be reached"),
        ("status: Healthy\n  when: []", 4, "is empty"),
        ("status: Healthy\n  when:\n  - path: .a\n    equal: 1", 6, "did you mean equals?"),
        ("status: Healthy\n  when: {path: .a}", 4, "compares nothing"),
        ("status: Healthy\n  when: {equals: 1}", 4, "has no path"),
        ("status: Healthy\n  when: {path: '.a[', equals: 1}", 4, "is not a JSONPath"),
        ("status: Healthy\n  when: {path: .status&a.phase, equals: 1}", 4, "joins paths with &"),
        ("status: Healthy\n  when: {path: '.a[?(@.b[?((@.c & @.d).e)])]', exists: true}", 4, "joins paths with &"),
        ("status: Healthy\n  when: {path: .a, equals: '{.b&c}'}", 4, "joins paths with &"),
        ("status: Healthy\n  message: 'it is {.status&spec}'", 4, "joins paths with &"),
        pytest.param(f"status: Healthy\n  message: '{{.a{'[0]' * 2000}}}'", 4, "steps", id="a very long path"),
        ("status: Healthy\n  when: {path: '', equals: 1}", 4, "is not a JSONPath"),
        ("status: Healthy\n  when: {path: '.status.phase == Ready', exists: true}", 4, "is not a JSONPath"),
        ("status: Healthy\n  when: {path: '.a[?(@.b=~\"(a+)+\")]', exists: true}", 4, "regular expression"),
        ("status: Healthy\n  when: {path: .a, equals: [1, 2]}", 4, "write `in`"),
        ("status: Healthy\n  when: {path: .a, equals: null}", 4, "exists: false"),
        ("status: Healthy\n  when: {path: .a, in: Failed}", 4, "must be a list"),
        ("status: Healthy\n  when: {path: .a, atLeast: many}", 4, "takes a number"),
        ("status: Healthy\n  when: {path: .a, equals: .spec.replicas}", 4, 'write "{.spec.replicas}"'),
        ("status: Healthy\n  when: {path: .stauts.phase, equals: Up}", 4, "did you mean status?"),
        ("status: Healthy\n  message: '{.Spec.size}'", 4, "did you mean spec?"),
        ("status: Healthy\n  when: {path: obj.status.phase, equals: Up}", 4, "as in Lua"),
        ("when: {path: .a, equals: 1}\n  status: Degraded\n  status: Healthy", 5, "'status' is given twice"),
        ("status: Healthy\n  when:\n  - path: .a\n    equals: 1\n    path: .b", 7, "'path' is given twice"),
    ],
)
@pytest.mark.filterwarnings("ignore:V2DEP02")
def test_a_typo_is_refused_at_load_with_its_line(rule, line, cause):
    with pytest.raises(InputError) as raised:
        judge(f"- {rule}")
    assert (raised.value.file, raised.value.line) == ("health.yaml", line)
    assert cause in raised.value.cause


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "version: 1"), ("[]", "must be a map"), ("rules: []", "version: 1"), ("version: 2\nx: 1", "version 2")],
)
def test_a_file_of_another_shape_or_version_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_rules(text, "health.yaml")


@pytest.mark.filterwarnings("ignore")
def test_every_path_that_loads_can_be_evaluated():
    parts = [".ready", ".zones", ".conditions", "..type", ".*", "[*]", "[-9]", "[::0]", "[0,1]", "&", "|", " where "]
    parts += ["(", ")", "[?(@", ")]", "@", "$", ">1", "=='a'", "&&", " + ", " - ", "1.5", "9" * 400, "[/type]", "spec"]
    rng, loaded = random.Random(1), 0
    for _ in range(500):
        try:
            find = compile_path(".status" + "".join(rng.choices(parts, k=rng.randint(1, 4))))
        except ValueError:
            continue
        loaded += 1
        assert isinstance(find(OBJECT), list)
    assert loaded > 30


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("both", ["&", "&&"])
def test_a_filter_can_ask_for_two_things(both):
    assert compile_path(f'.status.conditions[?(@.type=="Ready" {both} @.status=="True")].type')(OBJECT) == ["Ready"]
