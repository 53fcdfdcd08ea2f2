import pytest
from hypothesis import given
from hypothesis import strategies as st

from healthkit.cluster import ResourceType
from healthkit.live.reader import Listing, Query
from healthkit.live.store import CachedObject, Store

JOBS = ResourceType("batch/v1", "Job", "jobs", namespaced=True)
MIGRATE = Query(JOBS, "shop", "migrate")


def job(version, uid="a", name="migrate", namespace="shop", **labels):
    metadata = {"name": name, "namespace": namespace, "uid": uid, "resourceVersion": str(version), "labels": labels}
    return {"metadata": metadata}


def store_of(*resources):
    store = Store()
    for resource in resources:
        store.put(resource, started=1, now=2)
    return store


HISTORY = [(job(8), False), (job(9), False), (job(10), True), (job(11, "b"), False), (job(12, "b"), True)]


@given(st.lists(st.sampled_from(HISTORY), min_size=1))
def test_in_any_order_of_arrival_the_newest_state_stands(arrivals):
    store = Store()
    for moment, (resource, deleted) in enumerate(arrivals):
        store.put(resource, started=moment, now=moment, deleted=deleted)
    newest, gone = max(arrivals, key=HISTORY.index)
    assert store.get(MIGRATE) == CachedObject(newest, gone)
    assert store.select(Query(JOBS, "shop")) == ([] if gone else [newest])


def test_a_read_that_began_before_the_object_appeared_does_not_make_it_gone():
    store = store_of(job(9))
    assert store.merge(MIGRATE, Listing([]), started=0, now=3) == []
    assert store.merge(MIGRATE, Listing([], "8"), started=3, now=4) == []
    assert store.get(MIGRATE) == CachedObject(job(9))


def test_a_late_event_tells_how_an_object_ended_without_bringing_it_back():
    store = store_of(job(9))
    store.merge(MIGRATE, Listing([]), started=3, now=4)
    store.put(job(10), started=5, now=5)
    assert store.get(MIGRATE) == CachedObject(job(10), gone=True)


def test_an_object_that_left_a_selector_can_come_back():
    store = store_of(job(9))
    store.put(job(10), started=3, now=3, deleted=True)
    store.put(job(11), started=4, now=4)
    assert store.get(MIGRATE) == CachedObject(job(11))


def test_versions_that_are_no_numbers_go_by_when_the_read_began():
    store = store_of(job("x"))
    store.put(job("older"), started=0, now=3)
    assert store.get(MIGRATE).resource == job("x")
    store.put(job("newer"), started=4, now=5)
    assert store.get(MIGRATE).resource == job("newer")


def test_a_narrow_read_removes_only_what_it_would_have_found():
    store = store_of(job(1, name="a", app="web"), job(2, name="b", app="db"))
    store.merge(Query(JOBS, "shop", labels="app=web"), Listing([], "5"), started=3, now=4)
    assert store.select(Query(JOBS, "shop")) == [job(2, name="b", app="db")]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        (Query(JOBS, "shop", labels="app=web"), ["a", "b"]),
        (Query(JOBS, "shop", labels="app=web,tier=front"), ["a"]),
        (Query(JOBS, "shop", labels="app in (web,db),tier!=front"), ["b", "c"]),
        (Query(JOBS, "shop", labels="app==db"), ["c"]),
        (Query(JOBS, "shop", labels="!tier"), ["b", "c"]),
        (Query(JOBS, "", labels="app=web"), ["d", "a", "b"]),
        (Query(JOBS, "shop", "d"), []),
    ],
)
def test_selectors_mean_what_they_do_on_the_server(query, names):
    store = store_of(
        job(1, name="a", app="web", tier="front"),
        job(2, name="b", app="web"),
        job(3, name="c", app="db"),
        job(4, name="d", namespace="blog", app="web"),
    )
    assert [each["metadata"]["name"] for each in store.select(query)] == names


def test_only_what_a_controller_made_loses_its_managed_fields():
    managed = {"managedFields": [{"manager": "kubectl", "fieldsV1": {}}]}
    own, made = ({"kind": "Pod", "metadata": job(1, name=name)["metadata"] | managed} for name in "ab")
    made["metadata"]["ownerReferences"] = [{"kind": "ReplicaSet"}]
    kept = store_of(own, made).select(Query(JOBS, "shop"))
    assert ["managedFields" in each["metadata"] for each in kept] == [True, False]


def test_a_store_of_a_whole_type_remembers_only_so_many_deletions():
    store = Store(packed=True)
    for number in range(3000):
        store.forget_deleted(now=2)
        store.put(job(9, name=f"job-{number}"), started=1, now=2, deleted=True)
    assert store.get(Query(JOBS, "shop", "job-0")).resource is None
    assert store.get(Query(JOBS, "shop", "job-2500")).resource is not None


def test_an_object_that_a_narrow_read_missed_for_its_new_labels_comes_back():
    store = store_of(job(1, app="web"))
    store.merge(Query(JOBS, "shop", labels="app=web"), Listing([], "3"), started=3, now=4)
    store.put(job(2, app="db"), started=5, now=5)
    assert store.get(MIGRATE) == CachedObject(job(2, app="db"))
