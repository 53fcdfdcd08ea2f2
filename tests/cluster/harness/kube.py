"""A small admin client that shares no code with healthkit, so that tests have a second opinion."""

import contextlib
import json
import re
import ssl
import textwrap
import time
from urllib.parse import urlencode

import urllib3
import yaml

RELEASE_ANNOTATION = "example.com/release-with-exit-code"


class KubeError(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status


def until(predicate, timeout=30.0):
    """Polls until the predicate gives something true, and returns that. A key or item that is absent is false."""
    deadline, pause = time.monotonic() + timeout, 0.01
    while True:
        absent = None
        try:
            if result := predicate():
                return result
        except LookupError as error:
            absent = error
        if time.monotonic() > deadline:
            raise AssertionError(f"still not true after {timeout} s: {predicate}") from absent
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)


@contextlib.contextmanager
def ignoring(*statuses):
    try:
        yield
    except KubeError as error:
        if error.status not in statuses:
            raise


class Kube:
    until = staticmethod(until)

    def __init__(self, url, authority, token, *, user_agent="test-harness", timeout=60):
        context = ssl.create_default_context(cadata=authority.decode())
        self._pool = urllib3.connection_from_url(url, ssl_context=context, maxsize=16, retries=False, timeout=timeout)
        self._headers = {"Authorization": f"Bearer {token}", "User-Agent": user_agent}
        self._types = {}

    def open(self, method, path, body=None, content_type="application/json", **query):
        """The unread response, whatever its status."""
        return self._pool.urlopen(
            method,
            f"{path}?{urlencode(query)}" if query else path,
            body=None if body is None else json.dumps(body, default=lambda moment: moment.isoformat()),
            headers={**self._headers, "Content-Type": content_type},
            preload_content=False,
        )

    def request(self, method, path, body=None, content_type="application/json", **query):
        response = self.open(method, path, body, content_type, **query)
        text = response.read().decode()
        if response.status >= 400:
            raise KubeError(response.status, f"{method} {path}: {text}")
        return json.loads(text) if response.headers.get("Content-Type") == "application/json" else text

    def path(self, api_version, kind, namespace="", name=""):
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        if (api_version, kind) not in self._types:
            for found in self.request("GET", root)["resources"]:
                if "/" not in found["name"]:
                    self._types[api_version, found["kind"]] = found
        if not (found := self._types.get((api_version, kind))):
            raise KubeError(404, f"{api_version} has no kind {kind}")
        scope = f"/namespaces/{namespace}" if namespace and found["namespaced"] else ""
        return f"{root}{scope}/{found['name']}" + (f"/{name}" if name else "")

    def apply(self, manifests, namespace="", *, manager="test-harness"):
        """Applies an object, a list of them or YAML text, by force. Returns the live object, or a list of several."""

        def apply_one(resource, home):
            path = self.path(resource["apiVersion"], resource["kind"], home, resource["metadata"]["name"])
            return self.request("PATCH", path, resource, "application/apply-patch+yaml", fieldManager=manager, force=1)

        return _for_each(manifests, namespace, apply_one)

    def create(self, manifests, namespace=""):
        def create_one(resource, home):
            return self.request("POST", self.path(resource["apiVersion"], resource["kind"], home), resource)

        return _for_each(manifests, namespace, create_one)

    def get(self, api_version, kind, namespace, name):
        """The object, or None."""
        with ignoring(404):
            return self.request("GET", self.path(api_version, kind, namespace, name))
        return None

    def list(self, api_version, kind, namespace="", *, labels="", fields=""):
        found = self.request("GET", self.path(api_version, kind, namespace), labelSelector=labels, fieldSelector=fields)
        return [{"apiVersion": api_version, "kind": kind, **item} for item in found["items"]]

    def patch(self, api_version, kind, namespace, name, patch):
        """A dict is a merge patch, and a list a JSON patch."""
        style = "merge" if isinstance(patch, dict) else "json"
        path = self.path(api_version, kind, namespace, name)
        return self.request("PATCH", path, patch, f"application/{style}-patch+json")

    def patch_status(self, api_version, kind, namespace, name, status):
        """Merges into the status subresource. Takes the status itself, or {"status": ...}."""
        patch = status if set(status) == {"status"} and isinstance(status["status"], dict) else {"status": status}
        return self.patch(api_version, kind, namespace, f"{name}/status", patch)

    def delete(self, api_version, kind, namespace, name, *, propagation="Background"):
        """Starts the deletion. False if there is no such object."""
        with ignoring(404):
            self.request("DELETE", self.path(api_version, kind, namespace, name), {"propagationPolicy": propagation})
            return True
        return False

    def log(self, namespace, pod, **query):
        return self.request("GET", self.path("v1", "Pod", namespace, pod) + "/log", **query)

    def create_namespace(self, name):
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        with ignoring(409):
            self.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}, name)
        return name

    def install_crd(self, group, kind, *, status_subresource=True, namespaced=True, version="v1", spec_schema=None):
        """Defines a kind, unless it exists, and waits until it is served. Returns its apiVersion.

        The kind takes any field. `spec_schema` is for a spec that needs defaults.
        """
        singular = kind.lower()
        plural = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|ch|sh)$", r"\1e", singular)) + "s"
        name = f"{plural}.{group}"
        schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        if spec_schema:
            schema["properties"] = {"spec": spec_schema}
        served = {
            "name": version,
            "served": True,
            "storage": True,
            "schema": {"openAPIV3Schema": schema},
            "subresources": {"status": {}} if status_subresource else {},
        }
        scope = "Namespaced" if namespaced else "Cluster"
        spec = {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": [served]}
        # Groups under k8s.io, such as the Gateway API's, are refused without this annotation.
        metadata = {"name": name, "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"}}
        definition = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
        with ignoring(409):
            self.create({**definition, "metadata": metadata, "spec": spec})
        live = self.get(*definition.values(), "", name)["spec"]
        if (live["scope"], "status" in live["versions"][0].get("subresources", {})) != (scope, status_subresource):
            raise ValueError(f"another test installed {name} with other options: use a group of your own")

        def is_served():
            with ignoring(404, 429, 503):
                return self.list(f"{group}/{version}", kind, "default") is not None
            return False

        until(is_served)
        return f"{group}/{version}"

    def release(self, namespace, name, exit_code=0):
        """Lets go the `:hold` containers of a pod, or of a workload's present pods. Waits for one to exist."""

        def is_held(pod):
            metadata = pod["metadata"]
            owners = [owner["name"] for owner in metadata.get("ownerReferences", [])]
            suffix = "-" + metadata.get("labels", {}).get("pod-template-hash", "")
            return (
                name in (metadata["name"], *owners, *(owner.removesuffix(suffix) for owner in owners))
                and RELEASE_ANNOTATION not in metadata.get("annotations", {})
                and "deletionTimestamp" not in metadata
                and pod["status"]["phase"] in ("Pending", "Running")
            )

        patch = {"metadata": {"annotations": {RELEASE_ANNOTATION: str(exit_code)}}}
        for pod in until(lambda: list(filter(is_held, self.list("v1", "Pod", namespace)))):
            self.patch("v1", "Pod", namespace, pod["metadata"]["name"], patch)


def _for_each(manifests, namespace, send):
    if isinstance(manifests, str):
        manifests = [document for document in yaml.safe_load_all(textwrap.dedent(manifests)) if document]
        manifests = manifests[0] if len(manifests) == 1 else manifests
    if isinstance(manifests, dict):
        return send(manifests, manifests["metadata"].get("namespace") or namespace or "default")
    return [_for_each(manifest, namespace, send) for manifest in manifests]
