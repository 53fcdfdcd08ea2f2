"""Runs the real Traefik against a test API server, as an Ingress and Gateway API controller."""

import contextlib
import socket
import subprocess

import yaml

from . import binaries
from .commands import free_ports
from .control_plane import log_tail
from .kube import until

# Installed apart from the Kubernetes programs, so that a change to one pin does not download the others again.
PACKAGES = ("traefik ==3.7.1",)
GATEWAY_GROUP = "gateway.networking.k8s.io"
GATEWAY_CONTROLLER = "traefik.io/gateway-controller"
INGRESS_CONTROLLER = "traefik.io/ingress-controller"
START_SECONDS = 120


def install_gateway_api(kube):
    """Defines the kinds that Traefik watches, with only the defaults that these tests need."""

    def fields(**properties):
        return {"type": "object", "x-kubernetes-preserve-unknown-fields": True, "properties": properties}

    def list_of(item):
        return {"type": "array", "items": item}

    # Traefik resolves a rule's backends once for each match, so it would skip a rule that has none.
    matches = list_of(fields()) | {"default": [{"path": {"type": "PathPrefix", "value": "/"}}]}
    group, kind = ({"type": "string", "default": value} for value in (GATEWAY_GROUP, "Gateway"))
    route = fields(parentRefs=list_of(fields(group=group, kind=kind)), rules=list_of(fields(matches=matches)))

    kube.install_crd(GATEWAY_GROUP, "GatewayClass", namespaced=False)
    kube.install_crd(GATEWAY_GROUP, "HTTPRoute", spec_schema=route)
    kube.install_crd(GATEWAY_GROUP, "ReferenceGrant", version="v1beta1", status_subresource=False)
    for name in ("Gateway", "GRPCRoute", "TLSRoute", "BackendTLSPolicy"):
        kube.install_crd(GATEWAY_GROUP, name)


@contextlib.contextmanager
def running_traefik(kubeconfig, folder, providers):
    """Yields the port of its one entry point, once that is open."""
    (port,) = free_ports(1)
    configuration = {
        "global": {"checkNewVersion": False, "sendAnonymousUsage": False},
        # Without an entry point of ours, Traefik would open port 80 on every address.
        "entryPoints": {"web": {"address": f"127.0.0.1:{port}"}},
        "providers": {"providersThrottleDuration": "10ms", **providers},
        "log": {"level": "INFO", "noColor": True},
    }
    (folder / "traefik.yaml").write_text(yaml.safe_dump(configuration))
    command = [binaries.path("traefik", PACKAGES), f"--configFile={folder / 'traefik.yaml'}"]
    # Nothing is inherited: inside a pod, KUBERNETES_SERVICE_HOST would outrank the kubeconfig.
    environment = {"KUBECONFIG": str(kubeconfig), "HOME": str(folder)}

    def is_listening():
        assert process.poll() is None, f"Traefik exited with {process.returncode}:\n{log_tail(folder, 'traefik')}"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (folder / "traefik.log").open("wb") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=folder, env=environment
        )
    try:
        until(is_listening, timeout=START_SECONDS)
        yield port
    finally:
        process.kill()
        process.wait()
