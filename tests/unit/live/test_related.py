"""An installed plugin's `gate_verdict` and `revision`, as a wait gets them."""

import pytest

from healthkit import Evaluator
from tests.unit.checks.support import install_plugin
from tests.unit.diagnosis.scenes import thing
from tests.unit.live.at_gate import at_gate


@pytest.mark.parametrize(
    ("field", "status", "said"),
    [
        ("gate_verdict=lambda it, verdict, context: None", "Healthy", ""),
        ("gate_verdict=lambda it, verdict, context: Verdict('Progressing', 'not yet')", "Progressing", "not yet"),
        ("gate_verdict=lambda *_: Verdict('Degraded'), gate_when=lambda it: False", "Healthy", ""),
        ("gate_verdict=lambda *_: Verdict('Degraded'), gate_when=lambda it: 1 / 0", "Degraded", ""),
        ("gate_verdict=lambda *_: 1 / 0", "Unknown", "in the plugin acme raised ZeroDivisionError"),
        ("gate_verdict=lambda it, verdict, context: context.view.list('v1', 'Pod')", "Unknown", "RBAC forbids it"),
        ("revision=lambda it, context: 'abc'", "Unknown", "returned str, not Revision"),
    ],
)
@pytest.mark.filterwarnings("ignore:the gate_when function")
def test_nothing_passes_on_a_function_that_fails(monkeypatch, tmp_path, field, status, said):
    source = f"@hookimpl\ndef healthkit_kinds(): return [Kind('ConfigMap', {field})]"
    install_plugin(monkeypatch, tmp_path, "acme", source)
    verdict = at_gate(thing("v1", "ConfigMap", "settings"), evaluator=Evaluator(), forbidden=("Pod",)).verdict
    assert (verdict.status, said in verdict.message) == (status, True)
