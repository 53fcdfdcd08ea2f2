import pytest

from healthkit.cluster import ClusterError, ResourceType, UnknownTypeError
from healthkit.cluster.discovery import Catalog

TYPES = [
    ResourceType("v1", "Service", "services", True, short_names=("svc",), categories=("all",)),
    ResourceType("apps/v1", "Deployment", "deployments", True, short_names=("deploy", "cert"), categories=("all",)),
    ResourceType("autoscaling/v2", "Scaler", "scalers", True, categories=("all",)),
    ResourceType("autoscaling/v1", "Scaler", "scalers", True, categories=("all",)),
    ResourceType("serving.knative.dev/v1", "Service", "services", True, short_names=("ksvc",)),
    ResourceType("acme.example.com/v1", "Paper", "certs", True, singular="cert"),
]
VERSIONS = {each.api_version: [each] for each in TYPES}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("services", ["v1"]),
        ("Deployment", ["apps/v1"]),
        ("deploy.apps", ["apps/v1"]),
        ("ksvc", ["serving.knative.dev/v1"]),
        ("service.serving.knative.dev", ["serving.knative.dev/v1"]),
        ("services.serving", ["serving.knative.dev/v1"]),
        ("scalers", ["autoscaling/v2"]),
        ("scalers.v1.autoscaling", ["autoscaling/v1"]),
        ("services.v1.", ["v1"]),
        ("cert", ["acme.example.com/v1"]),
        ("all", ["v1", "apps/v1", "autoscaling/v2"]),
    ],
)
def test_names_resolve_as_in_kubectl(name, expected):
    assert [each.api_version for each in Catalog(VERSIONS).resolve(name)] == expected


def test_an_unknown_name_suggests_a_near_one():
    with pytest.raises(UnknownTypeError, match=r"did you mean deployments.apps\?"):
        Catalog(VERSIONS).resolve("deploymnet")


def test_a_failing_group_puts_in_doubt_only_what_it_could_hold():
    catalog = Catalog(VERSIONS, {"metrics.example.com/v1": "down"})
    with pytest.raises(UnknownTypeError):
        catalog.resolve("gauges.apps")
    with pytest.raises(UnknownTypeError):
        catalog.preferred("apps", "Gauge")
    for ask in (lambda: catalog.resolve("gauges"), lambda: catalog.preferred("metrics.example.com", "Gauge")):
        with pytest.raises(ClusterError, match="incomplete") as caught:
            ask()
        assert caught.value.transient
