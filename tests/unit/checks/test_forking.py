"""A child that is forked while another thread evaluates can evaluate too."""

import json
import subprocess
import sys

import pytest

from tests.unit.checks.support import WIDGET, install_plugin, resource, write

# The thread is held up in the middle of its work: in a slow check, or in each import that the evaluation makes.
FORK = """
import json, os, signal, sys, threading, time
sys.path += sys.argv[3:]
from healthkit import Evaluator

evaluator, obj, busy = Evaluator([sys.argv[1]]), json.loads(sys.argv[2]), threading.Event()

def hold_up_imports(event, args):
    if event == "exec" and threading.current_thread().name == "other" and not busy.is_set():
        busy.set()
        time.sleep(0.3)

sys.addaudithook(hold_up_imports)
slow = {**obj, "slow": True, "metadata": {"slow": True}}
other = threading.Thread(target=evaluator.evaluate, args=[slow], name="other")
other.start()
busy.wait(0.2)
if (child := os.fork()) == 0:
    signal.alarm(20)
    print(evaluator.evaluate(obj).status, flush=True)
    os._exit(0)
os.waitpid(child, 0)
other.join()
print(evaluator.evaluate(obj).status)
"""
PLUGIN = """
import time
def judge(resource, context):
    time.sleep(0.5 if "slow" in resource else 0)
    return Verdict(Status.HEALTHY)
@hookimpl
def healthkit_checks(): return [Check("acme.example.com/Gadget", judge)]
"""
CEL = """
- apiVersion: acme.example.com/v1
  kind: Cel
  current: "!has(metadata.slow) || text%s.matches('(a|b)*a(a|b){200}c')"
""" % (".replace('a', 'aaaaaaaaaa')" * 7)
READY = {"conditions": [{"type": "Ready", "status": "True"}]}


@pytest.mark.parametrize(
    "obj",
    [
        resource(WIDGET),
        resource("acme.example.com/Gadget"),
        resource("acme.example.com/Cel", text="a"),
        resource("acme.example.com/Other", status=READY),
        resource("Namespace", status={"phase": "Active"}),
        resource("batch/Job", status={"conditions": [{"type": "Complete", "status": "True"}]}),
    ],
    ids=["lua", "plugin", "cel", "generic", "built-in", "bundled"],
)
def test_the_child_and_the_parent_both_get_a_verdict(tmp_path, monkeypatch, obj):
    plugin = install_plugin(monkeypatch, tmp_path, "acme", PLUGIN)
    tree = write(tmp_path / "c", {f"{WIDGET}/health.lua": 'while obj.slow do end return {status = "Healthy"}'})
    if obj["kind"] == "Cel":
        write(tree, {"flux.yaml": CEL})
    paths = [plugin.parent] if obj["kind"] == "Gadget" else []
    done = subprocess.run([sys.executable, "-c", FORK, tree, json.dumps(obj), *paths], capture_output=True, text=True)
    assert done.stdout.split() == ["Healthy", "Healthy"], done.stderr
