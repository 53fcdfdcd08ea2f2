import pytest

from tests.cluster.diagnosis.objects import claim, mounting, thing


@pytest.fixture
def late_class(kube, unique):
    fields = {"provisioner": "example.com/absent", "volumeBindingMode": "WaitForFirstConsumer"}
    kube.apply(thing("storage.k8s.io/v1", "StorageClass", unique, **fields))
    yield unique
    kube.delete("storage.k8s.io/v1", "StorageClass", "", unique)


def consumer(**spec):
    return thing("v1", "Pod", "web", spec=mounting({"persistentVolumeClaim": {"claimName": "data"}}, **spec))


def test_a_missing_storage_class_is_named_with_or_without_access_to_classes(kube, namespace, detective, limited):
    data = kube.apply(claim("fastest"), namespace)
    for reader in (detective, limited("events")):
        cause = reader.finds(data, "StorageClassNotFound", 'StorageClass "fastest" does not exist')
        assert str(cause.object) == "PersistentVolumeClaim/data"


def test_a_claim_waits_for_its_first_consumer_by_class_or_by_event(kube, namespace, detective, limited, late_class):
    data = kube.apply(claim(late_class), namespace)
    for reader in (detective, limited("events")):
        cause = reader.finds(data, "WaitForFirstConsumer")
        assert reader.causes(data) == (cause,)
        assert (str(cause.object), cause.certain) == ("PersistentVolumeClaim/data", True)


def test_a_claim_whose_consumer_is_stuck_does_not_wait_for_one(kube, namespace, detective, late_class):
    data = kube.apply(claim(late_class), namespace)
    pod = kube.apply(consumer(nodeSelector={"disk": "none"}), namespace)
    assert str(detective.finds(data, "Unschedulable").object) == "Pod/web"
    assert detective.reasons(data) == ["ConsumerNotScheduled", "Unschedulable"]
    assert detective.reasons(pod) == ["Unschedulable"]


def test_a_claim_with_a_selected_node_waits_for_its_provisioner(kube, namespace, detective, limited, late_class):
    data = kube.apply(claim(late_class), namespace)
    reader = limited("events")
    reader.finds(data, "WaitForFirstConsumer")
    pod = kube.apply(consumer(), namespace)
    cause = detective.finds(pod, "WaitingForProvisioner", '"example.com/absent"')
    assert str(cause.object) == "PersistentVolumeClaim/data"
    assert detective.reasons(data) == reader.reasons(data) == ["WaitingForProvisioner"]


def test_a_pod_leads_to_its_missing_claim(kube, namespace, detective):
    pod = kube.apply(consumer(), namespace)
    assert str(detective.finds(pod, "ClaimNotFound").object) == "PersistentVolumeClaim/data"


def test_a_claim_being_deleted_names_the_pod_that_holds_it(kube, namespace, detective):
    data = kube.apply(claim(""), namespace)
    assert str(detective.finds(data, "NoStorageClass").object) == "PersistentVolumeClaim/data"
    kube.apply(consumer(nodeName="elsewhere", terminationGracePeriodSeconds=0), namespace)
    kube.delete("v1", "PersistentVolumeClaim", namespace, "data")
    cause = detective.finds(data, "FinalizerPending", "it is used by Pod/web")
    assert "kubernetes.io/pvc-protection" in cause.message
