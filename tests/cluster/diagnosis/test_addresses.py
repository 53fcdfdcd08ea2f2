import pytest

from tests.cluster.diagnosis.objects import event, thing

NETWORKING = "networking.k8s.io/v1"


@pytest.fixture
def ingress_class(kube, unique):
    def make(controller):
        labels = {"app.kubernetes.io/name": "edge", "app.kubernetes.io/instance": unique}
        spec = {"controller": controller}
        return kube.apply(thing(NETWORKING, "IngressClass", unique, metadata={"labels": labels}, spec=spec))["metadata"]

    yield make
    kube.delete(NETWORKING, "IngressClass", "", unique)


def ingress(**spec):
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    return thing(NETWORKING, "Ingress", "shop", spec={"defaultBackend": backend, **spec})


def service(name, type, **metadata):
    return thing("v1", "Service", name, metadata=metadata, spec={"type": type, "ports": [{"port": 80}]})


def test_an_ingress_with_no_class_and_no_default_says_so(kube, namespace, detective):
    cause = detective.finds(kube.apply(ingress(), namespace), "NoIngressClass")
    assert (str(cause.object), cause.certain) == ("Ingress/shop", True)


def test_a_class_that_does_not_exist_lists_those_that_do(kube, namespace, detective, ingress_class):
    existing = ingress_class("k8s.io/ingress-nginx")["name"]
    shop = kube.apply(ingress(ingressClassName="ngnix"), namespace)
    cause = detective.finds(shop, "IngressClassNotFound", 'IngressClass "ngnix" does not exist')
    assert str(cause.object) == "Ingress/shop"
    assert existing in cause.hint


def test_a_controller_that_publishes_no_address_gets_its_remedy(kube, namespace, detective, ingress_class):
    shop = kube.apply(ingress(ingressClassName=ingress_class("traefik.io/ingress-controller")["name"]), namespace)
    cause = detective.finds(shop, "AddressNotPublished")
    assert (str(cause.object), cause.certain) == ("Ingress/shop", False)
    assert all(remedy in cause.hint for remedy in ("publishedService", "ingresses/status", "healthkit/address"))


@pytest.mark.parametrize(
    ("type", "reason"), [("NodePort", "ControllerOnNodePort"), ("LoadBalancer", "NoLoadBalancerController")]
)
def test_an_ingress_leads_to_its_controllers_service(kube, namespace, detective, ingress_class, type, reason):
    metadata = ingress_class("k8s.io/ingress-nginx")
    kube.apply(service("edge", type, labels=metadata["labels"]), namespace)
    shop = kube.apply(ingress(ingressClassName=metadata["name"]), namespace)
    assert str(detective.finds(shop, reason).object) == "Service/edge"


def test_a_missing_backend_and_tls_secret_are_named_until_they_exist(kube, namespace, detective):
    shop = kube.apply(ingress(tls=[{"secretName": "shop-tls"}]), namespace)
    assert str(detective.finds(shop, "ServiceNotFound").object) == "Service/web"
    assert str(detective.finds(shop, "TLSSecretNotFound").object) == "Secret/shop-tls"
    kube.apply([service("web", "ClusterIP"), thing("v1", "Secret", "shop-tls")], namespace)
    assert detective.reasons(shop) == ["NoIngressClass"]


def test_a_load_balancer_is_unattended_then_in_the_making_then_failed(kube, namespace, detective):
    web = kube.apply(service("web", "LoadBalancer"), namespace)
    cause = detective.finds(web, "NoLoadBalancerController")
    assert (str(cause.object), cause.certain) == ("Service/web", False)
    kube.create(event(web, "EnsuringLoadBalancer", "Ensuring load balancer", "Normal"), namespace)
    assert detective.reasons(web) == ["LoadBalancerProvisioning"]
    kube.create(event(web, "SyncLoadBalancerFailed", "address quota exceeded"), namespace)
    assert detective.finds(web, "LoadBalancerFailed", "address quota exceeded").certain
