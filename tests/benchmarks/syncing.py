"""`healthkit sync` into a new namespace, beside a bare client, kubectl and Helm."""

import json
from itertools import count, pairwise

import yaml

from tests import manifests

from .racing import BARE_PYTHON, HEALTHKIT, HERE, control_plane, race, run
from .results import Row

WAVES = 20
CONFIG_MAPS = 1000

_namespaces = (f"run-{number}" for number in count())


def waves(folder):
    deployments = [manifests.deployment(f"web-{wave:02}", wave=wave, spec={"replicas": 1}) for wave in range(WAVES)]
    as_yaml, as_lines = _write(folder, deployments)

    def verify(kube, namespace):
        live = kube.list("apps/v1", "Deployment", namespace)
        assert [each["status"].get("availableReplicas") for each in live] == [1] * WAVES
        # One etcd numbers every write: each wave's pod must have been ready before the next one's ReplicaSet was done.
        pods, sets = (kube.list(*kind, namespace) for kind in (("v1", "Pod"), ("apps/v1", "ReplicaSet")))
        versions = [int(each["metadata"]["resourceVersion"]) for pair in zip(pods, sets, strict=True) for each in pair]
        assert all(earlier < later for earlier, later in pairwise(versions)), "the waves overlapped"

    commands = {
        "healthkit": lambda namespace: [HEALTHKIT, "sync", "app", "-f", as_yaml, "-n", namespace],
        "bare": lambda namespace: [*BARE_PYTHON, HERE / "bare_client.py", "waves", namespace, as_lines],
    }
    with control_plane(folder / "cluster") as cluster:
        ours, bare = race(_contenders(cluster, commands, verify), 5).values()
    work = f"Sync {WAVES} waves of one Deployment"
    return [
        Row(work, ours.seconds, "s", "bare client", bare.seconds, goal=2.5),
        Row("  memory", ours.mebibytes, "MiB", "bare client", bare.mebibytes),
    ]


def config_maps(folder):
    wanted = [_config_map(number) for number in range(CONFIG_MAPS)]
    as_yaml, as_lines = _write(folder, wanted)
    chart = folder / "chart"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: app, version: 1.0.0}")
    (chart / "templates/all.yaml").write_text(as_yaml.read_text())

    def verify(kube, namespace):
        live = kube.list("v1", "ConfigMap", namespace, labels="app.kubernetes.io/name=shop")
        assert [each["data"] for each in live] == [each["data"] for each in wanted]

    # The simulated node is left out: it follows ConfigMaps in Python, which would add the same delay to everyone.
    with control_plane(folder / "cluster", node=False) as cluster:
        kubectl, helm = map(cluster[0].bin, ("kubectl", "helm"))
        apply = ("apply", "--server-side", "--validate=false")
        commands = {
            "healthkit": lambda namespace: [HEALTHKIT, "sync", "app", "-f", as_yaml, "-n", namespace],
            "kubectl": lambda namespace: [kubectl, *apply, "-f", as_yaml, "-n", namespace],
            "bare": lambda namespace: [*BARE_PYTHON, HERE / "bare_client.py", "at-once", namespace, as_lines],
            "helm": lambda namespace: [helm, "install", "app", chart, "-n", namespace],
        }
        ours, applied, bare, installed = race(_contenders(cluster, commands, verify), 3, warm_up=False).values()
    return [
        Row(f"Sync {CONFIG_MAPS:,} ConfigMaps", ours.seconds, "s", "kubectl apply", applied.seconds, goal=1.25),
        Row("", ours.seconds, "s", "bare client", bare.seconds),
        Row("", ours.seconds, "s", "helm install", installed.seconds),
        Row("  memory", ours.mebibytes, "MiB", "kubectl apply", applied.mebibytes),
    ]


def _contenders(cluster, commands, verify):
    plane, env = cluster

    def contend(command):
        namespace = plane.kube.create_namespace(next(_namespaces))
        done = run(command(namespace), env)
        verify(plane.kube, namespace)
        return done

    return {name: lambda command=command: contend(command) for name, command in commands.items()}


def _config_map(number):
    data = {"LOG_LEVEL": "info", "QUEUE": f"orders-{number}", "app.ini": "[server]\nport = 8080\nworkers = 4\n"}
    resource = manifests.config_map(f"settings-{number:04}", data)
    resource["metadata"]["labels"] = {"app.kubernetes.io/name": "shop"}
    return resource


def _write(folder, resources):
    as_yaml, as_lines = folder / "app.yaml", folder / "app.jsonl"
    # Through JSON, so that no YAML anchors are written.
    lines = list(map(json.dumps, resources))
    as_yaml.write_text(yaml.safe_dump_all(map(json.loads, lines)))
    as_lines.write_text("\n".join(lines))
    return as_yaml, as_lines
