import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from healthkit.cluster import ClusterError
from healthkit.cluster.lease import Lease, current_holder
from tests.cluster.harness.kube import until


@pytest.fixture
def lease(cluster, namespace):
    made = []

    def make(holder, duration=15, through=cluster):
        made.append(Lease(through, namespace, "shop", holder, duration=duration))
        return made[-1]

    yield make
    for each in made:
        each.release()


@pytest.fixture
def record(namespace):
    return ("coordination.k8s.io/v1", "Lease", namespace, "shop")


def test_one_of_many_wins_and_the_rest_name_it(lease):
    leases = {f"run-{number}": lease(f"run-{number}") for number in range(6)}
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(Lease.try_acquire, leases.values()))
    [winner] = [name for name, each in leases.items() if each.held]
    assert sorted(answers, key=bool) == [None] + [winner] * 5


def test_two_runs_of_one_name_are_kept_apart(lease):
    assert [lease("runner").try_acquire(), lease("runner").try_acquire()] == [None, "runner"]


def test_renewal_outlives_the_callers_deadline_and_a_lost_answer(lease, cluster, proxy, namespace):
    cancelled = threading.Event()
    first, second = lease("first", 3, cluster.within(time.monotonic() + 60, cancelled)), lease("second")
    fault = proxy.lose_response(method="PUT")
    first.try_acquire()
    cancelled.set()
    end = time.monotonic() + 3.3
    until(lambda: second.try_acquire() is None or time.monotonic() > end)
    assert (first.held, second.held, fault.hits) == (True, False, 1)
    first.release()
    assert (first.held, current_holder(cluster, namespace, "shop")) == (False, None)


def test_a_holder_that_is_cut_off_stops_before_another_starts(lease, proxy, limited):
    first, second = lease("first", 2), lease("second", through=limited("get", "update", "delete"))
    first.try_acquire()
    proxy.stall(count=None)
    until(lambda: second.try_acquire() is None)
    assert (first.held, second.held) == (False, True)
    proxy.heal()


@pytest.mark.parametrize("renewed", ["2001-01-01T00:00:00.000000Z", "2999-01-01T00:00:00.000000Z"])
def test_a_dead_holders_clock_does_not_matter(lease, kube, namespace, record, renewed):
    spec = {"holderIdentity": "dead", "leaseDurationSeconds": 1, "renewTime": renewed}
    kube.create({"apiVersion": record[0], "kind": "Lease", "metadata": {"name": "shop"}, "spec": spec}, namespace)
    ours = lease("ours")
    assert ours.try_acquire() == "dead"
    assert until(lambda: ours.try_acquire() is None)


def test_a_lease_that_was_taken_is_lost_and_left_alone(lease, kube, cluster, namespace, record):
    ours = lease("ours", 6)
    ours.try_acquire()
    kube.patch(*record, {"spec": {"holderIdentity": "other"}})
    until(lambda: not ours.held)
    ours.release()
    assert current_holder(cluster, namespace, "shop") == "other"


def test_a_lease_that_was_deleted_is_lost_and_not_made_again(lease, kube, record):
    ours = lease("ours", 6)
    ours.try_acquire()
    kube.delete(*record)
    until(lambda: not ours.held)
    assert kube.get(*record) is None


def test_a_machine_that_slept_no_longer_holds_it(lease, monkeypatch):
    ours = lease("ours")
    ours.try_acquire()
    woken = SimpleNamespace(monotonic=time.monotonic, time=lambda: time.time() + 60)
    monkeypatch.setattr("healthkit.cluster.lease.time", woken)
    assert not ours.held


def test_a_lease_whose_creation_got_no_answer_is_recognised_as_ours(lease, proxy):
    ours = lease("ours")
    proxy.lose_response(method="POST")
    with pytest.raises(ClusterError):
        ours.try_acquire()
    assert ours.try_acquire() is None


def test_without_the_right_to_delete_release_clears_the_holder(lease, limited, cluster, namespace):
    ours = lease("ours", through=limited("get", "create", "update"))
    assert ours.try_acquire() is None
    ours.release()
    assert current_holder(cluster, namespace, "shop") is None


@pytest.mark.parametrize("slow_from_the_start", [True, False])
def test_writes_that_take_most_of_its_duration_make_it_longer(lease, cluster, proxy, kube, record, slow_from_the_start):
    """As behind a fail-open webhook that hangs for 10 s of a Lease's 15."""
    ours = lease("ours", 0.6)
    if not slow_from_the_start:
        cluster.retry(ours.try_acquire)
    slow = proxy.before(lambda _: time.sleep(0.4), write=True, count=None)
    if slow_from_the_start:
        cluster.retry(ours.try_acquire)
    until(lambda: slow.hits >= 4 and ours.held and kube.get(*record)["spec"]["leaseDurationSeconds"] >= 3)
    ours.release()
    assert kube.get(*record) is None


def test_a_lease_that_lapsed_in_an_outage_is_renewed_if_nobody_took_it(lease, cluster, proxy):
    ours = lease("ours", 1.5)
    cluster.retry(ours.try_acquire)
    proxy.fail(503, count=None)
    until(lambda: not ours.held)
    proxy.heal()
    assert until(lambda: ours.held)
