"""Syncs Ingresses, Gateways and routes whose status the real Traefik writes."""

import secrets

import pytest
import urllib3

from tests.cluster.harness.control_plane import PrivateControlPlane, running
from tests.cluster.harness.traefik import (
    GATEWAY_CONTROLLER,
    GATEWAY_GROUP,
    INGRESS_CONTROLLER,
    install_gateway_api,
    running_traefik,
)

GATEWAY_API, NETWORKING = f"{GATEWAY_GROUP}/v1", "networking.k8s.io/v1"
ADDRESS = "shop.example.com"


def manifest(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def ingress(ingress_class):
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    rule = {"http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}
    return manifest(NETWORKING, "Ingress", "shop", spec={"ingressClassName": ingress_class, "rules": [rule]})


def gateway(port):
    listeners = [{"name": "web", "protocol": "HTTP", "port": port}]
    return manifest(GATEWAY_API, "Gateway", "edge", spec={"gatewayClassName": "traefik", "listeners": listeners})


def route(name, *, listener="web", backend="web"):
    parents, rules = [{"name": "edge", "sectionName": listener}], [{"backendRefs": [{"name": backend, "port": 80}]}]
    return manifest(GATEWAY_API, "HTTPRoute", name, spec={"parentRefs": parents, "rules": rules})


LATER = manifest("v1", "ConfigMap", "later")
LATER["metadata"]["annotations"] = {"argocd.argoproj.io/sync-wave": "1"}


@pytest.fixture(scope="module")
def control_plane(tmp_path_factory):
    """A private one: Traefik needs defaults in the Gateway API's CRDs, which other tests define without any."""
    with running(tmp_path_factory.mktemp("cluster"), controllers=False, node=False) as folder:
        plane = PrivateControlPlane(folder)
        install_gateway_api(plane.kube)
        plane.kube.create(manifest(GATEWAY_API, "GatewayClass", "traefik", spec={"controllerName": GATEWAY_CONTROLLER}))
        for name in ("publishing", "silent"):
            plane.kube.create(manifest(NETWORKING, "IngressClass", name, spec={"controller": INGRESS_CONTROLLER}))
        yield plane


@pytest.fixture
def kube(control_plane):
    return control_plane.kube


@pytest.fixture
def namespace(kube):
    """Holds the Service `web`. It has no endpoints, so Traefik connects to no backend."""
    name = kube.create_namespace(f"ns-{secrets.token_hex(5)}")
    ports = [{"name": "http", "port": 80}]
    endpoints = manifest("discovery.k8s.io/v1", "EndpointSlice", "web", addressType="IPv4", endpoints=[], ports=ports)
    endpoints["metadata"]["labels"] = {"kubernetes.io/service-name": "web"}
    kube.create([manifest("v1", "Service", "web", spec={"ports": ports}), endpoints], name)
    return name


@pytest.fixture(scope="module")
def port(control_plane, tmp_path_factory):
    """Runs a Traefik that publishes an address."""
    providers = {
        "kubernetesIngress": {"ingressClass": "publishing", "ingressEndpoint": {"hostname": ADDRESS}},
        "kubernetesGateway": {"statusAddress": {"hostname": ADDRESS}},
    }
    with running_traefik(control_plane.kubeconfig, tmp_path_factory.mktemp("traefik"), providers) as port:
        yield port


@pytest.fixture
def silent_port(control_plane, tmp_path_factory):
    """Runs a Traefik that publishes no address, as is its default."""
    providers = {"kubernetesIngress": {"ingressClass": "silent", "allowEmptyServices": True}}
    with running_traefik(control_plane.kubeconfig, tmp_path_factory.mktemp("traefik"), providers) as port:
        yield port


def next_wave_ran(kube, app):
    return kube.get("v1", "ConfigMap", app.namespace, "later") is not None


@pytest.mark.usefixtures("port")
def test_an_ingress_passes_once_its_address_is_published(app, kube):
    shop = app.sync([ingress("publishing"), LATER]).succeeded().resource("Ingress", "shop")
    assert (shop["status"], shop["message"]) == ("Healthy", f"at {ADDRESS}")
    assert next_wave_ran(kube, app)


def test_a_served_ingress_with_no_address_waits_unless_the_address_is_optional(app, kube, silent_port):
    manifests = [ingress("silent"), LATER]
    ending = app.sync(manifests, "--timeout-for", "Ingress/shop=2s")
    # Traefik answers 404 where it has no route, and 503 for a route with no endpoints.
    with urllib3.HTTPConnectionPool("127.0.0.1", silent_port, retries=False, timeout=30) as pool:
        kube.until(lambda: pool.request("GET", "/").status == 503)
    assert not kube.get(NETWORKING, "Ingress", app.namespace, "shop")["status"]["loadBalancer"]
    shop = ending.resource("Ingress", "shop")
    assert (ending.code, shop["reason"]) == (3, "NoAddress")
    assert "Traefik publishes one only with" in shop["causes"][0]["hint"]
    assert not next_wave_ran(kube, app)

    app.sync(manifests, "--address-optional").succeeded()
    assert next_wave_ran(kube, app)


def test_a_gateway_and_its_routes_pass_and_a_bad_update_of_a_route_does_not(app, kube, port):
    ending = app.sync([gateway(port), route("shop"), route("admin"), LATER]).succeeded()
    for kind, name in (("Gateway", "edge"), ("HTTPRoute", "shop"), ("HTTPRoute", "admin")):
        found = ending.resource(kind, name)
        assert (found["status"], found["reason"], found.get("assumed", False)) == ("Healthy", "Accepted", False)
    assert next_wave_ran(kube, app)

    ending = app.sync([gateway(port), route("shop", backend="absent"), route("admin"), LATER], "--grace", "1s")
    assert (ending.code, ending["reason"]) == (1, "UnresolvedRefs")
    (parent,) = kube.get(GATEWAY_API, "HTTPRoute", app.namespace, "shop")["status"]["parents"]
    (said,) = [each["message"] for each in parent["conditions"] if each["type"] == "ResolvedRefs"]
    assert "absent" in said
    assert said in ending["message"]


def test_a_route_to_a_listener_that_does_not_exist_fails_until_it_is_mended(app, kube, port):
    kube.create(gateway(port), app.namespace)
    ending = app.sync([route("shop", listener="websecure"), LATER], "--grace", "0s")
    assert (ending.code, ending["reason"]) == (1, "NotAccepted")
    assert "Gateway edge: not accepted: NoMatchingParent" in ending["message"]
    assert not next_wave_ran(kube, app)

    app.sync([route("shop"), LATER]).succeeded()
    assert next_wave_ran(kube, app)


def test_a_listener_on_a_port_that_traefik_does_not_serve_fails_with_the_listeners_message(app, kube, port):
    ending = app.sync([gateway(port - 1), LATER], "--grace", "0s")
    assert (ending.code, ending["reason"]) == (1, "NotAccepted")
    assert "listener web: not accepted: Cannot find entryPoint for Gateway" in ending["message"]
    assert not next_wave_ran(kube, app)
