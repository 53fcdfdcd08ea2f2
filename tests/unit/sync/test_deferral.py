import pytest

from healthkit.cluster import ApiError
from healthkit.model.identity import ObjectRef
from healthkit.sync.apply.validation import why_deferred
from healthkit.sync.planning.task import Task
from tests.manifests import manifest

NO_ACCOUNT = 'pods "web" is forbidden: error looking up service account shop/run: serviceaccount "run" not found'
DENIED = 'admission webhook "policy.example.com" denied the request: no'


def task(kind, name, index=0, namespace="shop", **fields):
    resource = manifest("v1", kind, name, namespace=namespace, **fields)
    return Task(resource, ObjectRef.of(resource), "Sync", 0, False, index)


def webhooks(name):
    return task("ValidatingWebhookConfiguration", "policy", 1, None, webhooks=[{"name": name}])


@pytest.mark.parametrize(
    ("status", "message", "helps", "does_not"),
    [
        (403, NO_ACCOUNT, task("ServiceAccount", "run", 1), task("ServiceAccount", "run", 1, "other")),
        (403, NO_ACCOUNT, task("ServiceAccount", "run", 1), task("Secret", "run", 1)),
        (403, "violates PodSecurity", task("Namespace", "shop", 1, None), task("Namespace", "other", 1, None)),
        (403, "maximum cpu usage per Container is 1", task("LimitRange", "a", 1), task("ResourceQuota", "a", 1)),
        (400, DENIED, webhooks("policy.example.com"), webhooks("other.example.com")),
    ],
)
def test_only_a_change_that_could_lift_the_refusal_defers_it(status, message, helps, does_not):
    error = ApiError(status, "Forbidden", message, {})
    assert why_deferred(task("Pod", "web"), error, [does_not, helps]) == f"it needs {helps.object}"
    assert why_deferred(task("Pod", "web"), error, [does_not]) == ""


@pytest.mark.parametrize(
    ("status", "message", "deferred"),
    [
        (404, 'namespaces "shop" not found', True),
        (500, "failed to create typed patch object: .spec.size: field not declared in schema", True),
        (422, "spec.replicas: Invalid value: -1: must be greater than or equal to 0", False),
    ],
)
def test_skip_dry_run_defers_what_is_missing_but_not_what_is_wrong(status, message, deferred):
    error = ApiError(status, "", message, {"name": "shop"})
    assert bool(why_deferred(task("Pod", "web", options="SkipDryRunOnMissingResource=true"), error, [])) is deferred
    assert why_deferred(task("Pod", "web"), error, []) == ""
