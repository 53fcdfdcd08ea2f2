"""An engine that writes with kubectl, and takes only the order and the gate from healthkit.

python own_engine.py NAMESPACE PATH...

It shows the loop and no more: it does not replace old hooks, prune or resume.
"""

import json
import subprocess
import sys
import time
from typing import Any

from healthkit import Evaluator
from healthkit.sync import Decision, Observation, Outcome, Policy, Task, Wave, gate, plan

Resource = dict[str, Any]

evaluator = Evaluator()


def kubectl(*arguments: str, resource: Resource) -> Any:
    command = ["kubectl", *arguments, "-f", "-", "-o", "json"]
    return json.loads(subprocess.check_output(command, input=json.dumps(resource), text=True))


def write(task: Task) -> Any:
    verb = ["create"] if task.hook else ["apply", "--server-side"]
    return kubectl(*verb, resource=task.manifest)


def observe(applied: Resource) -> Observation:
    (live,) = kubectl("get", resource=applied)["items"]
    # With `applied`, the gate can tell a status that predates our write.
    return Observation(live, evaluator.evaluate(live), applied=applied)


def run(wave: Wave) -> Decision:
    applied = [write(task) for task in wave.tasks]
    decision = None
    while True:
        decision = gate(map(observe, applied), now=time.monotonic(), policy=Policy(timeout=300), previous=decision)
        if decision.outcome is not Outcome.WAIT:
            return decision
        time.sleep(0.5)


def main(namespace: str, *paths: str) -> int:
    for wave in plan(paths, namespace=namespace, evaluator=evaluator).waves:
        decision = run(wave)
        print(f"{wave}: {decision.outcome} {decision.message}".strip())
        if decision.outcome is Outcome.FAIL:
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
