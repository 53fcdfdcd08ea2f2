from healthkit.cluster import ResourceType

CONFIG_MAPS = ResourceType("v1", "ConfigMap", "configmaps", True)


def config_map(namespace, name="settings", **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}, "data": data}
