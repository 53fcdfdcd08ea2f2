"""`test`, `checks` and `export` on CEL checks."""

import json

import pytest

from tests.unit.checks.support import WIDGET, write

FLUX = """
    kind: Kustomization
    metadata: {name: apps}
    spec:
      healthCheckExprs:
        - {apiVersion: acme.example.com/v1, kind: Widget, current: status.phase == 'Up', failed: status.phase == 'Down'}
"""
CASES = """
    tests:
      - input: {apiVersion: acme.example.com/v1, kind: Widget, status: {phase: Up}}
        healthStatus: {status: Healthy, reason: Current}
      - input: {apiVersion: acme.example.com/v1, kind: Widget, status: {phase: Down}}
        healthStatus: {status: Degraded}
      - input: {apiVersion: acme.example.com/v1, kind: Widget}
        healthStatus: {status: Progressing, message: other words}
"""


@pytest.mark.parametrize(
    ("file", "flags"),
    [("flux.yaml", ["-c", "flux.yaml"]), (f"c/{WIDGET}/flux.yaml", []), (f"c/{WIDGET}/health.yaml", [])],
)
def test_cases_run_against_cel_that_is_given_or_lies_beside_them(cli, tmp_path, file, flags):
    write(tmp_path, {file: FLUX, f"c/{WIDGET}/health_test.yaml": CASES})
    done = cli("test", "c", *flags)
    assert (done.code, done.err) == (1, "")
    assert "2 passed, 1 failed" in done.out
    assert "waiting for the field status" in done.out


def test_a_kustomization_that_is_a_cases_input_is_no_check(cli, tmp_path):
    cases = "tests: [{inputPath: ./flux.yaml, healthStatus: {status: Healthy, message: lua}}]"
    script = 'return {status = "Healthy", message = "lua"}'
    broken = "apiVersion: a.io/v1\nkind: K\nspec: {healthCheckExprs: [{current: '('}]}"
    write(tmp_path / "c/a.io/K", {"flux.yaml": broken, "health_test.yaml": cases, "health.lua": script})
    assert cli("test", "c").code == 0


def test_checks_lists_it_and_export_says_that_it_cannot_be_exported(cli, tmp_path):
    write(tmp_path, {"flux.yaml": FLUX})
    listed = json.loads(cli("checks", WIDGET, "-c", "flux.yaml", "-o", "json").out)["checks"]
    assert listed == [{"kind": WIDGET, "level": "operator", "form": "cel", "source": "flux.yaml", "shadows": []}]
    done = cli("export", "-c", "flux.yaml")
    assert (done.code, done.out) == (2, "")
    assert f"Argo CD runs only Lua and their checks are CEL: {WIDGET}" in done.err
