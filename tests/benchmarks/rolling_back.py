"""From a crashing release to the old one serving again, beside Helm. Both have their default settings."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests import manifests

from .racing import HEALTHKIT, control_plane, run
from .results import Row

GOOD = "1.0"


def crashing_release(folder):
    good, crashing = (_chart(folder, tag) for tag in (GOOD, "crash"))
    with control_plane(folder / "cluster") as (plane, env):
        commands = {
            "healthkit": lambda chart: [HEALTHKIT, "sync", "app", "-f", chart / "templates"],
            "helm": lambda chart: [plane.bin("helm"), "upgrade", "--install", "app", chart],
        }

        def contend(name):
            flags = ["-n", plane.kube.create_namespace(name), "--rollback-on-failure"]
            run([*commands[name](good), *flags], env)
            done = run([*commands[name](crashing), *flags], env, exit_code=1)
            web = plane.kube.get("apps/v1", "Deployment", name, "web")
            assert web["spec"]["template"]["spec"]["containers"][0]["image"].endswith(f":{GOOD}")
            assert web["status"]["observedGeneration"] == web["metadata"]["generation"] == 3
            assert (web["status"]["updatedReplicas"], web["status"]["availableReplicas"]) == (2, 2)
            return done

        # Both spend their time waiting, so they run at once, and only once.
        with ThreadPoolExecutor() as pool:
            ours, helm = pool.map(contend, commands)
    return [Row("Roll back a crashing release", ours.seconds, "s", "helm upgrade", helm.seconds, goal=1)]


def _chart(folder, tag):
    chart = folder / tag
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: app, version: 1.0.0}")
    # With Recreate, nothing serves until the rollback.
    web = manifests.deployment("web", tag, spec={"replicas": 2, "strategy": {"type": "Recreate"}})
    (chart / "templates/web.yaml").write_text(json.dumps(web))
    return chart
