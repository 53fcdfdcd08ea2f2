"""`record`."""

from typing import Any

from healthkit.checks.broken_plugins import refuse_broken_plugins
from healthkit.client.connection import Connection
from healthkit.client.sessions import run_in_session
from healthkit.gate.rules import Policy
from healthkit.kit import recording
from healthkit.live.select import Selection
from healthkit.live.session import Session
from healthkit.manifests import Manifest
from healthkit.model.errors import HealthkitError
from healthkit.model.results import Phase, Result
from healthkit.sync.options import WaitOptions


def record(connection: Connection, target: str, timeout: float, follow: bool, options: WaitOptions) -> dict[str, Any]:
    selection = Selection((target,), options.get("namespace") or connection.namespace)
    if [bool(name) for _, name in selection.types_and_names()] != [True]:
        raise HealthkitError(f'"{target}" does not name one object; write TYPE/NAME, as in database/orders')
    case: dict[str, Any] = {}

    def work(session: Session, manifests: list[Manifest]) -> Result:
        # Not the session's, which reads CRDs from the cluster. A case must carry those that it needs.
        refuse_broken_plugins(evaluator := connection.checks(session.cluster))
        case.update(recording.record(session, selection, evaluator, past_the_gate=follow))
        return Result(phase=Phase.SUCCEEDED)

    run_in_session(connection, work, None, {**options, "policy": Policy(timeout=timeout)})
    if not case:
        raise HealthkitError(f"nothing was recorded: stopped before {target} was seen")
    return case
