import pytest

from healthkit.model.cause import walk_causes
from tests.cluster.diagnosis.objects import child_of, ready, thing


@pytest.fixture
def write(kube, namespace):
    """Creates one of cert-manager's objects, with the status that its controller would write."""

    def write(kind, name, status, *, metadata=None, **spec):
        group = "acme.cert-manager.io" if kind in ("Order", "Challenge") else "cert-manager.io"
        api_version = kube.install_crd(group, kind, namespaced=kind != "ClusterIssuer")
        kube.apply(thing(api_version, kind, name, metadata=metadata, spec=spec), namespace)
        return kube.patch_status(api_version, kind, namespace, name, status)

    return write


def certificate(write, issuer="acme", **status):
    status |= ready("False", "DoesNotExist", "Issuing certificate as Secret does not exist")
    return write("Certificate", "shop", status, secretName="shop-tls", issuerRef={"name": issuer})


def request(write, owner, revision, status):
    metadata = {**child_of(owner), "annotations": {"cert-manager.io/certificate-revision": str(revision)}}
    return write("CertificateRequest", f"shop-{revision}", status, metadata=metadata, issuerRef={"name": "acme"})


def test_a_certificate_leads_through_request_and_order_to_the_challenge(write, detective):
    write("Issuer", "acme", ready("True"))
    shop = certificate(write)
    pending = request(write, shop, 1, ready("False", "Pending", "Waiting on certificate issuance from order shop-1-7"))
    order = write("Order", "shop-1-7", {"state": "pending"}, metadata=child_of(pending))
    status = {"state": "pending", "reason": "Waiting for HTTP-01 challenge propagation: wrong status code '404'"}
    write("Challenge", "shop-1-7-9", status, metadata=child_of(order), type="HTTP-01", dnsName="shop.example.com")
    write("Challenge", "done", {"state": "valid"}, metadata=child_of(order), type="HTTP-01", dnsName="example.com")

    challenge = detective.finds(shop, "ChallengePending", "wrong status code '404'")
    assert "shop.example.com" in challenge.hint
    assert [(str(cause.object), cause.reason) for cause in walk_causes(detective.causes(shop))] == [
        ("CertificateRequest/shop-1", "RequestPending"),
        ("Order/shop-1-7", "OrderPending"),
        ("Challenge/shop-1-7-9", "ChallengePending"),
    ]


def test_a_failed_order_is_quoted(write, detective):
    write("Issuer", "acme", ready("True"))
    shop = certificate(write)
    failed = request(write, shop, 1, ready("False", "Failed", "Failed to wait for order resource to become ready"))
    write("Order", "shop-1-7", {"state": "errored", "reason": "429 rateLimited"}, metadata=child_of(failed))
    assert str(detective.finds(shop, "OrderFailed", "429 rateLimited").object) == "Order/shop-1-7"
    assert detective.reasons(shop) == ["RequestFailed", "OrderFailed"]


def test_only_the_request_for_the_next_revision_counts(write, detective):
    write("Issuer", "acme", ready("True"))
    shop = certificate(write, revision=1)
    request(write, shop, 1, ready("False", "Failed"))
    assert "RequestFailed" not in detective.reasons(shop)
    request(write, shop, 2, ready("True", "Policy", "no policy allows this name", type="Denied"))
    assert str(detective.finds(shop, "RequestDenied", "no policy allows").object) == "CertificateRequest/shop-2"


def test_a_missing_issuer_is_named_with_its_cluster_wide_namesake(write, detective, unique):
    write("ClusterIssuer", unique, ready("True"))
    cause = detective.finds(certificate(write, issuer=unique), "IssuerNotFound")
    assert str(cause.object) == f"Issuer/{unique}"
    assert "set issuerRef.kind to ClusterIssuer" in cause.hint


def test_an_unready_issuer_is_quoted(write, detective):
    write("Issuer", "acme", ready("False", "ErrRegisterACMEAccount", "Failed to register ACME account"))
    assert str(detective.finds(certificate(write), "IssuerNotReady", "Failed to register").object) == "Issuer/acme"
