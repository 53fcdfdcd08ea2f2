import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from healthkit_builtin import on_demand
from healthkit_builtin.on_demand import OnDemand

ASK_ABOUT_A_HEALTHY_DEPLOYMENT = """
import sys
from healthkit import Evaluator, Status, Verdict
from healthkit.diagnosis import may_have_gate_findings, needs_causes

asked = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {}}, Verdict(Status.HEALTHY), Evaluator()
assert needs_causes(*asked) and not may_have_gate_findings(*asked)
print(*(name for name in sys.modules if name.startswith(("healthkit_builtin.causes.", "healthkit_builtin.findings."))))
"""


def test_a_rollout_that_goes_well_imports_only_the_tables():
    loaded = subprocess.check_output([sys.executable, "-c", ASK_ABOUT_A_HEALTHY_DEPLOYMENT], text=True).split()
    assert sorted(loaded) == ["healthkit_builtin.causes.table", "healthkit_builtin.findings.table"]


def test_a_function_is_called_with_its_arguments_and_names_its_own_module():
    scale_target_of = OnDemand("findings.at_gate").scale_target_of
    assert scale_target_of({"spec": {"scaleTargetRef": {"kind": "Deployment", "name": "web"}}}).name == "web"
    assert scale_target_of.__module__ == "healthkit_builtin.findings.at_gate"


def test_two_threads_never_import_at_once(monkeypatch):
    together = threading.Barrier(2, timeout=0.1)

    def import_module(name):
        together.wait()

    monkeypatch.setattr(on_demand, "import_module", import_module)
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(OnDemand(name).function) for name in ("one", "another")]
    assert [type(call.exception()) for call in calls] == [threading.BrokenBarrierError] * 2
