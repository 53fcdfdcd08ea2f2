from hypothesis import given
from hypothesis import strategies as st

from healthkit.cluster.sightings import Record, Sighting


def job(version, uid="a"):
    return {"metadata": {"name": "migrate", "uid": uid, "resourceVersion": str(version)}}


def record_of(resource):
    record = Record()
    record.saw(resource, started=1, now=2)
    return record


HISTORY = [(job(8), False), (job(9), False), (job(10), True), (job(11, "b"), False), (job(12, "b"), True)]


@given(st.lists(st.sampled_from(HISTORY), min_size=1))
def test_in_any_order_of_arrival_the_newest_state_stands(arrivals):
    record = Record()
    for moment, (resource, deleted) in enumerate(arrivals):
        record.saw(resource, started=moment, now=moment, deleted=deleted)
    assert record.sighting == Sighting(*max(arrivals, key=HISTORY.index))


def test_a_read_that_began_before_the_object_appeared_does_not_make_it_gone():
    record = record_of(job(9))
    record.missed("", started=0, now=3)
    record.missed("8", started=3, now=4)
    assert record.sighting == Sighting(job(9))


def test_a_late_event_tells_how_an_object_ended_without_bringing_it_back():
    record = record_of(job(9))
    record.missed("", started=3, now=4)
    record.saw(job(10), started=5, now=5)
    assert record.sighting == Sighting(job(10), gone=True)


def test_a_failed_read_is_never_gone():
    record = Record()
    record.missed("5", started=1, now=2)
    record.failed("no answer", started=3)
    assert record.sighting == Sighting(None, gone=False, error="no answer")


def test_a_failure_older_than_the_last_news_is_ignored():
    record = record_of(job(9))
    record.failed("no answer", started=0)
    assert record.sighting == Sighting(job(9))


def test_versions_that_are_no_numbers_go_by_when_the_read_began():
    record = record_of(job("x"))
    record.saw(job("older"), started=0, now=3)
    assert record.sighting.resource == job("x")
    record.saw(job("newer"), started=4, now=5)
    assert record.sighting.resource == job("newer")
