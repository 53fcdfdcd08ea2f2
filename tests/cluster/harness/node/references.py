"""Finds the Secrets, ConfigMaps and keys that a pod needs and lacks, in the kubelet's words."""


def environment_problem(kube, namespace, container):
    for source in container.get("envFrom", []):
        for field, kind in (("configMapRef", "ConfigMap"), ("secretRef", "Secret")):
            if _is_required(ref := source.get(field)) and _keys(kube, kind, namespace, ref["name"]) is None:
                return f'{kind.lower()} "{ref["name"]}" not found'
    for variable in container.get("env", []):
        for field, kind in (("configMapKeyRef", "ConfigMap"), ("secretKeyRef", "Secret")):
            if _is_required(ref := variable.get("valueFrom", {}).get(field)):
                if (keys := _keys(kube, kind, namespace, ref["name"])) is None:
                    return f'{kind.lower()} "{ref["name"]}" not found'
                if ref["key"] not in keys:
                    return f"couldn't find key {ref['key']} in {kind} {namespace}/{ref['name']}"
    return None


def mount_problems(kube, namespace, spec):
    containers = spec.get("initContainers", []) + spec["containers"]
    mounted = {mount["name"] for container in containers for mount in container.get("volumeMounts", [])}
    for volume in spec.get("volumes", []):
        # The kubelet never sets up a volume that no container mounts. The API token's volume is always sound.
        if volume["name"] in mounted and not volume["name"].startswith("kube-api-access-"):
            for source in volume.get("projected", {}).get("sources", [volume]):
                if problem := _source_problem(kube, namespace, source):
                    yield f'MountVolume.SetUp failed for volume "{volume["name"]}" : {problem}'
                    break


def _source_problem(kube, namespace, source):
    for field, kind, absent_key in (
        ("configMap", "ConfigMap", "configmap references non-existent config key"),
        ("secret", "Secret", "references non-existent secret key"),
    ):
        if _is_required(ref := source.get(field)):
            name = ref.get("secretName") or ref["name"]
            if (keys := _keys(kube, kind, namespace, name)) is None:
                return f'{kind.lower()} "{name}" not found'
            for item in ref.get("items", []):
                if item["key"] not in keys:
                    return f"{absent_key}: {item['key']}"
    return None


def _is_required(ref):
    return ref and not ref.get("optional")


def _keys(kube, kind, namespace, name):
    found = kube.get("v1", kind, namespace, name)
    return found and {*found.get("data", {}), *found.get("binaryData", {})}
