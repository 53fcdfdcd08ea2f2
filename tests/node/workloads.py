"""Manifests whose containers run shell scripts."""

from tests import manifests

from .registry import ADDRESS

SHELL = "localhost/shell:1"  # It is on the node from the start.

IDLE = "exec sleep 9999"
SERVE = "mkdir -p /tmp/www; echo ok >/tmp/www/index.html; echo listening; exec httpd -f -p 8080 -h /tmp/www"
FAIL_MIGRATION = "seq 7 | sed 's/.*/applying 00&.sql/'; echo 'ERROR: relation \"users\" already exists' >&2; exit 3"
MOUNT = [{"name": "s", "mountPath": "/s"}]


def crash_after(seconds):
    return f"echo starting; sleep {seconds}; echo 'FATAL: cannot reach db:5432' >&2; exit 1"


def image(behaviour, tag=1):
    """See registry.py for the behaviours."""
    return f"{ADDRESS}/{behaviour}/web:{tag}"


def probe(path="/", port=8080, **fields):
    return {"httpGet": {"path": path, "port": port}, "periodSeconds": 5, "timeoutSeconds": 4, **fields}


def container(script=IDLE, **fields):
    return {"name": "app", "image": SHELL, "command": ["sh", "-c", script], **fields}


def pod(script=IDLE, *, spec=None, **fields):
    """A pod's spec. `fields` go into its one container."""
    quick = {"terminationGracePeriodSeconds": 2, "automountServiceAccountToken": False}
    return {"containers": [container(script, **fields)], **quick, **(spec or {})}


def mounting(volume, script=IDLE, **fields):
    return pod(script, volumeMounts=MOUNT, spec={"volumes": [{"name": "s", **volume}]}, **fields)


def reading(**source):
    return pod(env=[{"name": "X", "valueFrom": source}])


def crashing_first(times, then, **fields):
    count_runs = f"echo x >>/s/runs; if [ $(wc -l </s/runs) -le {times} ]; then echo 'db not up yet'; exit 1; fi"
    return mounting({"emptyDir": {}}, f"{count_runs}; {then}", **fields)


def out_of_memory(**fields):
    script = "echo loading; exec dd if=/dev/zero of=/dev/null bs=200M count=1"
    return pod(script, resources={"limits": {"memory": "48Mi"}}, **fields)


def out_of_storage(**fields):
    script = f"dd if=/dev/zero of=/tmp/big bs=1M count=20; {IDLE}"
    return pod(script, resources={"limits": {"ephemeral-storage": "5Mi"}}, **fields)


def with_sidecar(script):
    return pod(script, spec={"initContainers": [container(name="proxy", restartPolicy="Always")]})


def deployment(pod, name="web", *, kind="Deployment", **spec):
    return manifests.workload(kind, name, pod=pod, spec=spec)


def stateful_set(pod, replicas):
    return deployment(pod, kind="StatefulSet", replicas=replicas, serviceName="web")


def job(pod, name="web", *, restart="Never", hook=None, policy=None, **spec):
    return manifests.job(name, pod={**pod, "restartPolicy": restart}, spec=spec, hook=hook, policy=policy)
