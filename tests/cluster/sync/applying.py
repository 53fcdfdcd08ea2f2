"""Manifests and questions that the tests of applying, pruning and deleting share."""

import json
import subprocess

from tests.manifests import manifest

CRD = ("apiextensions.k8s.io/v1", "CustomResourceDefinition")
RBAC = "rbac.authorization.k8s.io/v1"
WEBHOOKS = ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")


def crd(group, **properties):
    """Defines Widget, with these properties in its spec."""
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": properties}}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": "Widget", "plural": "widgets"}
    spec = {"group": group, "scope": "Namespaced", "names": names, "versions": [version]}
    return manifest(*CRD, f"widgets.{group}", spec=spec)


def widget(group, name, spec, **steering):
    return manifest(f"{group}/v1", "Widget", name, spec=spec, **steering)


def claim(name, spec=None, **steering):
    """Nothing binds it, so the gate skips it."""
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}, **(spec or {})}
    return manifest("v1", "PersistentVolumeClaim", name, spec=spec, annotations={"healthkit/gate": "skip"}, **steering)


def dead_webhook(namespace, **steering):
    """Fails closed on the Secrets of one namespace."""
    webhook = {
        "name": "dead.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"namespace": namespace, "name": "nobody"}},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["secrets"]}],
    }
    return manifest(*WEBHOOKS, namespace, webhooks=[webhook], **steering)


def changes(control_plane, namespace, *verbs):
    """The real writes to the app's objects, as `resource/name`, leaving out its record and its lease."""
    return [
        f"{write.resource}/{write.name}"
        for write in control_plane.writes(namespace)
        if not write.dry_run and write.code < 300 and not write.name.startswith("healthkit.")
        if write.resource != "leases" and (not verbs or write.verb in verbs)
    ]


def results(ending):
    return {each["name"]: each["result"] for each in ending["resources"]}


def managers(resource):
    return {entry["manager"] for entry in resource["metadata"]["managedFields"] if "subresource" not in entry}


def run_tool(control_plane, home, program, *arguments, given=None):
    """Runs the real kubectl or helm against the test cluster, and returns its output."""
    done = subprocess.run(
        [control_plane.bin(program), *map(str, arguments)],
        input=json.dumps(given) if given else "",
        env={"HOME": str(home), "KUBECONFIG": str(control_plane.kubeconfig)},
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
