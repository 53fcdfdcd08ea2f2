"""Makes a volume for each claim that the volume controller hands to `example.com/simulated`."""

from ..kube import ignoring

PROVISIONER = "example.com/simulated"


def provision(kube, claim):
    metadata, spec = claim["metadata"], claim["spec"]
    # Under WaitForFirstConsumer the controller sets this annotation only once the scheduler has chosen a node.
    provisioner = metadata.get("annotations", {}).get("volume.kubernetes.io/storage-provisioner")
    if provisioner != PROVISIONER or spec.get("volumeName"):
        return
    name = f"pvc-{metadata['uid']}"
    volume = {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": name, "annotations": {"pv.kubernetes.io/provisioned-by": PROVISIONER}},
        "spec": {
            **{key: spec[key] for key in ("accessModes", "storageClassName", "volumeMode")},
            "capacity": {"storage": spec["resources"]["requests"]["storage"]},
            "claimRef": {key: metadata[key] for key in ("namespace", "name", "uid")},
            "persistentVolumeReclaimPolicy": "Delete",
            "csi": {"driver": "simulated.example.com", "volumeHandle": name},
        },
    }
    with ignoring(409):
        kube.create(volume)


def reclaim(kube, volume):
    provisioner = volume["metadata"].get("annotations", {}).get("pv.kubernetes.io/provisioned-by")
    if provisioner == PROVISIONER and volume["status"].get("phase") == "Released":
        kube.delete("v1", "PersistentVolume", "", volume["metadata"]["name"])
