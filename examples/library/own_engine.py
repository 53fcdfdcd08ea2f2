"""An engine that writes with kubectl, and takes the order, the verdicts, their causes and the gate from healthkit.

python own_engine.py NAMESPACE PATH...

It shows the loop and no more: it does not replace old hooks, prune or resume.
"""

import json
import os
import subprocess
import sys
import time
from typing import Any

from healthkit import Client
from healthkit.sync import Decision, Outcome, Policy, Task, Wave, gate, plan

# A fault, such as a crash loop, fails the wave once it has lasted GRACE seconds.
POLICY = Policy(timeout=300, grace=float(os.environ.get("GRACE", "60")))


def write(task: Task) -> Any:
    verb = ["create"] if task.hook else ["apply", "--server-side"]
    command = ["kubectl", *verb, "-f", "-", "-o", "json", "--show-managed-fields"]
    return json.loads(subprocess.check_output(command, input=json.dumps(task.manifest), text=True))


def run(client: Client, wave: Wave) -> Decision:
    applied = [write(task) for task in wave.tasks]
    decision = None
    while True:
        # Given the answers to our writes, the gate can tell an old status, and a change that someone else has made.
        reports = client.check(files=applied)
        decision = gate(reports, now=time.monotonic(), policy=POLICY, previous=decision)
        if decision.outcome is not Outcome.WAIT:
            return decision
        time.sleep(1)


def main(namespace: str, *paths: str) -> int:
    with Client(namespace=namespace) as client:
        for wave in plan(paths, namespace=namespace).waves:
            decision = run(client, wave)
            print(f"{wave}: {decision.outcome} {decision.reason} {decision.message}".strip())
            if decision.outcome is Outcome.FAIL:
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
