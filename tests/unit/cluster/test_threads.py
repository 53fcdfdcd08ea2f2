import threading
import time

import pytest

from healthkit.cluster.threads import Threads


@pytest.fixture
def threads():
    threads = Threads()
    yield threads
    threads.close()


@pytest.mark.parametrize("count", [0, 1, 2, 100])
def test_results_come_in_the_order_of_the_items(threads, count):
    assert threads.in_parallel(lambda number: -number, range(count)) == [-number for number in range(count)]


def test_as_many_work_at_once_as_were_asked_for(threads):
    together, used = threading.Barrier(3, timeout=30), set()

    def work(_):
        used.add(threading.current_thread())
        together.wait()

    threads.in_parallel(work, range(9), 3)
    assert len(used) == 3


@pytest.mark.parametrize("in_the_callers_thread", [True, False])
def test_an_error_in_any_thread_is_raised(threads, in_the_callers_thread):
    caller, together = threading.current_thread(), threading.Barrier(2, timeout=30)

    def work(_):
        together.wait()
        if (threading.current_thread() is caller) == in_the_callers_thread:
            raise LookupError

    with pytest.raises(LookupError):
        threads.in_parallel(work, range(2))


def test_nothing_is_begun_after_an_error(threads):
    begun = []

    def work(number):
        begun.append(number)
        raise LookupError

    with pytest.raises(LookupError):
        threads.in_parallel(work, range(100), 4)
    assert len(begun) <= 4


def test_a_call_within_a_call_gets_threads_of_its_own(threads):
    together = threading.Barrier(9, timeout=30)
    places = threads.in_parallel(lambda _: threads.in_parallel(lambda _: together.wait(), range(3)), range(3))
    assert sorted(place for inner in places for place in inner) == list(range(9))


def test_closing_ends_the_threads_and_later_work_is_done_by_the_caller(threads):
    caller, together = threading.current_thread(), threading.Barrier(3, timeout=30)
    used = dict(threads.in_parallel(lambda _: (together.wait(), threading.current_thread()), range(3)))
    threads.close()
    threads.join(time.monotonic() + 30)
    assert [each for each in used.values() if each.is_alive()] == [caller]
    assert threads.in_parallel(lambda _: threading.current_thread(), range(3)) == [caller] * 3


def test_nothing_is_begun_after_an_interrupt_while_the_threads_start(threads, monkeypatch):
    begun, start = [], threading.Thread.start

    def interrupt(_):
        raise KeyboardInterrupt

    def start_the_last(thread):
        monkeypatch.setattr(threading.Thread, "start", interrupt)
        start(thread)

    raised, started = threading.Event(), threading.enumerate()
    monkeypatch.setattr(threading.Thread, "start", start_the_last)
    with pytest.raises(KeyboardInterrupt):
        threads.in_parallel(lambda number: (begun.append(number), raised.wait(30)), range(100))
    raised.set()
    threads.close()
    for thread in set(threading.enumerate()) - set(started):
        thread.join(30)
    assert len(begun) <= 1
