import json

import pytest

from tests.manifests import manifest


@pytest.fixture
def ask(healthkit, namespace):
    """Runs a command in the test's namespace. Returns its exit code, and each JSON entry by `Kind/name`."""

    def ask(*arguments, **options):
        done = healthkit(*arguments, "-n", namespace, "-o", "json", **options)
        assert done.stdout, done.stderr
        return done.returncode, {
            f"{each['kind']}/{each['name']}": each for each in json.loads(done.stdout)["resources"]
        }

    return ask


@pytest.fixture
def reader(control_plane, kube, namespace):
    """Makes a kubeconfig that may read only these resources, in the test's namespace."""

    def make(*resources):
        rule = {"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list", "watch"]}
        subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": namespace}]
        rbac, role = "rbac.authorization.k8s.io/v1", {"kind": "Role", "name": "reader"}
        kube.apply(manifest(rbac, "Role", "reader", rules=[rule]), namespace)
        kube.apply(manifest(rbac, "RoleBinding", "reader", subjects=subjects, roleRef=role), namespace)
        return control_plane.kubeconfig_for(namespace, "default")

    return make
