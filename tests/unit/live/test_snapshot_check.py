"""`check` with no type, on a snapshot of ours."""

from unittest import mock

import pytest

from healthkit import Evaluator, ObjectRef
from healthkit.live.clock import Clock
from healthkit.live.select import Selection
from healthkit.live.snapshot_check import check_snapshot
from healthkit.manifests.dumps.dump import Dump, Index, Read, Unread
from healthkit.model.times import utc_now
from tests.unit.live.test_scan_rules import condition, thing

WIDGET = thing("acme.example.com/v1", "Widget", "one", status={"conditions": [condition("Ready", True)]})
SERVICES, GADGETS = ObjectRef("v1", "Service", "", ""), ObjectRef("acme.example.com/v1", "Gadget", "", "")


def check(namespace="", **index):
    dump = Dump([WIDGET], index=Index(time=utc_now(), **index))
    return check_snapshot(dump, Evaluator(), Selection(namespace=namespace), Clock(), brief=True)


@pytest.mark.parametrize(
    ("listed", "answer", "status"),
    [(SERVICES, 403, "Unknown"), (GADGETS, 403, "Healthy"), (GADGETS, 503, "Unknown"), (GADGETS, 404, "Healthy")],
)
def test_a_failed_list_is_unknown_or_else_is_named(listed, answer, status):
    reports = check(unread=[Unread(listed, "things", True, answer, "no")], skipped=[("things", "Failed", "no")])
    assert (reports.status, "things" in reports.not_checked) == (status, status == "Healthy")


def test_a_list_that_failed_only_elsewhere_leaves_a_namespace_healthy():
    unread = [Unread(SERVICES, "services", True, 403, "no")]
    assert check("shop", unread=unread).status == "Unknown"
    assert check("shop", unread=unread, answered=[Read("", "Service", "shop")]).status == "Healthy"
    nodes = Unread(ObjectRef("v1", "Node", "", ""), "nodes", False, 503, "no")
    assert check("shop", unread=[nodes]).status == "Healthy"


def test_each_object_is_judged_once():
    with mock.patch.object(Evaluator, "_judge", autospec=True, side_effect=Evaluator._judge) as judge:
        assert (len(check()), judge.call_count) == (1, 1)
