import pytest

from tests.cluster.diagnosis.objects import pod_spec, thing, workload

FINALIZER = "argocd.argoproj.io/hook-finalizer"


@pytest.fixture
def application(kube, namespace):
    """Writes an Application as Argo CD's controller would. Its CRD has no status subresource."""
    api_version = kube.install_crd("argoproj.io", "Application", status_subresource=False, version="v1alpha1")

    def write(health, name="shop", server="https://kubernetes.default.svc", **status):
        spec = {"destination": {"server": server, "namespace": namespace}}
        status |= {"health": {"status": health}, "sync": {"status": "Synced"}}
        return kube.apply(thing(api_version, "Application", name, spec=spec, status=status), namespace)

    return write


def entry(namespace, api_version, kind, name, **fields):
    group, _, version = api_version.rpartition("/")
    return {"group": group, "version": version, "kind": kind, "namespace": namespace, "name": name, **fields}


def waiting_for_hook(namespace, what="completion"):
    hook = entry(namespace, "batch/v1", "Job", "migrate", hookType="PreSync", hookPhase="Running")
    return {
        "phase": "Running",
        "startedAt": "2020-01-01T00:00:00Z",
        "message": f"waiting for {what} of hook batch/Job/migrate",
        "syncResult": {"resources": [hook] if what == "completion" else []},
    }


def hook_job(kube, namespace, tag, **metadata):
    job = workload("Job", pod_spec(tag), "migrate", backoffLimit=0)
    return kube.apply({**job, "metadata": {"name": "migrate", **metadata}}, namespace)


def test_a_healthy_application_says_why_its_running_hook_is_stuck(kube, namespace, application, detective):
    hook_job(kube, namespace, "missing")
    shop = application("Healthy", operationState=waiting_for_hook(namespace))
    assert detective.finds(shop, "ImagePullFailed").object.kind == "Pod"
    assert str(detective.finds(shop, "HookRunning", "PreSync hook").object) == "Job/migrate"
    assert detective.reasons(shop) == ["OperationRunning", "HookRunning", "ImagePullFailed"]


def test_a_hook_that_is_gone_is_named(namespace, application, detective):
    cause = detective.finds(application("Healthy", operationState=waiting_for_hook(namespace)), "HookGone")
    assert str(cause.object) == "Job/migrate"
    assert "argocd app terminate-op shop" in cause.hint


@pytest.mark.parametrize(("tag", "outcome"), [("1.0", "has succeeded"), ("exit-2", "has failed")])
def test_a_hook_that_has_finished_is_named(kube, namespace, application, detective, tag, outcome):
    hook_job(kube, namespace, tag)
    shop = application("Healthy", operationState=waiting_for_hook(namespace))
    assert str(detective.finds(shop, "HookFinished", outcome).object) == "Job/migrate"


@pytest.mark.parametrize(("what", "reason"), [("completion", "HookFinished"), ("deletion", "DeletionPending")])
def test_a_hook_held_by_argo_cds_own_finalizer_says_so(kube, namespace, application, detective, what, reason):
    hook_job(kube, namespace, "1.0", finalizers=[FINALIZER])
    kube.until(lambda: kube.get("batch/v1", "Job", namespace, "migrate")["status"]["completionTime"])
    kube.delete("batch/v1", "Job", namespace, "migrate")
    shop = application("Healthy", operationState=waiting_for_hook(namespace, what))
    assert str(detective.finds(shop, "FinalizerPending", FINALIZER).object) == "Job/migrate"
    assert detective.reasons(shop) == ["OperationRunning", reason, "FinalizerPending"]


def test_health_that_argo_cd_has_not_refreshed_is_a_guess(kube, namespace, application, detective):
    kube.apply(workload("Deployment", pod_spec()), namespace)
    web = entry(namespace, "apps/v1", "Deployment", "web", health={"status": "Progressing"})
    cause = detective.finds(application("Progressing", resources=[web]), "HealthNotRefreshed", "is Healthy now")
    assert (str(cause.object), cause.certain) == ("Deployment/web", False)


def test_an_app_of_apps_leads_to_the_pod_even_when_it_lists_itself(kube, namespace, application, detective):
    kube.apply(workload("Deployment", pod_spec("crash")), namespace)
    application("Progressing", resources=[entry(namespace, "apps/v1", "Deployment", "web")])
    apps = [entry(namespace, "argoproj.io/v1alpha1", "Application", name) for name in ("root", "shop")]
    root = application("Progressing", "root", resources=apps)
    pod = detective.finds(root, "CrashLoop").object
    shop = next(cause for cause in detective.causes(root) if cause.object.name == "shop")
    assert [(str(cause.object), cause.causes[0].object) for cause in shop.causes] == [("Deployment/web", pod)]


def test_a_destination_on_another_cluster_is_not_looked_up_here(namespace, application, detective):
    shop = application("Progressing", server="https://prod.example.com", operationState=waiting_for_hook(namespace))
    assert str(detective.finds(shop, "RemoteCluster", "https://prod.example.com").object) == "Application/shop"
    assert detective.reasons(shop) == ["OperationRunning", "HookRunning", "RemoteCluster"]
