"""What a Lua check costs, with every guard on: `python -m tests.benchmarks.lua`."""

import json
import subprocess
import sys
import time
import timeit
from datetime import UTC, datetime
from importlib.resources import files

from healthkit import Evaluator
from healthkit.checks.check import Context
from healthkit.checks.lua import LuaScript

NOW = datetime(2025, 1, 15, tzinfo=UTC)
CERTIFICATE = {
    "apiVersion": "cert-manager.io/v1",
    "kind": "Certificate",
    "metadata": {
        "name": "web",
        "namespace": "shop",
        "generation": 1,
        "creationTimestamp": "2025-01-01T00:00:00Z",
        "labels": {"app.kubernetes.io/name": "web"},
    },
    "spec": {"secretName": "web-tls", "dnsNames": ["shop.example.com"], "issuerRef": {"name": "acme"}},
    "status": {
        "conditions": [
            {
                "type": "Ready",
                "status": "True",
                "reason": "Ready",
                "message": "Certificate is up to date and has not expired",
                "lastTransitionTime": "2025-01-01T00:01:00Z",
                "observedGeneration": 1,
            }
        ],
        "notBefore": "2025-01-01T00:00:00Z",
        "notAfter": "2025-04-01T00:00:00Z",
        "renewalTime": "2025-03-02T00:00:00Z",
        "revision": 1,
    },
}
FIRST_USE = """
import time
from healthkit.checks.check import Context
from healthkit.model.times import utc_now
started = time.process_time()
from healthkit.checks.lua import LuaScript
LuaScript('return {status = "Healthy"}', "first")({}, Context(utc_now()))
print(time.process_time() - started)
"""


def microseconds(call):
    assert call().status == "Healthy"
    return min(timeit.repeat(call, timer=time.process_time, number=200, repeat=100)) * 5000


def first_use_seconds():
    return float(subprocess.run([sys.executable, "-c", FIRST_USE], capture_output=True, check=True).stdout)


def runaway_seconds(objects):
    script, context = LuaScript("while true do end", "runaway"), Context(NOW)
    started = time.process_time()
    for number in range(objects):
        assert script({"metadata": {"name": f"object-{number}"}}, context).reason == "CheckTimedOut"
    return time.process_time() - started


def measure():
    code = (files("healthkit.customizations") / "cert-manager.io/Certificate/health.lua").read_text()
    script, context, evaluator = LuaScript(code, "Certificate"), Context(NOW), Evaluator(clock=lambda: NOW)
    return {
        "script_us": microseconds(lambda: script(CERTIFICATE, context)),
        "evaluator_us": microseconds(lambda: evaluator.evaluate(CERTIFICATE)),
        "first_use_ms": min(first_use_seconds() for _ in range(5)) * 1000,
        "runaway_s": runaway_seconds(1),
        "runaway_on_1000_objects_s": runaway_seconds(1000),
    }


if __name__ == "__main__":
    print(json.dumps({name: round(value, 2) for name, value in measure().items()}, indent=2))
