"""`-o junit` and `-o markdown`, read back with an XML parser and a CommonMark parser."""

import json
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from healthkit import Cause, Client, ObjectRef, Status, Verdict
from healthkit.cli.render.outcome import print_outcome
from healthkit.cli.render.summary import MOST_BYTES, junit_lines, markdown_lines, of_result
from healthkit.cli.root import run
from healthkit.sync import Outcome, Phase, ResourceReport, Result, Ruling
from tests.documents import ROOT

DUMP = str(ROOT / "examples" / "dump.yaml")
PIECES = ["FOREIGN", "`", "```", "|", "\\", "\n", "\r", "\n\n# ", "<img src=x>", "</details>", "[a](http://b)", "@all"]
PIECES += [" ", "\t", "\x00", "\x1b[31m", "\ud800", "\uffff", "\x85", "\u2028", "]]>", "&amp;", "é", "~~~", "*"]
foreign = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda pieces: "".join(pieces) + "FOREIGN")


def report(name, status=Status.DEGRADED, message="", **more):
    ref = ObjectRef("v1", "Pod", "shop", name)
    return ResourceReport(ref, Verdict(status, message), (Cause(ref, "Why", message, hint=message),), **more)


def summary_with(text):
    reports = (report(text, message=text), report(text, Status.HEALTHY, text))
    result = Result(phase=Phase.FAILED, reason=text, resources=reports, warnings=(text,))
    return of_result(text, result, 1, text, [text], [text])


def outcomes(xml):
    """Each case's name and outcome. The counts must agree with the cases."""
    (suite,) = ElementTree.fromstring(xml)
    found = {
        (case.get("classname"), case.get("name")): next(
            (child.tag for child in case if child.tag != "system-out"), "passed"
        )
        for case in suite.iter("testcase")
    }
    counts = [len(found), *(list(found.values()).count(each) for each in ("failure", "error", "skipped"))]
    assert [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")] == counts
    return {name: outcome for (_, name), outcome in found.items()}


@pytest.fixture
def healthkit(capsys):
    return lambda *arguments: (run(list(map(str, arguments))), capsys.readouterr().out)


@given(foreign)
@settings(derandomize=True, deadline=None, max_examples=150)
def test_junit_is_valid_whatever_a_message_holds(text):
    xml = "\n".join(junit_lines(summary_with(text)))
    assert list(outcomes(xml.encode("ascii")).values()) == ["failure", "failure", "passed"]


@given(foreign)
@settings(derandomize=True, deadline=None, max_examples=150)
def test_foreign_text_is_only_ever_code_in_markdown(text):
    def outside_code(text):
        page = "\n".join(markdown_lines(summary_with(text))).encode().decode()
        tokens = [
            each for block in MarkdownIt("js-default", {"html": True}).parse(page) for each in block.children or [block]
        ]
        return [(each.type, "" if each.type in ("fence", "code_inline") else each.content) for each in tokens]

    assert outside_code("x" + text) == outside_code("plain")
    assert "FOREIGN" not in str(outside_code(text))


@pytest.mark.parametrize("message", ["short", "é" * 9_000, "`" * 9_000, "line\n" * 3_000], ids=lambda text: text[:4])
def test_markdown_fits_a_comment_and_has_failures_first(message):
    reports = [report(f"good-{n}", Status.HEALTHY, message[:400]) for n in range(3_000)]
    reports += [report(f"bad-{n}", message=message) for n in range(20)]
    result = Result(phase=Phase.FAILED, resources=tuple(reports), warnings=(message,) * 500)
    page = "\n".join(markdown_lines(of_result("wait", result, 1, message, [message], [message] * 9)))
    assert len(page.encode()) <= MOST_BYTES
    assert page.index("bad-0") < page.index("3,000 passed") < page.rindex("more are left out")


def links_in_markdown(link):
    degraded = ResourceReport(ObjectRef("v1", "Pod", "shop", "a"), Verdict(Status.DEGRADED, hint="Look.", link=link))
    summary = of_result("wait", Result(phase=Phase.FAILED, resources=(degraded,)), 1, "failed", [], [])
    assert "hint: Look." in ElementTree.fromstring("\n".join(junit_lines(summary))).findall(".//failure")[1].text
    parser = MarkdownIt("js-default", {"html": True})
    parser.validateLink = lambda url: True
    tokens = [each for block in parser.parse("\n".join(markdown_lines(summary))) for each in block.children or ()]
    assert not any(each.type in ("html_inline", "image") for each in tokens)
    return [each.attrs["href"] for each in tokens if each.type == "link_open"]


@pytest.mark.parametrize(
    ("link", "targets"),
    [
        ("https://wiki.example.com/disk?a=1#full", ["https://wiki.example.com/disk?a=1#full"]),
        ("http://a/><img>[b](c)`\x1b", ["http://a/%3E%3Cimg%3E%5Bb%5D%28c%29%60%1B"]),
        *((other, []) for other in ("javascript:alert(1)", "ftp://a/b", "//a/b", " https://a", "https://a\n# b")),
    ],
)
def test_only_a_web_address_becomes_a_link(link, targets):
    assert links_in_markdown(link) == targets


def test_an_object_whose_gate_is_skipped_is_no_failing_case(capsys):
    skipped = report("db", ruling=Ruling(ObjectRef("v1", "Pod", "shop", "db"), Outcome.PASS, "GateSkipped"))
    print_outcome("wait", Result(phase=Phase.FAILED, resources=(report("web"), skipped)), "junit")
    assert outcomes(capsys.readouterr().out) == {"wait": "failure", "Pod/web": "failure", "Pod/db": "skipped"}


def test_a_failure_of_no_object_is_a_failing_case(capsys):
    reports = (report("web", Status.HEALTHY), report("db", Status.MISSING, result="NotReached"))
    result = Result(phase=Phase.FAILED, message="ci-7 has the Lease", timed_out=True, resources=reports)
    assert print_outcome("sync shop", result, "junit") == 3
    xml = capsys.readouterr().out
    assert outcomes(xml) == {"sync shop": "failure", "Pod/web": "passed", "Pod/db": "skipped"}
    assert "ci-7 has the Lease" in ElementTree.fromstring(xml).find(".//failure").text


@pytest.fixture
def drift(healthkit, monkeypatch):
    results = {"same": "Unchanged", "new": "WouldCreate", "old": "WouldPrune", "late": "Deferred", "hook": "WouldRun"}
    reports = tuple(report(name, Status.HEALTHY, "why", result=result) for name, result in results.items())
    result = Result(phase=Phase.SUCCEEDED, resources=reports, diffs={reports[1].object: "+a"})
    monkeypatch.setattr(Client, "sync", lambda *_, **__: result)
    return lambda *flags: healthkit("sync", "shop", "-f", DUMP, "--dry-run", *flags)


def test_drift_is_a_failing_case_only_with_exit_code(drift):
    code, xml = drift("--exit-code", "-o", "junit")
    failing = [name for name, outcome in outcomes(xml).items() if outcome == "failure"]
    assert (code, failing) == (4, ["dry run of shop", "Pod/new", "Pod/old", "Pod/late"])
    assert ElementTree.fromstring(xml).findall(".//failure")[1].text == "WouldCreate: why"
    code, xml = drift("-o", "junit")
    assert code == 0 and "failure" not in outcomes(xml).values()


def test_drift_in_markdown_keeps_the_deletions_and_the_diffs_first(drift):
    first, _, rest = drift("--exit-code", "-o", "markdown")[1].partition("```diff")
    assert first.startswith("### Failed") and "**WouldPrune** `Pod/old`" in first and "Pod/new" not in first
    assert "<summary>2 would change" in rest


@pytest.mark.parametrize(("reason", "code", "outcome"), [("Terminated", 0, "passed"), ("HookNotKilled", 1, "failure")])
def test_the_report_of_terminate_agrees_with_its_exit_code(healthkit, monkeypatch, reason, code, outcome):
    monkeypatch.setattr(Client, "terminate", lambda *_, **__: Result(phase=Phase.TERMINATED, reason=reason))
    found, xml = healthkit("terminate", "shop", "-o", "junit")
    assert (found, outcomes(xml)) == (code, {"sync shop": outcome})


def test_what_does_not_fail_the_command_is_no_failing_case(healthkit, tmp_path):
    hook = {"name": "hook", "annotations": {"helm.sh/hook": "test"}}
    objects = [
        {"apiVersion": "v1", "kind": "Pod", "metadata": hook, "status": {"phase": "Failed"}},
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}},
    ]
    (tmp_path / "objects.json").write_text(json.dumps(objects))
    code, xml = healthkit("check", "-f", tmp_path / "objects.json", "-o", "junit")
    assert (code, outcomes(xml)) == (0, {"check": "passed", "Pod/hook": "skipped", "ConfigMap/settings": "passed"})


@pytest.mark.parametrize(
    "command", [("check", "-f", DUMP), ("scan", "-f", DUMP), ("test", ROOT / "examples" / "customizations")]
)
def test_the_exit_code_is_that_of_the_table_and_the_report_agrees(healthkit, command):
    code, _ = healthkit(*command)
    (junit_code, xml), (markdown_code, page) = (healthkit(*command, "-o", each) for each in ("junit", "markdown"))
    assert junit_code == markdown_code == code
    assert len(outcomes(xml)) > 1
    assert ("failure" in outcomes(xml).values()) == page.startswith("### Failed") == (code != 0)


def test_a_failed_case_says_what_differs(healthkit, tmp_path):
    (tmp_path / "map.yaml").write_text("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
    (tmp_path / "health_test.yaml").write_text("tests: [{inputPath: map.yaml, healthStatus: {status: Degraded}}]")
    code, xml = healthkit("test", tmp_path, "-o", "junit")
    assert (code, outcomes(xml)) == (1, {"test": "failure", "map.yaml": "failure"})
    assert "expected Degraded" in xml


def test_a_command_that_cannot_run_still_writes_a_report(healthkit, tmp_path):
    code, xml = healthkit("check", "-f", tmp_path / "absent.yaml", "-o", "junit")
    assert (code, outcomes(xml)) == (2, {"check": "error"})
    assert "absent.yaml" in xml


def test_bad_usage_and_a_bug_write_a_report_too(healthkit, monkeypatch):
    monkeypatch.setattr(Client, "check", lambda *_, **__: 1 / 0)
    for flags in (["-A"], []):
        code, xml = healthkit("check", "-f", DUMP, "-o", "junit", *flags)
        assert (code, outcomes(xml)) == (2, {"check": "error"})


def test_errors_suggest_commands_as_the_program_was_started(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["/usr/bin/kubectl-healthkit"])
    assert run(["wait"]) == 2
    error = capsys.readouterr().err
    assert "`kubectl healthkit wait deploy/web`" in error
    assert "See 'kubectl healthkit wait --help'" in error


def test_markdown_shows_what_is_deleted_or_kept_without_unfolding_and_before_the_diffs():
    results = {"same": "Unchanged", "old": "WouldPrune", "data": "Kept"}
    reports = tuple(report(name, Status.HEALTHY, result=result) for name, result in results.items())
    summary = of_result("dry run", Result(phase=Phase.SUCCEEDED, resources=reports), 0, "passed", [], ["+a"])
    first, _, rest = "\n".join(markdown_lines(summary)).partition("```diff")
    assert "**WouldPrune** `Pod/old`" in first and "**Kept** `Pod/data`" in first
    assert "<summary>1 passed" in rest and "Pod/same" in rest


def test_an_object_that_was_not_judged_is_given_no_status():
    reports = (
        report("web", result="Applied"),
        report("db", Status.MISSING, result="NotReached"),
        report("alert", Status.HEALTHY, result="Skipped"),
    )
    summary = of_result("sync", Result(phase=Phase.FAILED, resources=reports), 1, "failed", [], [])
    assert [item.label for item in summary.items] == ["Degraded, Applied", "NotReached", "Skipped"]
