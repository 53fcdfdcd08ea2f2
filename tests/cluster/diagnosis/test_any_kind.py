import re

from tests.cluster.diagnosis.objects import child_of, pod_spec, ready, thing, workload


def test_a_deletion_names_its_finalizer_and_how_long_it_has_held(kube, namespace, detective):
    held = kube.apply(thing("v1", "ConfigMap", "held", metadata={"finalizers": ["example.com/backup"]}), namespace)
    kube.delete("v1", "ConfigMap", namespace, "held")
    cause = detective.finds(held, "FinalizerPending")
    assert str(cause.object) == "ConfigMap/held"
    assert re.fullmatch(r'finalizer "example.com/backup" has held up its deletion for \d+s', cause.message)


def test_a_custom_resource_that_no_controller_has_touched_says_so_until_one_does(kube, namespace, detective):
    api_version = kube.install_crd("diagnosis.example.com", "Database")
    database = kube.apply(thing(api_version, "Database", "orders", spec={"size": 1}), namespace)
    cause = detective.finds(database, "NoController")
    assert (str(cause.object), cause.certain) == ("Database/orders", False)
    kube.patch_status(api_version, "Database", namespace, "orders", ready("False", "Creating"))
    assert detective.reasons(database) == []


def test_an_operators_resource_leads_to_the_workload_that_it_owns(kube, namespace, detective):
    api_version = kube.install_crd("diagnosis.example.com", "Database")
    database = kube.apply(thing(api_version, "Database", "orders", spec={"size": 1}), namespace)
    kube.patch_status(api_version, "Database", namespace, "orders", ready("False", "Creating"))
    servers = workload("StatefulSet", pod_spec("missing"))
    kube.apply({**servers, "metadata": {"name": "web", **child_of(database)}}, namespace)
    cause = detective.finds(database, "ImagePullFailed")
    assert (str(cause.object), cause.certain) == ("Pod/web-0", False)


def test_a_cron_job_leads_to_its_last_job(kube, namespace, detective):
    job = workload("Job", pod_spec("exit-4"), backoffLimit=0)
    spec = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job["spec"]}}
    nightly = kube.apply(thing("batch/v1", "CronJob", "nightly", spec=spec), namespace)
    kube.apply({**job, "metadata": {"name": "nightly-1", **child_of(nightly)}}, namespace)
    started = nightly["metadata"]["creationTimestamp"]
    status = {"lastScheduleTime": started, "lastSuccessfulTime": "2020-01-01T00:00:00Z"}
    kube.patch_status("batch/v1", "CronJob", namespace, "nightly", status)
    assert detective.finds(nightly, "ContainerFailed", "exited with code 4").object.kind == "Pod"
    assert [str(cause.object) for cause in detective.causes(nightly)] == ["Job/nightly-1"]
