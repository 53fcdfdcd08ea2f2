import json

import pytest

from tests.unit.checks.support import WIDGET, says, write


@pytest.fixture(autouse=True)
def tree(tmp_path):
    write(tmp_path / "mine", {f"{at}/health.lua": says("") for at in ("batch/Job", WIDGET, "_.example.com/_")})


def test_the_table_shows_what_a_check_shadows(cli):
    assert [line.split() for line in cli("checks", "batch/Job", "-c", "mine").out.splitlines()] == [
        ["KIND", "LEVEL", "FORM", "SOURCE"],
        ["batch/Job", "operator", "lua", "mine/batch/Job/health.lua"],
        ["shadows", "batch/Job", "(healthkit/customizations/batch/Job/health.lua)"],
        ["batch/Job", "bundled", "lua", "healthkit/customizations/batch/Job/health.lua"],
    ]


@pytest.mark.parametrize("name", [WIDGET, "widgets.acme.example.com", "acme.example.com", "*.example.com/*"])
def test_json_lists_every_check_that_the_named_kind_would_meet(cli, name):
    checks = json.loads(cli("checks", name, "-c", "mine", "-o", "json").out)["checks"]
    shadows = {check["kind"]: [other["kind"] for other in check["shadows"]] for check in checks}
    assert shadows == {WIDGET: ["*.example.com/*"], "*.example.com/*": []}


def test_a_bare_kind_is_found_in_any_case(cli):
    checks = json.loads(cli("checks", "statefulsets", "-o", "json").out)["checks"]
    assert {
        "kind": "apps/StatefulSet",
        "level": "bundled",
        "form": "python",
        "source": "kubernetes",
        "shadows": [],
    } in checks


def test_a_kind_without_a_check_is_said_to_get_the_generic_one(cli):
    assert "get the generic check" in cli("checks", WIDGET).out


def test_a_bare_kind_that_a_wildcard_may_cover_is_asked_for_its_group(cli):
    assert "name its group too" in cli("checks", "Queue", "-c", "mine").err
    assert cli("checks", "other.test/Queue", "-c", "mine").err == ""
