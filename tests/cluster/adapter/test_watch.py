import queue
from uuid import uuid4

import pytest

from healthkit.cluster import stream, watch
from healthkit.cluster.watch import Sighting, Watcher
from tests.cluster.adapter.objects import CONFIG_MAPS, config_map
from tests.cluster.harness.kube import until

FEW, MANY = ["settings"], ["settings", *(f"other-{number}" for number in range(20))]
either_way = pytest.mark.parametrize("names", [FEW, MANY], ids=["few", "many"])


@pytest.fixture(autouse=True)
def no_backstop(monkeypatch):
    """So that only a working watch can pass a test, unless it turns the direct reads on again."""
    for name in ("RECHECK_SECONDS", "POLLING_SECONDS", "_LONGEST_RECHECK_SECONDS"):
        monkeypatch.setattr(watch, name, 3600)


@pytest.fixture
def changes():
    return queue.SimpleQueue()


@pytest.fixture
def watcher(cluster, changes):
    with Watcher(cluster, lambda: changes.put(None)) as opened:
        yield opened


@pytest.fixture
def latest(watcher, namespace):
    return lambda name="settings": watcher.latest(CONFIG_MAPS, namespace, name) or Sighting(None)


@pytest.fixture
def start(watcher, kube, proxy, namespace):
    def track(names=FEW):
        kube.apply(config_map(namespace, a="1"))
        watcher.track(CONFIG_MAPS, namespace, names)
        until(lambda: proxy.watches)

    return track


@pytest.fixture
def change_is_seen(kube, namespace, latest):
    def check():
        live = kube.apply(config_map(namespace, a=uuid4().hex))
        return until(lambda: latest() == Sighting(live), timeout=20)

    return check


def lists(proxy):
    return [request for request in proxy.requests if request.path.endswith("configmaps") and not request.watch]


@either_way
def test_each_change_is_announced_and_a_deletion_keeps_the_final_state(start, latest, changes, kube, namespace, names):
    start(names)
    changes.get_nowait()
    kube.apply([config_map(namespace, "unrelated"), config_map(namespace, a="2")])
    changes.get(timeout=20)
    assert latest().resource["data"] == {"a": "2"}
    kube.delete("v1", "ConfigMap", namespace, "settings")
    changes.get(timeout=20)
    assert (latest().gone, latest().resource["data"]) == (True, {"a": "2"})


@pytest.mark.parametrize(("names", "selectors"), [(["a", "b,c=d"], ["a", "b\\,c\\=d"]), (MANY, [""])])
def test_few_names_get_a_watch_each_and_many_share_one(start, proxy, latest, names, selectors):
    start(names)
    until(lambda: len(proxy.watches) == len(selectors))
    opened = sorted(each.query.get("fieldSelector", "").removeprefix("metadata.name=") for each in proxy.watches)
    assert opened == selectors
    assert latest(names[1]) == Sighting(None, gone=True)


def test_names_added_one_by_one_are_all_read_and_end_in_one_watch(watcher, kube, proxy, namespace, latest):
    kube.apply([config_map(namespace, name) for name in MANY])
    for name in MANY[:-1]:
        watcher.track(CONFIG_MAPS, namespace, [name])
    until(lambda: ["fieldSelector" in each.query for each in proxy.watches] == [False])
    watcher.track(CONFIG_MAPS, namespace, MANY)
    assert until(lambda: all(latest(name).resource for name in MANY))


def test_a_dropped_watch_resumes_where_it_was(start, proxy, latest, change_is_seen):
    start()
    change_is_seen()
    version = latest().resource["metadata"]["resourceVersion"]
    assert proxy.drop_watches() == 1
    until(lambda: proxy.watches[0].query["resourceVersion"] == version)
    assert change_is_seen()
    assert len(lists(proxy)) == 1


@either_way
@pytest.mark.parametrize("in_stream", [True, False])
def test_an_expired_watch_lists_again_and_finds_a_deletion(
    start, proxy, kube, namespace, latest, change_is_seen, names, in_stream
):
    proxy.before(lambda _: kube.delete("v1", "ConfigMap", namespace, "settings"), watch=True)
    fault = proxy.expire() if in_stream else proxy.fail(410, watch=True)
    start(names)
    assert until(lambda: latest().gone)
    assert (fault.hits, len(lists(proxy))) == (1, 2)
    assert change_is_seen()


@pytest.mark.parametrize("status", [429, 500])
def test_a_refused_watch_is_tried_again_after_a_pause(start, proxy, change_is_seen, status):
    proxy.fail(status, retry_after=1, watch=True)
    start()
    refused, accepted = (request for request in proxy.requests if request.watch)
    assert accepted.at - refused.at >= 1
    assert change_is_seen()


def test_a_half_open_watch_is_noticed(start, proxy, change_is_seen, monkeypatch):
    monkeypatch.setattr(stream, "WATCH_SECONDS", 1)
    start()
    until(proxy.stall_watches)
    assert change_is_seen()


@either_way
def test_the_backstop_overtakes_a_stalled_watch_and_reopens_it(start, proxy, change_is_seen, monkeypatch, names):
    start(names)
    assert proxy.stall_watches() == 1
    until(lambda: not proxy.watches)
    monkeypatch.setattr(watch, "_LONGEST_RECHECK_SECONDS", 0.2)
    assert change_is_seen()
    assert until(lambda: proxy.watches, timeout=20)


def test_a_reopened_watch_tells_how_an_object_ended(start, watcher, proxy, kube, namespace, latest):
    start()
    proxy.stall_watches()
    kube.apply(config_map(namespace, a="final"))
    kube.delete("v1", "ConfigMap", namespace, "settings")
    watcher.recheck()
    assert latest().gone
    until(lambda: latest().resource["data"] == {"a": "final"}, timeout=20)
    assert latest().gone


@either_way
def test_a_failed_read_is_an_error_until_one_works(start, watcher, proxy, latest, names):
    start(names)
    known = latest().resource
    proxy.fail(404, count=None)
    watcher.recheck()
    assert latest() == Sighting(known, gone=False, error="injected fault: Not Found")
    proxy.heal()
    watcher.recheck()
    assert latest() == Sighting(known)


@either_way
@pytest.mark.parametrize("verb", ["get", "list"])
def test_without_the_right_to_watch_it_polls(limited, kube, namespace, monkeypatch, names, verb):
    monkeypatch.setattr(watch, "POLLING_SECONDS", 0.1)
    with Watcher(limited(verb), lambda: None) as watcher:
        watcher.track(CONFIG_MAPS, namespace, names)
        until(lambda: watcher.latest(CONFIG_MAPS, namespace, "settings") == Sighting(None, gone=True))
        live = kube.apply(config_map(namespace, a="1"))
        assert until(lambda: watcher.latest(CONFIG_MAPS, namespace, "settings") == Sighting(live), timeout=20)


def test_without_the_right_to_read_it_says_so(limited, namespace):
    with Watcher(limited("create"), lambda: None) as watcher:
        watcher.track(CONFIG_MAPS, namespace, FEW)
        sighting = until(lambda: watcher.latest(CONFIG_MAPS, namespace, "settings"))
    assert "forbidden" in sighting.error
    assert not sighting.gone


def test_clear_hangs_up_and_forgets(start, watcher, proxy, namespace):
    start()
    watcher.clear()
    assert watcher.latest(CONFIG_MAPS, namespace, "settings") is None
    assert until(lambda: not proxy.watches, timeout=10)
