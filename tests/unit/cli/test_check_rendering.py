import json
from dataclasses import replace
from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from healthkit import Cause, ObjectRef, Status, Verdict
from healthkit.cli.commands.check import table_lines
from healthkit.cli.render import table
from healthkit.cli.render.causes import message_of, report_lines
from healthkit.cli.render.streams import json_lines
from healthkit.cli.render.text import Style, cell_width, plain, shortened, wrap
from healthkit.diagnosis.root_cause import with_next_steps
from healthkit.model.json_forms import check_json, result_json
from healthkit.model.report import ResourceReport
from healthkit.model.results import Phase, Result

SECRET = Cause(ObjectRef("v1", "Secret", "vault", "db"), "Late", "made in a later wave", certain=False)
POD = Cause(
    ObjectRef("v1", "Pod", "shop", "m-1"), "SecretNotFound", "cannot start", hint="Create it.", causes=(SECRET,)
)
OTHER_POD = Cause(ObjectRef("v1", "Pod", "shop", "m-2"), "CrashLoop", "exit 1:\nno \x1b[1mdatabase")


def job(message="0 of 1 completions", causes=(), name="migrate", **extra):
    return ResourceReport(
        ObjectRef("batch/v1", "Job", "shop", name), Verdict(Status.PROGRESSING, message), causes, **extra
    )


def test_certain_root_causes_come_before_guesses():
    assert list(report_lines(job(causes=with_next_steps((POD, OTHER_POD))), Style())) == [
        "Job/migrate  Progressing  0 of 1 completions",
        "├─ Pod/m-2  exit 1:",
        r"│  no \x1b[1mdatabase",
        "└─ Secret/db in vault  (a guess) made in a later wave",
        "   hint: Create it.",
        "   via Pod/m-1  cannot start",
    ]


def test_a_tree_can_be_drawn_in_ascii():
    assert "".join(report_lines(job(causes=(POD, OTHER_POD)), Style(unicode=False))).isascii()


def test_a_message_wraps_in_its_column_where_there_is_room():
    assert list(table_lines([job("word " * 11)], Style(width=80))) == [
        "NAMESPACE  NAME         STATUS       MESSAGE",
        "shop       Job/migrate  Progressing  word word word word word word word word",
        "                                     word word word",
    ]


@given(st.text("ab 界\n", max_size=200), st.text("n", min_size=1, max_size=55))
def test_a_terminal_gets_all_of_every_message_within_80_columns(message, name):
    cause = Cause(ObjectRef("v1", "Pod", "shop", name), "X", message, hint=message)
    lines = list(table_lines([job(message, (cause,), name)], Style(width=80)))
    assert max(map(cell_width, lines)) <= 80
    assert "".join(lines).count("界") == 3 * message.count("界")


@given(st.text(), st.integers(2, 30))
def test_wrapping_loses_only_spaces(text, width):
    text = plain(text)
    assert "".join("".join(wrap(text, width)).split()) == "".join(text.split())


def test_only_what_could_steer_a_terminal_is_spelled_out():
    assert plain("é界👩\u200d💻\r\x07\x9b\u2066\udc80") == "é界👩\u200d💻" + r"\r\x07\x9b\u2066\udc80"


def test_a_checks_hint_and_link_follow_its_verdict_unless_it_is_healthy():
    link = "https://wiki.example.com/" + "x" * 80
    verdict = Verdict(Status.DEGRADED, "full", hint="Grow the disk.", link=link)
    report = replace(job(causes=(replace(OTHER_POD, message="exit 1", link="https://a/\x1b[2J"),)), verdict=verdict)
    advice = ["hint: Grow the disk.", f"link: {link}", "└─ Pod/m-2  exit 1", r"link: https://a/\x1b[2J"]
    assert [line.strip() for line in report_lines(report, Style(width=80))][1:] == advice
    assert [line.strip() for line in table_lines([report], Style())][2:] == advice
    sound = replace(job(), verdict=replace(verdict, status=Status.HEALTHY))
    assert len(list(report_lines(sound, Style()))) == 1


def listing(titles, rows, style):
    rows = [table.Row(table.cells_of(*cells), message) for *cells, message in rows]
    return list(table.table_lines(titles.split(), rows, style))


def test_a_listing_keeps_text_as_text_and_wraps_only_on_a_terminal():
    rows = [("[red]a :smile:\x1b[2J", "", "word " * 12 + "[/b]"), ("界", "b", "")]
    assert listing("ONE TWO MESSAGE", rows, Style()) == [
        "ONE                    TWO  MESSAGE",
        r"[red]a :smile:\x1b[2J  -    " + "word " * 12 + "[/b]",
        "界                     b",
    ]
    narrow = listing("ONE TWO MESSAGE", rows, Style(width=60))
    assert max(map(cell_width, narrow)) <= 60 and "".join(narrow).count("word") == 12


def test_columns_that_a_terminal_has_no_room_for_go_on_in_the_next_line():
    rows = [("shop", "blog", "Missing", "rollback", "Succeeded", "2026-01-05T09:12:40Z", "ConfigMap/theme: it is gone")]
    assert listing("NAMESPACE APP HEALTH LAST PHASE STARTED MESSAGE", rows, Style(width=50)) == [
        "NAMESPACE  APP   HEALTH   LAST      PHASE",
        "    STARTED",
        "shop       blog  Missing  rollback  Succeeded",
        "    2026-01-05T09:12:40Z",
        "    ConfigMap/theme: it is gone",
    ]


WORDS = st.text("ab界", min_size=1, max_size=20)


@given(st.lists(st.tuples(WORDS, WORDS, WORDS, st.lists(WORDS).map(" ".join))), st.integers(44, 120), st.booleans())
def test_a_table_fits_the_terminal_and_breaks_no_word_that_fits_a_line(rows, width, colour):
    lines = listing("ONE TWO THREE MESSAGE", rows, Style(width=width, colour=colour))
    assert max(map(cell_width, lines)) <= width
    words = [word for word in " ".join(lines).split() if not word.strip("ab界")]
    assert words == [word for row in rows for cell in row for word in cell.split()]


def test_a_path_that_is_longer_than_the_line_is_broken_after_a_slash():
    assert wrap("customizations/batch/Job/health.lua", 28) == ["customizations/batch/Job/", "health.lua"]


@pytest.mark.parametrize(("text", "width"), [("界a", 3), ("e\u0301", 1), ("└─ █", 4), ("\x1b[31mred\x1b[0m", 3)])
def test_the_width_of_text_is_what_a_terminal_gives_it(text, width):
    assert cell_width(text) == width


def test_a_line_that_is_cut_still_ends_its_colour():
    assert shortened("a \x1b[2m界界界\x1b[0m b", 6, Style()) == "a \x1b[2m界\x1b[0m…"


def test_json_has_the_weight_and_the_runbook_of_a_verdict_and_of_a_cause():
    fields = {"hint": "Grow it.", "link": "https://wiki.example.com/disk", "severity": "critical"}
    cause = Cause(POD.object, "DiskFull", "full", fault=True, since=datetime(2026, 1, 5, tzinfo=UTC), **fields)
    report = replace(job(causes=(cause,)), verdict=Verdict(Status.DEGRADED, **fields))
    document = check_json(Status.DEGRADED, [report])
    text = "".join(json_lines(document))
    (entry,) = json.loads(text)["resources"]
    assert fields.items() <= entry.items()
    assert (fields | {"fault": True, "since": "2026-01-05T00:00:00Z"}).items() <= entry["causes"][0].items()
    assert msgspec.json.decode(text, type=type(document)) == document


def test_json_carries_causes_and_only_the_keys_that_apply():
    reports = [job(causes=(POD,)), job(result="Applied", assumed=True)]
    document = json.loads("".join(json_lines(result_json(Result(phase=Phase.FAILED, resources=reports)))))
    first, second = document["resources"]
    assert document["phase"] == "Failed"
    assert {key: second[key] for key in second.keys() - first.keys()} == {"result": "Applied", "assumed": True}
    assert first["causes"][0]["causes"] == [
        {"object": {"apiVersion": "v1", "kind": "Secret", "namespace": "vault", "name": "db"}, "reason": "Late"}
        | {"message": "made in a later wave", "hint": "", "terminal": False, "certain": False, "causes": []}
        | {"link": "", "fault": False, "severity": None, "since": None}
    ]


@given(st.lists(st.text(), max_size=3))
@example(["\ud800 \x9b \u202e"])
def test_json_keeps_any_text_as_it_was(messages):
    text = "".join(json_lines(check_json(Status.HEALTHY, [job(message, name=message) for message in messages])))
    assert text.isascii()
    assert [entry["message"] for entry in json.loads(text)["resources"]] == messages


@pytest.mark.parametrize(("api_version", "shown"), [("example.com/v1", "no status to go on (assumed)"), ("v1", "")])
def test_a_custom_resource_with_no_status_is_shown_as_assumed(api_version, shown):
    report = ResourceReport(ObjectRef(api_version, "Thing", "", "a"), Verdict(Status.HEALTHY, reason="NoStatus"))
    assert message_of(report) == shown
