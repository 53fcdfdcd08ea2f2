"""Works out the server's answers in threads, so that neither a crowd nor a check that loops holds up the rest."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from healthkit.checks.evaluator import Evaluator, registry_of
from healthkit.live.gate_answer import answer_request
from healthkit.manifests.text import decode
from healthkit.model import json_types as form
from healthkit.model.errors import InputError
from healthkit.model.identity import ObjectRef, group_kind
from healthkit.model.json_forms import report_json
from healthkit.model.report import ResourceReport
from healthkit.model.resource import Resource

T = TypeVar("T")
_THREADS = 4
_QUEUE_SECONDS = 5.0
_SLOW_SECONDS = 0.25
# For all the checks of one request to the gate.
_GATE_SECONDS = 10.0
_BODY = "the body"


class NewestFirst:
    """Makes one answer at a time, which leaves time for the monitor. Requests that wait for the same one share it.

    The newest request goes first, so that a crowd of earlier ones, who may never read their answers, does not delay it.
    """

    def __init__(self) -> None:
        self._waiting: dict[Hashable, tuple[Callable[[], bytes], asyncio.Future[bytes]]] = {}
        self._worker: asyncio.Task[None] | None = None

    async def get(self, key: Hashable, make: Callable[[], bytes]) -> bytes:
        _, answer = self._waiting[key] = self._waiting.pop(key, (make, asyncio.Future()))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await asyncio.shield(answer)

    async def _work(self) -> None:
        while self._waiting:
            _, (make, answer) = self._waiting.popitem()
            try:
                answer.set_result(await asyncio.to_thread(make))
            except Exception as error:
                answer.set_exception(error)


class BusyError(Exception):
    """The object's check had no time for it."""


class Evaluations:
    """Judges the objects that clients send. Call it from one event loop. Each check takes one object at a time.

    After a slow run a check rests for twice as long, since the monitor needs the same CPU and the same CEL worker.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self._pool = ThreadPoolExecutor(_THREADS, thread_name_prefix="healthkit-evaluate")
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def evaluate(self, body: bytes) -> form.Evaluation:
        """Raises InputError or BusyError."""
        evaluator = self.evaluator
        resource = await asyncio.to_thread(_object_in, body)
        # This waits while checks are being loaded.
        first, *_ = await asyncio.to_thread(registry_of(evaluator).chain, group_kind(resource))
        verdict = await self._in_turn(
            f"the check {first.source} for {first.kind}", lambda: evaluator.evaluate(resource)
        )
        if verdict.reason == "InvalidResource":
            raise InputError(verdict.message, _BODY)
        return {"version": 1, **report_json(ResourceReport(ObjectRef.of(resource), verdict))}

    async def gate(self, body: bytes) -> form.Decision:
        """Raises InputError or BusyError. A request may need any check, so the gate takes one at a time."""
        return await self._in_turn(
            "the gate", lambda: answer_request(decode(body, _BODY), _BODY, self.evaluator, seconds=_GATE_SECONDS)
        )

    async def _in_turn(self, worker: str, work: Callable[[], T]) -> T:
        turn, loop = self._turns[worker], asyncio.get_running_loop()
        try:
            async with asyncio.timeout(_QUEUE_SECONDS):
                await turn.acquire()
        except TimeoutError:
            raise BusyError(f"{worker} is busy with other requests; try again") from None
        began = time.monotonic()

        def end_turn(_: object) -> None:
            seconds = time.monotonic() - began
            loop.call_later(2 * seconds if seconds > _SLOW_SECONDS else 0, turn.release)

        running = loop.run_in_executor(self._pool, work)
        running.add_done_callback(end_turn)
        # The turn lasts as long as the run, even if the client has gone.
        return await asyncio.shield(running)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


def _object_in(body: bytes) -> Resource:
    try:
        resource = json.loads(body)
    except json.JSONDecodeError as error:
        raise InputError(f"not JSON: {error.msg}", _BODY, error.lineno) from None
    except UnicodeDecodeError:
        raise InputError("not valid UTF-8", _BODY) from None
    except (RecursionError, ValueError):
        raise InputError("it is nested too deeply, or has a number that is too long", _BODY) from None
    if not isinstance(resource, dict) or not (ObjectRef.of(resource).api_version and ObjectRef.of(resource).kind):
        raise InputError("expected one object, with an apiVersion and a kind", _BODY)
    return resource
