"""Objects as `kubectl get -o json` prints them, defaults and all. Each comes with the status that it deserves."""

import hashlib
import uuid
from datetime import UTC, datetime, timedelta

NAMESPACES = [f"team-{number:02}" for number in range(20)]
_NOW = datetime.now(UTC)


def mixed(count):
    """Three in ten are judged by Lua, and one in eleven is not Healthy."""
    kinds = (pod, deployment, certificate, pod, service, ingress, pod, deployment, job, service)
    for number in range(count):
        build, sound = kinds[number % len(kinds)], number % 11 != 10
        yield build(number, sound), "Healthy" if sound else "Degraded" if build is job else "Progressing"


def certificates(count):
    for number in range(count):
        sound = number % 11 != 10
        yield certificate(number, sound), "Healthy" if sound else "Progressing"


def pod(number, sound=True):
    ready = {} if sound else {"reason": "ContainersNotReady", "message": "containers with unready status: [web]"}
    container = {
        "containerID": f"containerd://{_digest(number)}",
        "image": "example.com/shop/web:1.0",
        "imageID": f"example.com/shop/web@sha256:{_digest(0)}",
        "lastState": {},
        "name": "web",
        "ready": sound,
        "restartCount": 0,
        "started": True,
        "state": {"running": {"startedAt": _time(number)}},
    }
    status = {
        "conditions": [
            _condition(number, "Initialized", True),
            _condition(number, "Ready", sound, **ready),
            _condition(number, "ContainersReady", sound, **ready),
            _condition(number, "PodScheduled", True),
        ],
        "containerStatuses": [container],
        "phase": "Running",
        "qosClass": "Burstable",
        "startTime": _time(number),
    }
    return _object("v1", "Pod", number, _pod_spec("Always") | {"nodeName": f"node-{number % 200}"}, status)


def deployment(number, sound=True):
    spec = {
        "progressDeadlineSeconds": 600,
        "replicas": 3,
        "revisionHistoryLimit": 10,
        "selector": {"matchLabels": _labels(number)},
        "strategy": {"rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}, "type": "RollingUpdate"},
        "template": {"metadata": {"labels": _labels(number)}, "spec": _pod_spec("Always")},
    }
    reason, state = ("NewReplicaSetAvailable", "has successfully progressed")
    if not sound:
        reason, state = ("ReplicaSetUpdated", "is progressing")
    minimum = {"reason": "MinimumReplicasAvailable", "message": "Deployment has minimum availability."}
    progress = {"reason": reason, "message": f'ReplicaSet "web-{number}-{_digest(number)[:10]}" {state}.'}
    status = {
        "availableReplicas": 3,
        "conditions": [
            _condition(number, "Available", True, **minimum),
            _condition(number, "Progressing", True, **progress),
        ],
        "observedGeneration": 1,
        "readyReplicas": 3,
        "replicas": 3 if sound else 4,
        "updatedReplicas": 3 if sound else 1,
    }
    return _object("apps/v1", "Deployment", number, spec, status)


def service(number, sound=True):
    spec = {
        "internalTrafficPolicy": "Cluster",
        "ipFamilyPolicy": "SingleStack",
        "ports": [{"name": "http", "port": 80, "protocol": "TCP", "targetPort": 8080}],
        "selector": _labels(number),
        "sessionAffinity": "None",
        "type": "ClusterIP" if sound else "LoadBalancer",
    }
    return _object("v1", "Service", number, spec, {"loadBalancer": {}})


def ingress(number, sound=True):
    host = f"web-{number}.example.com"
    path = {
        "backend": {"service": {"name": f"web-{number}", "port": {"number": 80}}},
        "path": "/",
        "pathType": "Prefix",
    }
    spec = {
        "ingressClassName": "nginx",
        "rules": [{"host": host, "http": {"paths": [path]}}],
        "tls": [{"hosts": [host], "secretName": f"web-{number}-tls"}],
    }
    status = {"loadBalancer": {"ingress": [{"hostname": "edge.example.com"}]} if sound else {}}
    return _object("networking.k8s.io/v1", "Ingress", number, spec, status)


def certificate(number, sound=True):
    spec = {
        "dnsNames": [f"web-{number}.example.com"],
        "issuerRef": {"group": "cert-manager.io", "kind": "ClusterIssuer", "name": "acme"},
        "secretName": f"web-{number}-tls",
        "usages": ["digital signature", "key encipherment"],
    }
    if sound:
        ready = {"reason": "Ready", "message": "Certificate is up to date and has not expired"}
        status = {
            "conditions": [_condition(number, "Ready", True, observedGeneration=1, **ready)],
            "notAfter": _time(number, days=90),
            "notBefore": _time(number),
            "renewalTime": _time(number, days=60),
            "revision": 1,
        }
    else:
        why = {"reason": "DoesNotExist", "message": "Issuing certificate as Secret does not exist"}
        states = {"Ready": False, "Issuing": True}
        status = {"conditions": [_condition(number, *each, observedGeneration=1, **why) for each in states.items()]}
    return _object("cert-manager.io/v1", "Certificate", number, spec, status)


def job(number, sound=True):
    spec = {
        "backoffLimit": 0,
        "completionMode": "NonIndexed",
        "completions": 1,
        "parallelism": 1,
        "suspend": False,
        "template": {"metadata": {"labels": _labels(number)}, "spec": _pod_spec("Never")},
    }
    if sound:
        why = {"reason": "CompletionsReached", "message": "Reached expected number of succeeded pods"}
        types, status = ("SuccessCriteriaMet", "Complete"), {"completionTime": _time(number), "succeeded": 1}
    else:
        why = {"reason": "BackoffLimitExceeded", "message": "Job has reached the specified backoff limit"}
        types, status = ("FailureTarget", "Failed"), {"failed": 1}
    status |= {"conditions": [_condition(number, each, True, **why) for each in types], "startTime": _time(number)}
    return _object("batch/v1", "Job", number, spec, status | {"ready": 0, "terminating": 0})


def _object(api_version, kind, number, spec, status):
    metadata = {
        "creationTimestamp": _time(number),
        "generation": 1,
        "labels": _labels(number),
        "name": f"web-{number}",
        "namespace": NAMESPACES[number // 10 % len(NAMESPACES)],
        "resourceVersion": str(1_000_000 + number),
        "uid": str(uuid.UUID(_digest(number)[:32])),
    }
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status}


def _pod_spec(restart_policy):
    container = {
        "image": "example.com/shop/web:1.0",
        "imagePullPolicy": "IfNotPresent",
        "name": "web",
        "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}],
        "resources": {"limits": {"memory": "256Mi"}, "requests": {"cpu": "100m", "memory": "128Mi"}},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    }
    if restart_policy == "Always":
        container["readinessProbe"] = {"tcpSocket": {"port": 8080}}
    return {
        "containers": [container],
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": restart_policy,
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30,
    }


def _condition(number, type, holds, **more):
    return {"lastTransitionTime": _time(number), **more, "status": str(holds), "type": type}


def _labels(number):
    return {"app.kubernetes.io/instance": f"web-{number}", "app.kubernetes.io/name": "web"}


def _time(number, days=0):
    """Each object has times of its own, so that nothing gains by remembering one."""
    return (_NOW + timedelta(days=days - 1, seconds=-number)).strftime("%Y-%m-%dT%H:%M:%SZ")


def _digest(number):
    return hashlib.sha256(str(number).encode()).hexdigest()
