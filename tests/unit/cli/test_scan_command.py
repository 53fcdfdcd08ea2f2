import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from healthkit import Cause, Change, ObjectRef, Problem, Problems, Severity, Skipped
from healthkit.cli.render.problems import scan_lines
from healthkit.cli.render.text import Style
from healthkit.cli.root import run
from healthkit.diagnosis.problem_wording import affected_in_words
from tests.unit.live.test_scan_rules import ago, app, pod, thing

NOW = datetime(2026, 1, 5, 10, tzinfo=UTC)


def deployments(count, namespaces=1):
    return [ObjectRef("apps/v1", "Deployment", f"ns{n % namespaces}", f"web-{n}") for n in range(count)]


def lines_of(found, scanned=9, skipped=()):
    problems = Problems(found)
    problems.scanned, problems.skipped = scanned, skipped
    return list(scan_lines(problems, Style(), NOW))


@pytest.fixture
def scan(tmp_path, capsys):
    def scan(objects, *flags):
        (tmp_path / "dump.json").write_text(json.dumps(objects))
        return run(["scan", "-f", str(tmp_path / "dump.json"), *flags]), capsys.readouterr()

    return scan


def test_a_problem_is_its_root_cause_one_hint_and_what_it_affects():
    root = Cause(ObjectRef("v1", "Pod", "ns0", "web-0-x"), "CrashLoop", "exited\x1b[2J", hint="Read its log.")
    tree = Cause(deployments(1)[0], "Unavailable", "0 of 1", hint="Start with the pod.", causes=(root,))
    words = {"root": root, "id": "1", "cluster": "prod", "workload": deployments(1)[0]}
    since, affected = NOW - timedelta(minutes=12), tuple(deployments(60))
    assert lines_of([Problem(**words, severity=Severity.CRITICAL, since=since, affected=affected, causes=(tree,))]) == [
        "CRITICAL  Deployment/web-0 in ns0: exited\\x1b[2J, for 12m",
        "   hint: Read its log.",
        "   affects: 59 Deployments in ns0 (web-1, web-2, web-3 and 56 more)",
        "   reason: CrashLoop of Pod/web-0-x, id 1",
        "",
        "✗ 1 problem (1 critical) in 9 objects",
    ]


def hanging_init_container():
    hanging = pod("web", "unready", initContainers=[{"name": "main"}])
    status = hanging["status"]
    status |= {"phase": "Pending", "initContainerStatuses": status.pop("containerStatuses")}
    return hanging


@pytest.mark.parametrize(
    ("stuck", "ages"),
    [
        (hanging_init_container(), ["1h"]),
        (pod("web", "unready"), ["1h"]),
        (thing("v1", "Pod", "web", spec={"schedulerName": "batch"}, status={"phase": "Pending"}), ["1h"]),
        (pod("web", "ImagePullBackOff"), ["1h"]),
        # That of this run, and that of the problem, can differ.
        (pod("web", "unready", restarts=1), ["1h", "1h"]),
    ],
)
def test_a_problems_line_gives_its_age_once(scan, stuck, ages):
    _, printed = scan([stuck], "--now", ago(0))
    assert re.findall(r"for (?:up to )?(\d+h)", printed.out.splitlines()[0]) == ages


def test_the_changes_of_one_write_share_a_line_and_the_nearest_has_its_undo():
    (web,), config = deployments(1), ObjectRef("v1", "ConfigMap", "ns0", "conf")
    rollout = {"time": NOW - timedelta(seconds=20), "by": "helm", "hint": "Go back."}
    container = "spec.template.spec.containers[app]"
    changes = (
        Change(web, "revision", before="7", after="8", **rollout),
        Change(web, f"{container}.resources.limits.memory", before="1Gi", after="128Mi", **rollout),
        Change(web, f"{container}.env[A].value", before="", after="\x1b", **rollout),
        Change(config, "data.*", NOW - timedelta(minutes=5), hint="Edit it."),
    )
    words = {"id": "1", "cluster": "", "severity": Severity.WARNING, "since": NOW, "affected": (web,)}
    assert lines_of([Problem(**words, root=Cause(web, "Slow", "is slow"), changes=changes)])[1:4] == [
        "   changed: revision 7 to 8, app's limits.memory 1Gi to 128Mi, app's env[A].value (none) to \\x1b, "
        "by helm, 20s before",
        "   changed: ConfigMap/conf something in data, 5m before",
        "   undo: Go back.",
    ]


def test_what_is_affected_names_its_namespaces():
    assert affected_in_words(deployments(2)) == "Deployment/web-0, Deployment/web-1 in ns0"
    assert affected_in_words(deployments(2, 2)) == "Deployment/web-0 in ns0, Deployment/web-1 in ns1"
    assert affected_in_words(deployments(4, 4)).startswith("4 Deployments in 4 namespaces (ns0/web-0, ")


def test_the_last_line_never_says_no_problems_without_what_was_not_read():
    assert lines_of([]) == ["✓ no problems in 9 objects"]
    assert lines_of([], scanned=0) == ["… found no objects to scan"]
    skipped = (Skipped("a", "*", "Unreachable", "refused"), *(Skipped("b", it, "Forbidden") for it in ("jobs", "pods")))
    assert lines_of([], skipped=skipped) == [
        "not read: the cluster a (Unreachable: refused)",
        "not read: jobs, pods (Forbidden)",
        "",
        "… no problems in 9 objects, but 1 cluster and 2 types could not be read",
    ]
    broken = (Skipped("", "plugin acme", "PluginNotLoaded", "no module"),)
    assert lines_of([], skipped=broken)[-1] == "… no problems in 9 objects, but 1 plugin could not be read"


def test_fail_on_narrows_the_exit_code(scan):
    sound, limping, down = app("web", "ready"), app("web", "ready", "ErrImagePull"), app("web", "ErrImagePull")
    assert [scan(each)[0] for each in (sound, limping, down)] == [0, 1, 1]
    assert [scan(each, "--fail-on", "critical")[0] for each in (sound, limping, down)] == [0, 0, 1]


@pytest.mark.parametrize("states", [["ready"], ["ErrImagePull"]])
def test_the_json_is_one_document(scan, states):
    document = json.loads(scan(app("web", *states) + app("api", *states, tag="2"), "-o", "json")[1].out)
    assert list(document) == ["version", "scanned", "tooNew", "skipped", "problems", "silenced"]
    assert len(document["problems"]) == 2 * (states != ["ready"])


def crashing(count):
    return [each for n in range(count) for each in app(f"web{n}", "CrashLoopBackOff", restarts=3, since=60)]


def test_more_than_five_problems_get_one_line_each_unless_all_are_asked_for(scan):
    def headlines(count, *flags):
        lines = scan(crashing(count), *flags)[1].out.splitlines()
        return sum(line.startswith("CRITICAL") for line in lines), sum("reason: " in line for line in lines)

    assert [headlines(5), headlines(6), headlines(6, "--full")] == [(5, 5), (6, 0), (6, 6)]


def test_the_id_in_a_line_picks_its_problem(scan):
    _, id, subject, *_ = scan(crashing(6))[1].out.splitlines()[3].split()
    code, printed = scan(crashing(6), "--problem", id)
    assert (code, printed.out.count("CRITICAL")) == (1, 1)
    assert printed.out.startswith(f"CRITICAL  {subject} in shop: ") and "hint: " in printed.out
    (only,) = json.loads(scan(crashing(6), "--problem", id, "-o", "json")[1].out)["problems"]
    assert only["id"].startswith(id)


@pytest.mark.parametrize(("id", "words"), [("zz", "no problem has the id"), ("", "give more of it")])
def test_an_id_that_picks_no_one_problem_is_an_error(scan, id, words):
    code, printed = scan(crashing(2), "--problem", id)
    assert (code, printed.out, words in printed.err) == (2, "", True)


def test_one_line_fits_the_terminal_and_keeps_its_age():
    root = Cause(deployments(1)[0], "Slow", "a long story " * 20, certain=False)
    words = {"id": "0123456789", "cluster": "", "severity": Severity.WARNING, "affected": tuple(deployments(3))}
    problems = Problems([Problem(**words, root=root, since=NOW - timedelta(days=2), is_since_exact=False)] * 6)
    line = next(scan_lines(problems, Style(width=120), NOW))
    assert line.startswith("WARNING   01234567  Deployment/web-0 in ns0: (a guess) a long story")
    assert line.endswith("..., for up to 2d, affects 2 more") and len(line) <= 120
    narrow = list(scan_lines(problems, Style(width=50), NOW))[:-1]
    assert max(map(len, narrow)) <= 50 and " ".join(" ".join(narrow).split()).count("for up to 2d") == 6


def test_the_last_line_counts_what_is_too_new_to_judge(scan):
    starting = app("web", "ContainerCreating", "ContainerCreating", rolled_out=False, age=5)
    code, printed = scan([*starting, thing("v1", "Service", "other", spec={})])
    assert (code, printed.out) == (0, "… no problems in 5 objects; 1 is too new to judge\n")


@pytest.mark.parametrize(
    "flags", [["--watch"], ["--contexts", "a"], ["--context", "a"], ["--grace", "5"], ["-l", "=="]]
)
def test_bad_usage_is_refused(scan, flags):
    code, printed = scan(app("web", "ready"), *flags)
    assert (code, printed.out) == (2, "")
    assert flags[0] in printed.err or "selector" in printed.err


@pytest.mark.parametrize("flags", [["-n", "shpo"], ["-l", "app=wbe"]])
def test_a_dump_in_which_nothing_matches_is_no_good_news(scan, flags):
    code, printed = scan(app("web", "ready"), *flags)
    assert (code, printed.out) == (2, "")
    assert "no objects to scan" in printed.err and flags[1] in printed.err
