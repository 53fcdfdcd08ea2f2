"""Resource in, verdict out."""

import copy
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, lru_cache, partial
from os import PathLike

from healthkit.checks.definitions import Definitions, DefinitionSource, Lookup, lookup_among, read_definitions
from healthkit.checks.entry import Context, Entry, Level
from healthkit.checks.generic import being_deleted
from healthkit.checks.plugins.api import Kind
from healthkit.checks.plugins.kinds import Kinds
from healthkit.checks.plugins.python import PythonEntry
from healthkit.checks.registry import Registry
from healthkit.checks.snapshot_view import SnapshotView
from healthkit.checks.sources import Customization
from healthkit.model.annotations import with_address_optional
from healthkit.model.client_models import as_resource
from healthkit.model.errors import CheckWarning, HealthkitError
from healthkit.model.freshness import (
    asks_for_pause,
    failed_to_apply_current_spec,
    staleness,
)
from healthkit.model.identity import ObjectRef, group_kind, group_of, is_built_in
from healthkit.model.resource import Resource, is_terminating, text_at, without_metadata
from healthkit.model.times import utc_now
from healthkit.model.verdict import NO_VERDICT, Status, Verdict
from healthkit.model.view import NO_VIEW, View
from healthkit.redaction import BY_FORM, Redactor, is_secret

STALE_STATUS = "StaleStatus"
_SETTLED = frozenset({Status.HEALTHY, Status.SUSPENDED, Status.DEGRADED})
_MOST_CACHED_KINDS = 10_000
DELETION = PythonEntry("*", lambda resource, context: being_deleted(resource), Level.GENERIC, "generic")


class Evaluator:
    """Judges resources. Build one and keep it: it is safe to share between threads.

    Each of `customizations` is a folder of checks, an argocd-cm, or Flux's `healthCheckExprs`, as a path or a dict; a
    later one beats an earlier one. They are read here, and one that cannot be used raises `InputError`. A plugin that
    fails to load is left out, and named through the `warnings` module.

    Each of `definitions` is a CustomResourceDefinition (a dict or a model of the kubernetes client), or the path of a
    file or folder that holds some. They tell the generic check what to expect of a kind that has no check.
    """

    _is_traced = False
    _address_optional = False
    # A cluster's discovery tells this even to those who may not read CRDs.
    _has_status_subresource: Callable[[ObjectRef], bool] | None = None
    _earliest_time: Callable[[], datetime] | None = None

    def __init__(
        self,
        customizations: Iterable[Customization] = (),
        *,
        disable_plugins: Iterable[str] = (),
        clock: Callable[[], datetime] = utc_now,
        definitions: Iterable[DefinitionSource] = (),
    ) -> None:
        # One path is iterable too, letter by letter.
        if isinstance(customizations, str | PathLike | dict):
            customizations = [customizations]
        if isinstance(disable_plugins, str):
            disable_plugins = [disable_plugins]
        if isinstance(definitions, str | PathLike | dict) or hasattr(definitions, "to_dict"):
            definitions = [definitions]  # type: ignore[list-item]
        self._registry = Registry(customizations, disable_plugins)
        self._registry.definitions = Definitions(lookup_among(read_definitions(definitions)))
        self._clock = clock
        self._chain_for = lru_cache(_MOST_CACHED_KINDS)(self._registry.chain)
        for warning in self._registry.warnings:
            warnings.warn(warning, CheckWarning, stacklevel=2)

    def evaluate(self, resource: object, related: Iterable[object] | None = None) -> Verdict:
        """The verdict on a dict, or on a model of the kubernetes client. The resource is left as it was.

        `related` is all that a check can read: what is not there does not exist. Without it, every read fails.
        """
        if not isinstance(resource, dict):
            resource = as_resource(resource)
        view = NO_VIEW if related is None else SnapshotView(map(as_resource, related), is_complete=True)
        return self._judge(resource, Context(self._clock(), view))

    def _earliest(self, now: datetime) -> datetime:
        return min(now, self._earliest_time()) if self._earliest_time else now

    def _as_judged(self, resource: Resource) -> Resource:
        if lags_by_design(self, resource):
            resource = without_metadata(resource, "generation")
        return with_address_optional(resource) if self._address_optional else resource

    def _judge(self, resource: Resource, context: Context) -> Verdict:
        if self._is_traced:
            from healthkit.checks.trace import traced

            return traced(partial(judge_by, self), resource, context)
        return judge_by(self, resource, context)


def lags_by_design(evaluator: Evaluator, resource: Resource) -> bool:
    """Without a status subresource every status write raises the generation, so the status always seems stale."""
    if is_built_in(group_of(text_at(resource, "apiVersion"))) or not staleness(resource):
        return False
    has_subresource = evaluator._has_status_subresource or evaluator._registry.definitions.has_status_subresource
    return not has_subresource(ObjectRef.of(resource))


def context_of(evaluator: Evaluator, view: View) -> Context:
    return Context(evaluator._clock(), view)


def judge_in(evaluator: Evaluator, resource: Resource, context: Context | None) -> Verdict:
    """With a context of its own, the caller lets the check read a view, and learns whether it used the time."""
    return evaluator._judge(resource, context or Context(evaluator._clock()))


def judge_by_chain(evaluator: Evaluator, chain: Sequence[Entry], resource: Resource, context: Context) -> Verdict:
    """For a case, which chooses its own checks."""
    return ask(evaluator, chain, evaluator._as_judged(resource), context)


def stopped_at(evaluator: Evaluator, now: datetime) -> Evaluator:
    """A copy whose checks take this for the time."""
    stopped = copy.copy(evaluator)
    stopped._clock = lambda: now
    return stopped


def with_earliest_time(evaluator: Evaluator, earliest_time: Callable[[], datetime]) -> Evaluator:
    """A copy for a dump that may be older than the clock says. It asks how old only when that matters."""
    doubting = copy.copy(evaluator)
    doubting._earliest_time = cache(earliest_time)
    return doubting


def earliest_now(evaluator: Evaluator, now: datetime) -> datetime:
    """As `Context.earliest_now`, for code that has no context."""
    return evaluator._earliest(now)


def registry_of(evaluator: Evaluator) -> Registry:
    return evaluator._registry


def kinds_of(evaluator: Evaluator) -> Kinds:
    return evaluator._registry.kinds


def with_definitions(evaluator: Evaluator, lookup: Lookup) -> Evaluator:
    """A copy, with the same checks, that calls `lookup` when the generic check is about to judge a custom kind.

    The evaluator's own `definitions` are asked first, then `lookup`, then any lookups that were added before it.
    """
    informed = copy.copy(evaluator)
    informed._registry = evaluator._registry.with_lookup(lookup)
    informed._chain_for = lru_cache(_MOST_CACHED_KINDS)(informed._registry.chain)
    return informed


def on_cluster(
    evaluator: Evaluator, lookup: Lookup, has_status_subresource: Callable[[ObjectRef], bool], *, address_optional: bool
) -> Evaluator:
    """A copy for one command. What it is told holds for each object that a check or a diagnosis reaches."""
    informed = with_definitions(evaluator, lookup)
    informed._has_status_subresource, informed._address_optional = has_status_subresource, address_optional
    return informed


def with_trace(evaluator: Evaluator) -> Evaluator:
    """A copy whose verdicts are TracedVerdicts."""
    tracing = copy.copy(evaluator)
    tracing._is_traced = True
    return tracing


def judge_by(evaluator: Evaluator, resource: Resource, context: Context) -> Verdict:
    """It starts no trace, so a script that asks about another object adds to its own."""
    resource = evaluator._as_judged(resource)
    if is_terminating(resource):
        return _while_deleted(evaluator, resource, context)
    if fault := _unidentifiable(resource):
        return Verdict(Status.UNKNOWN, fault, reason="InvalidResource", source="generic")
    return ask(evaluator, evaluator._chain_for(group_kind(resource)), resource, context)


def _while_deleted(evaluator: Evaluator, resource: Resource, context: Context) -> Verdict:
    """It is Progressing whatever a check says, but the operator's own may know what the deletion waits for."""
    deleted, chain = being_deleted(resource), evaluator._chain_for(group_kind(resource))
    # CEL has no message of its own.
    own = [entry for entry in chain if entry.level is Level.OPERATOR and entry.form != "cel"]
    said = ask(evaluator, [*own, DELETION], resource, context) if own else deleted
    if said.status is not Status.PROGRESSING or said.reason == NO_VERDICT or said.source == deleted.source:
        return deleted
    # A script that amends hk.next() has our words already.
    parts = (said.message,) if deleted.message in said.message else (deleted.message, said.message)
    message = "; ".join(filter(None, parts))
    return replace(said, message=message, reason=deleted.reason, blocking=True)


def ask(evaluator: Evaluator, chain: Sequence[Entry], resource: Resource, context: Context) -> Verdict:
    """The first answer of the operator's checks, the plugins', the bundled ones and the generic one."""
    context._evaluator, context._chain = evaluator, chain
    # A check of the kind Secret is given the values, and may quote them.
    redactor = Redactor([resource]) if is_secret(resource) else BY_FORM
    return redactor.verdict(_first_answer(chain, resource, context, kinds_of(evaluator)))


def _first_answer(chain: Iterable[Entry], resource: Resource, context: Context, kinds: Kinds) -> Verdict:
    trace = context._trace
    for entry in chain:
        verdict, allow_stale = trace.run(entry, resource, context) if trace else entry.run(resource, context)
        if verdict is None:
            continue
        if verdict.status is not Status.HEALTHY and verdict.reason != STALE_STATUS:
            verdict = _with_facts(verdict, kinds.of(group_kind(resource)), context)
        if allow_stale and verdict.status is Status.DEGRADED:
            return replace(verdict, _allow_stale=True)
        if allow_stale or entry.skips_stale_rule or verdict.status not in _SETTLED:
            return verdict
        return _outdated(verdict, resource, lag) if (lag := staleness(resource)) else verdict
    raise AssertionError("the generic check always answers")


def _with_facts(verdict: Verdict, kind: Kind, context: Context) -> Verdict:
    if verdict.status is Status.SUSPENDED:
        return replace(verdict, _is_paused=partial(_is_paused, kind.paused, context._now)) if kind.paused else verdict
    return replace(verdict, hint=kind.hint) if kind.hint and not verdict.hint else verdict


def _is_paused(paused: Callable[[Resource, Context], bool], now: datetime, manifest: Resource) -> bool:
    """The gate calls this, so it gets no view. If it fails, the pause does not count as asked for."""
    try:
        return paused(manifest, Context(now))
    except HealthkitError as error:
        warnings.warn(str(error), CheckWarning, stacklevel=1)
        return False


def _outdated(verdict: Verdict, resource: Resource, lag: str) -> Verdict:
    if verdict.status is Status.SUSPENDED and asks_for_pause(resource, verdict):
        return verdict  # a paused controller may never catch up
    # Any other check can ask for this with allowStale.
    if verdict.source == "generic" and verdict.status is Status.DEGRADED and failed_to_apply_current_spec(resource):
        return replace(verdict, _allow_stale=True)
    if verdict.status is not Status.HEALTHY and verdict.message:
        lag += f" (it was {verdict.status}: {verdict.message})"
    return Verdict(Status.PROGRESSING, lag, reason=STALE_STATUS, source=verdict.source)


def _unidentifiable(resource: Resource) -> str:
    if "api_version" in resource and "apiVersion" not in resource:
        return "its fields have Python's names; pass the client's model itself, not its to_dict()"
    # A list has no status, and would be assumed healthy. Some real kinds end in List too, but their objects have names.
    kind = text_at(resource, "kind")
    if kind.endswith("List") and "items" in resource and not text_at(resource, "metadata", "name"):
        return "it is a list; judge each of its items"
    return "" if kind else "it has no kind"


def with_definitions_in(evaluator: Evaluator, resources: Iterable[Resource]) -> Evaluator:
    """A copy that also knows the CRDs among `resources`, which may come before their objects or after."""
    return with_definitions(evaluator, lookup_among(resources))


def known_kinds(evaluator: Evaluator, resources: Sequence[Resource]) -> Callable[[str], bool]:
    """Tells whether a `group/Kind` among `resources` has a check, or a CRD that says what to expect of it."""
    # The input goes before a cluster, whose CRDs it is about to replace.
    registry = registry_of(with_definitions_in(evaluator, resources))
    samples: dict[str, dict[str, Resource]] = {}
    for resource in resources:
        samples.setdefault(group_kind(resource), {})[text_at(resource, "apiVersion")] = resource

    def is_known(kind: str) -> bool:
        schemas = map(registry.definitions.schema_of, samples[kind].values())
        return registry.has_check(kind) or all(schema and schema.is_conclusive for schema in schemas)

    return is_known
