import contextlib

import pytest

from healthkit import Evaluator, ObjectRef
from healthkit.cluster import connect
from healthkit.diagnosis import diagnose
from healthkit.model.cause import walk_causes
from healthkit.model.times import utc_now
from tests.cluster.diagnosis.objects import view_of


class Detective:
    """Diagnoses live objects as one user."""

    def __init__(self, kube, cluster):
        self.kube, self.cluster, self.evaluator = kube, cluster, Evaluator()

    def causes(self, resource):
        ref = ObjectRef.of(resource)
        live = self.kube.get(ref.api_version, ref.kind, ref.namespace, ref.name)
        verdict = self.evaluator.evaluate(live)
        return diagnose(live, verdict, view=view_of(self.cluster), evaluator=self.evaluator, now=utc_now())

    def reasons(self, resource):
        return [cause.reason for cause in walk_causes(self.causes(resource))]

    def finds(self, resource, reason, saying=""):
        """Waits for that cause, anywhere in the tree."""
        seen = []

        def look():
            seen[:] = walk_causes(self.causes(resource))
            return next((cause for cause in seen if cause.reason == reason and saying in cause.message), None)

        try:
            cause = self.kube.until(look)
        except AssertionError:
            pytest.fail(f"no {reason} saying {saying!r} among {seen}")
        assert all(each.hint for each in seen)
        return cause


@pytest.fixture(scope="session")
def detective(control_plane, kube):
    with connect(kubeconfig=str(control_plane.kubeconfig)) as cluster:
        yield Detective(kube, cluster)


@pytest.fixture
def limited(control_plane, kube, namespace):
    """Makes a detective who may read only these resources, in the test's namespace."""
    with contextlib.ExitStack() as stack:

        def make(*resources):
            rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "reader"}}
            rule = {"apiGroups": ["*"], "resources": list(resources), "verbs": ["get", "list"]}
            subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": namespace}]
            kube.apply({**rbac, "kind": "Role", "rules": [rule]}, namespace)
            role = {"kind": "Role", "name": "reader"}
            kube.apply({**rbac, "kind": "RoleBinding", "subjects": subjects, "roleRef": role}, namespace)
            kubeconfig = control_plane.kubeconfig_for(namespace, "default")
            return Detective(kube, stack.enter_context(connect(kubeconfig=str(kubeconfig))))

        yield make
