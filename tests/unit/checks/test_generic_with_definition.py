"""What the generic check makes of an object when it knows the CRD."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from healthkit import Evaluator
from tests.unit.checks.support import definition, resource
from tests.unit.checks.test_generic import JUNK, conditions

KEEPS = {"x-kubernetes-preserve-unknown-fields": True}
OPEN = {"type": "object", **KEEPS}
READY = '.status.conditions[?(@.type=="Ready")].status'


def fields(**properties):
    return {"type": "object", "properties": properties}


def enum(values):
    return {"type": "string", "enum": values.split()}


def judge(crd, status=None, **more):
    kind = f"{crd['spec']['group']}/{crd['spec']['names']['kind']}"
    return Evaluator(definitions=[crd]).evaluate(resource(kind, status=status, **more))


@pytest.mark.parametrize(
    ("crd", "reason"),
    [
        (definition(), "Passive"),
        (definition({"type": "object"}), "Passive"),
        (definition({"type": "object"}, **KEEPS), "Passive"),
        (definition(columns={"Ready": READY}), "Passive"),
        (definition(kind="acme.example.com/PrintJob"), "Passive"),
        (definition(**KEEPS), "NoStatus"),
        (definition(OPEN), "NoStatus"),
        (definition({"type": "string"}), "NoStatus"),
        (definition({"type": "object", "additionalProperties": {"type": "string"}}), "NoStatus"),
        (definition(fields(url={"type": "string"})), "NoStatus"),
    ],
)
def test_a_kind_is_passive_only_if_the_server_would_drop_any_status(crd, reason):
    assert judge(crd).reason == reason


def test_the_objects_own_version_picks_the_schema():
    crd = definition()
    crd["spec"]["versions"].append({**definition(OPEN, {"Ready": READY})["spec"]["versions"][0], "name": "v2"})
    reasons = [judge(crd, apiVersion=f"acme.example.com/{version}").reason for version in ("v1", "v2", "v3")]
    assert reasons == ["Passive", "AwaitingStatus", "NoStatus"]


def test_a_crd_that_keeps_unknown_fields_everywhere_is_not_passive():
    crd = definition()
    crd["spec"]["preserveUnknownFields"] = True
    assert judge(crd).reason == "NoStatus"


@pytest.mark.parametrize(
    ("name", "path", "good", "bad"),
    [
        ("Ready", READY, conditions("Ready=True"), conditions("Ready=False")),
        (
            "Ready",
            ".status.conditions[?( @.type == 'Ready' )].status",
            conditions("Ready=True"),
            conditions("Synced=True"),
        ),
        ("Why", '.status.conditions[?(@.type=="Ready")].reason', conditions("Ready=True"), conditions("Synced=True")),
        ("Status", '.status.conditions[?(@.type=="Up")].message', conditions("Up=True"), conditions("Up=False")),
        ("Found", '.status.conditions[?(@.type=="Discovered")].status', conditions("Discovered=True"), {"url": "x"}),
        ("Ready", '.status.v2.conditions[?(@.type=="Ready")].status', {"v2": conditions("Ready=True")}, {"v2": {}}),
        ("Ready", ".status.conditions.Ready.status", {"conditions": {"Ready": {"status": "True"}}}, {"url": "x"}),
        (
            "State",
            ".status.conditions[-1:].type",
            conditions("Creating=True Running=True"),
            conditions("Running=True Creating=True"),
        ),
        ("Ready", ".status.conditions[0].status", conditions("Ready=True"), {"conditions": []}),
        ("Ready", ".status.ok", {"ok": True}, {"ok": False}),
        ("Ready", ".status.scale.text", {"scale": {"text": "2/2"}}, {"scale": {"text": "1/2"}}),
        ("Phase", ".status['phase']", {"phase": "Running"}, {"phase": ""}),
        ("Health", ".status.cluster.colour", {"cluster": {"colour": "green"}}, {"cluster": {"colour": "yellow"}}),
        ("Status", ".status.parts[0].summary", {"parts": [{"summary": "Ready"}]}, {"parts": [{"summary": "Pending"}]}),
        ("Sync", ".status.syncState", {"syncState": "Synced"}, {"url": "x"}),
    ],
)
def test_a_readiness_column_is_awaited_and_then_decides(name, path, good, bad):
    crd = definition(OPEN, {"Age": ".metadata.creationTimestamp", name: path})
    assert (judge(crd).status, judge(crd).reason) == ("Progressing", "AwaitingStatus")
    assert judge(crd, {"observedGeneration": 1}).status == "Progressing"
    assert judge(crd, bad).status == "Progressing"
    assert judge(crd, good).status == "Healthy"
    assert judge(crd, good).reason != "UnreadStatus"


@pytest.mark.parametrize(
    ("name", "path", "schema"),
    [
        ("State", ".spec.state", OPEN),
        ("Version", ".status.version", OPEN),
        ("Status", ".status.message", OPEN),
        ("Last Backup Status", ".status.lastBackupStatus", OPEN),
        ("Degraded", '.status.conditions[?(@.type=="Degraded")].status', OPEN),
        ("Limited", '.status.conditions[?(@.type=="Limited")].status', OPEN),
        ("Update", '.status.conditions[?(@.type=="UpdateAvailable")].status', OPEN),
        ("Available", ".status.availableIPs", fields(availableIPs={"type": "integer"})),
        ("Paused", ".status.paused", fields(paused={"type": "boolean"})),
        ("State", ".status.state", fields(state=enum("Primary Replica"))),
        ("Completed", ".status.completed", fields(completed={"type": "string", "format": "date-time"})),
        ("Phase", ".status.phase", fields(url={"type": "string"})),
        ("Phase", ".status.parts[?(].phase", OPEN),
    ],
)
def test_a_column_that_informs_or_cannot_be_filled_is_not_awaited(name, path, schema):
    assert judge(definition(schema, {name: path})).reason == "NoStatus"


def test_a_status_that_is_one_word_can_be_the_column():
    crd = definition({"type": "string"}, {"Status": ".status"})
    assert [judge(crd, status).reason for status in (None, "Pending", "Ready")] == [
        "AwaitingStatus",
        "Pending",
        "Ready",
    ]


def test_only_the_columns_that_best_describe_the_whole_are_awaited():
    synced = READY.replace("Ready", "Synced")
    crd = definition(OPEN, {"Synced": synced, "Ready": READY, "Backup": ".status.backupState"})
    assert judge(crd, conditions("Synced=True")).message == "waiting for its controller to write the condition Ready"
    assert judge(crd, conditions("Ready=True")).status == "Healthy"
    assert judge(crd, conditions("Synced=False/AuthFailed")).status == "Degraded"
    assert judge(definition(OPEN, {"Backup": ".status.backupState"}), conditions("Ready=True")).status == "Healthy"


def test_each_part_that_has_a_column_must_report_and_other_parts_need_not():
    crd = definition(OPEN, {name: READY.replace("Ready", f"{name}Ready") for name in ("Api", "Cache")})
    assert judge(crd, conditions("ApiReady=True")).status == "Progressing"
    assert judge(crd, conditions("ApiReady=True CacheReady=True BackupReady=False")).status == "Healthy"


def test_a_ready_part_does_not_hide_another_column_that_failed():
    crd = definition(OPEN, {name: READY.replace("Ready", name) for name in ("ReconcileSuccess", "PodsReady")})
    assert judge(crd, conditions("PodsReady=True")).status == "Healthy"
    assert judge(crd, conditions("PodsReady=True ReconcileSuccess=False/Error")).status == "Degraded"


def test_a_kind_that_may_be_a_template_is_not_awaited():
    status = fields(conditions={"type": "array"})
    reasons = [judge(definition(status, kind=f"a.io/{kind}")).reason for kind in ("Workflow", "WorkflowRun")]
    assert reasons == ["NoStatus", "AwaitingStatus"]


def test_a_ready_count_that_is_left_out_is_zero():
    crd = definition(fields(readyNodes={"type": "integer"}, url={"type": "string"}), {"Up": ".status.readyNodes"})
    crd["spec"]["versions"][0]["subresources"] = {"scale": {"specReplicasPath": ".spec.pool.wanted"}}
    two, none = {"pool": {"wanted": 2}}, {"pool": {"wanted": 0}}
    assert judge(crd, spec=two).reason == "AwaitingStatus"
    assert judge(crd, {"url": "x"}, spec=two).message == "0 of 2 nodes ready"
    assert judge(crd, {"readyNodes": 2}, spec=two).reason == "Available"
    assert judge(crd, spec=none).status == "Healthy"


@pytest.mark.parametrize(
    ("default", "columns", "expected"),
    [
        ({"observedGeneration": -1}, {}, "AwaitingStatus"),
        ({"phase": "Unknown"}, {"Phase": ".status.phase"}, "AwaitingStatus"),
        (conditions("Accepted=Unknown/Pending"), {}, "Pending"),
        ({"region": "none"}, {}, "NoStatus"),
    ],
)
def test_a_default_status_is_no_word_from_a_controller(default, columns, expected):
    crd = definition({**OPEN, "default": default}, columns)
    assert [judge(crd, status).reason for status in (None, copy.deepcopy(default))] == [expected] * 2


@pytest.mark.parametrize(
    ("values", "value", "expected"),
    [
        ("New Frobbing Frobbed Failed", "Frobbed", "Healthy"),
        ("New Frobbing Frobbed Failed", "Frobbing", "Progressing"),
        ("Pending Created Error", "Created", "Healthy"),
        ("Pending Created Ready", "Created", "Progressing"),
        ("Pending Provisioned Running", "Provisioned", "Progressing"),
        ("Pending Provisioned Failed", "Provisioned", "Healthy"),
        ("Pending Running Succeeded Failed", "Running", "Progressing"),
        ("Pending Running Succeeded Failed Unknown", "Running", "Healthy"),
        ("Primary Replica", "Replica", "Healthy"),
    ],
)
def test_an_enum_helps_to_read_a_phase(values, value, expected):
    assert judge(definition(fields(phase=enum(values))), {"phase": value}).status == expected


def test_an_enum_marks_a_phase_under_any_name():
    crd = definition(fields(outcome=enum("Pending Ready Failed"), onError=enum("Fail Ignore")))
    assert judge(crd, {"outcome": "Failed"}).status == "Degraded"
    assert judge(crd, {"onError": "Fail"}).reason == "UnreadStatus"


def test_a_completion_time_in_the_schema_marks_work_that_ends():
    crd = definition(fields(**{name: {"type": "string"} for name in ("startTime", "completionTime", "phase", "id")}))
    statuses = (None, {"id": "a"}, {"phase": "Running"}, {"phase": "Done"}, {"completionTime": "x"})
    assert [judge(crd, status).status for status in statuses] == ["Progressing"] * 3 + ["Healthy"] * 2


@pytest.mark.parametrize("field", ["lastGeneration", "reconciledGeneration", "lastSyncedGeneration"])
@pytest.mark.parametrize("more", [{}, {"conditions": [{"type": "Ready", "status": "True"}]}])
def test_a_generation_under_another_name_makes_a_status_stale(field, more):
    def reason(status):
        return Evaluator().evaluate(resource(metadata={"generation": 3}, status=status)).reason

    assert reason({field: 2, **more}) == "StaleStatus"
    assert reason({field: 3, "keyGeneration": 1}) == "UnreadStatus"
    assert reason({field: 2, "observedGeneration": 3}) == "NoStatus"


PATHS = st.sampled_from([READY, ".status.phase", ".status.conditions[-1:].type", ".status", ".status.ready", "", "["])


@given(JUNK, JUNK, PATHS)
def test_no_schema_or_status_breaks_the_check(schema, status, path):
    for each in (OPEN, schema, {"properties": schema, "default": schema}):
        assert judge(definition(each, {"Status": path}), status).reason != "CheckFailed"
