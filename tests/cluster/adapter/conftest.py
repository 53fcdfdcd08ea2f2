import pytest

from healthkit.cluster import connect


@pytest.fixture
def cluster(proxy):
    with connect(kubeconfig=str(proxy.kubeconfig)) as connected:
        yield connected


@pytest.fixture
def limited(control_plane, kube, namespace, unique):
    """Connects as a ServiceAccount that may use these verbs on ConfigMaps and Leases, in its namespace alone."""
    clusters = []

    def connect_with(*verbs):
        rule = {"apiGroups": ["", "coordination.k8s.io"], "resources": ["configmaps", "leases"], "verbs": verbs}
        rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": unique}}
        subject = {"kind": "ServiceAccount", "name": "default", "namespace": namespace}
        kube.create({**rbac, "kind": "Role", "rules": [rule]}, namespace)
        binding = {"roleRef": {"kind": "Role", "name": unique}, "subjects": [subject]}
        kube.create({**rbac, "kind": "RoleBinding", **binding}, namespace)
        attributes = {"namespace": namespace, "verb": verbs[0], "resource": "configmaps"}
        review = {"spec": {"user": f"system:serviceaccount:{namespace}:default", "resourceAttributes": attributes}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        kube.until(lambda: kube.request("POST", path, review)["status"]["allowed"])
        clusters.append(connect(kubeconfig=str(control_plane.kubeconfig_for(namespace, "default"))))
        return clusters[-1]

    yield connect_with
    for each in clusters:
        each.close()
