"""The Applier's reads and retries, with a scripted writer and a clock that moves only in a pause."""

from types import SimpleNamespace

import pytest

from healthkit import ObjectRef
from healthkit.cluster import ApiError, ClusterError, ResourceType, UnknownTypeError, retries
from healthkit.cluster.threads import Threads
from healthkit.sync import plan
from healthkit.sync.apply.applier import Applier
from healthkit.sync.apply.refusals import RefusedError
from healthkit.sync.apply.validation import Trial
from healthkit.sync.marks import RUN
from tests.manifests import config_map

GRACE, DEADLINE = 60, 600
BODY = config_map("settings", namespace="shop")
WEBHOOK_DOWN = ApiError(500, "InternalError", 'failed calling webhook "policy.example.com": connection refused')
INVALID = ApiError(422, "Invalid", "data: too long")
NO_ANSWER = ClusterError("the connection was reset", transient=True)


def stored(body=BODY, **metadata):
    return {**body, "metadata": {**body["metadata"], "uid": "1", "generation": 1, **metadata}}


class World:
    """Stands in for the cluster, its limit and the writer. Each write takes the next answer, and the last repeats."""

    attempts, concurrency, round_trip, latency = None, 1, 0.0, 0.0

    def __init__(self):
        self.now, self.limit, self.threads = 0.0, self, Threads()
        self.lives, self.answers = [None], [stored()]
        self.calls, self.notes = [], []
        self.applier = Applier(self, GRACE, self.notes.append, lambda _: self.calls.append("lease"), lambda: self.now)

    @property
    def remaining(self):
        return max(DEADLINE - self.now, 0)

    def sleep(self, seconds):
        self.now += seconds
        return True

    def retry(self, operation, rule, note):
        return retries.retry(lambda: operation(self), self, rule, note)

    def type_of(self, api_version, kind, refresh=False):
        self.calls += ["discover"] * refresh
        return ResourceType(api_version, kind, "configmaps", namespaced=True)

    def get(self, *arguments, **options):
        return self._next("get", self.lives)

    def write(self, *arguments, **options):
        return self._next("write", self.answers)

    create = write

    def apply(self, *answers):
        self.answers = list(answers)
        (answer,) = self.applier.apply_all(self, [BODY])
        return answer

    def validated(self, **outcome):
        self.applier.learn([Trial(plan(BODY).waves[0].tasks[0], **outcome)])

    def _next(self, call, script):
        self.calls.append(call)
        answer = script.pop(0) if len(script) > 1 else script[0]
        if isinstance(answer, Exception):
            answer.out_of_time = False
            raise answer
        return answer


@pytest.fixture
def world(monkeypatch):
    world = World()
    monkeypatch.setattr(retries, "time", SimpleNamespace(monotonic=lambda: world.now))
    return world


@pytest.mark.parametrize(("age", "calls"), [(0.1, ["lease", "write"]), (1, ["get", "lease", "write"])])
def test_validations_read_is_used_only_while_it_is_fresh(world, age, calls):
    world.validated(live=stored())
    world.now += age
    world.apply(stored())
    assert world.calls == calls


@pytest.mark.parametrize(
    ("live", "changed"), [(stored(), False), (stored(generation=0), True), (stored(uid="0"), True), (None, True)]
)
def test_a_write_is_a_change_when_the_generation_or_the_object_is_new(world, live, changed):
    world.lives = [live]
    assert world.apply(stored()).changed == changed


def test_a_write_whose_answer_was_lost_counts_as_a_change_and_the_lease_is_confirmed_again(world):
    world.lives = [stored()]
    assert world.apply(NO_ANSWER, stored()).changed
    assert world.calls == ["get", "lease", "write", "lease", "get", "write"]


@pytest.mark.parametrize(
    ("error", "reason", "seconds"),
    [
        (INVALID, "Invalid", 0),
        (RefusedError("OwnedByAnotherApp", "it is theirs"), "OwnedByAnotherApp", 0),
        (ApiError(500, "InternalError", 'admission webhook "a" denied the request'), "InternalError", 0),
        (ApiError(409, "Conflict", "the object has been modified"), "Conflict", 5),
        (WEBHOOK_DOWN, "WebhookUnreachable", GRACE),
        (UnknownTypeError("no such kind"), "UnknownKind", GRACE),
        (NO_ANSWER, "DeadlineExceeded", DEADLINE),
    ],
)
def test_each_error_is_retried_for_its_own_time(world, error, reason, seconds):
    assert world.apply(error).reason == reason
    assert world.now == pytest.approx(seconds, abs=2 if seconds else 0)
    assert bool(world.notes) == bool(seconds)


def test_an_object_whose_validation_was_deferred_gets_time_for_the_servers_caches(world):
    world.validated(error=INVALID, deferred="it needs its CRD")
    assert world.apply(INVALID, INVALID, stored()).resource == stored()


def test_an_unknown_kind_is_discovered_anew(world):
    assert world.apply(UnknownTypeError("no such kind"), stored()).resource == stored()
    assert world.calls.count("discover") == 1


def test_objects_behind_one_dead_webhook_share_the_grace_period(world):
    world.answers = [WEBHOOK_DOWN]
    answers = world.applier.apply_all(world, [config_map(f"c{n}", namespace="shop") for n in range(4)])
    assert [answer.reason for answer in answers] == ["WebhookUnreachable"] * 4
    assert world.now == pytest.approx(GRACE, abs=2)


def test_nothing_is_written_after_the_deadline(world):
    world.now = DEADLINE
    assert (world.apply(stored()), "write" in world.calls) == (None, False)


def test_an_object_that_is_being_deleted_is_written_once_it_is_gone(world):
    world.lives = [stored(deletionTimestamp="2026-01-05T10:00:00Z")] * 3 + [None]
    assert world.apply(stored(uid="2")).changed
    assert (world.calls.count("write"), world.calls[-1], world.lives) == (1, "write", [None])
    assert str(ObjectRef.of(BODY)) in world.notes[0]


@pytest.mark.parametrize(("run", "is_ours"), [("this", True), ("earlier", False)])
def test_a_hook_that_already_exists_is_accepted_only_from_this_run(world, run, is_ours):
    world.answers = [ApiError(409, "AlreadyExists", "it exists")]
    world.lives = [stored(annotations={RUN: run})]
    answer = world.applier.create(world, config_map("settings", namespace="shop", annotations={RUN: "this"}))
    assert hasattr(answer, "resource") == is_ours


def test_spare_connections_read_what_is_applied_next(world):
    bodies = [config_map(f"c{n}", namespace="shop") for n in range(3)]
    world.applier.learn([Trial(task) for task in plan(bodies).waves[0].tasks])
    world.now, world.concurrency = 1, 2
    for place, body in enumerate(bodies):
        world.applier.apply_all(world, [body], list(map(ObjectRef.of, bodies[place + 1 :])))
    assert [call for call in world.calls if call != "lease"] == ["get", "get", "write", "write", "get", "write"]
