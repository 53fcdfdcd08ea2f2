"""What comes before an operation: its plan, Helm event and namespace, whether it resumes, and its history."""

import hashlib
import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from healthkit.checks.broken_plugins import refuse_broken_plugins
from healthkit.checks.evaluator import known_kinds
from healthkit.cluster import ApiError, Cluster, ClusterError
from healthkit.cluster.discovery import NAMESPACES
from healthkit.cluster.errors import unless_forbidden
from healthkit.cluster.limit import Background
from healthkit.cluster.retries import is_outage
from healthkit.gate.superseded import is_workload
from healthkit.live.reader import read_all
from healthkit.live.session import Session
from healthkit.manifests import Manifest
from healthkit.model.commands import command
from healthkit.model.errors import HealthkitError, InputError
from healthkit.model.identity import ObjectRef, is_built_in
from healthkit.model.resource import Resource, is_terminating
from healthkit.model.results import Phase
from healthkit.model.times import format_duration, format_time
from healthkit.redaction import Redactor, is_secret
from healthkit.sync.app_session import AppSession, NotBegunError
from healthkit.sync.apply.refusals import refusal_for
from healthkit.sync.engine import history, install
from healthkit.sync.engine.operation import resumable
from healthkit.sync.engine.record import Failure, History, NotKept, Operation, Record
from healthkit.sync.engine.reports import Reports
from healthkit.sync.marks import other_tools, owner_of
from healthkit.sync.options import Settings
from healthkit.sync.planning.directives import is_helm_hook, keep_marks, runs_in
from healthkit.sync.planning.kinds import HOLDS_DATA, NAMESPACE, kind_of
from healthkit.sync.planning.planner import build_plan
from healthkit.sync.planning.task import HelmEvent, Plan, Task, label, tasks_in, with_tasks
from healthkit.sync.store.records import record_name, refuse_oversized
from healthkit.sync.store.revisions import HISTORY_LABEL

NO_PLAN = Plan((), (), (), (), ())
_STRETCH_ROUNDS = 50_000

_RIGHTS = ("create", "get", "list", "delete")
_RIGHTS_TO_REMOVE = ("list", "delete")


def plan_for(app: AppSession, manifests: list[Manifest], helm_event: HelmEvent = "both") -> Plan:
    session, namespace, name = app.session, app.settings.namespace, record_name(app.settings.app)
    cluster = session.until_deadline(at_least=5.0)
    few_attempts = cluster.limited(cluster.limit.narrowed(attempts=3))

    def scope(api_version: str, kind: str) -> bool | None:
        try:
            return few_attempts.type_of(api_version, kind).namespaced
        except ClusterError:
            return None

    cluster.open_connections(len(manifests))
    # Discovery takes a round trip for each API version, so these go together. A CRD may be in the input.
    refs = (ObjectRef.of(manifest.resource) for manifest in manifests)
    kinds = {ref.api_version: ref.kind for ref in refs if is_built_in(ref.group)}
    cluster.threads.in_parallel(lambda kind: scope(*kind), list(kinds.items()))
    is_known = known_kinds(session.judge.evaluator, [manifest.resource for manifest in manifests])
    plan = build_plan(manifests, namespace, is_known, scope, helm_event=helm_event)
    reserved = {("", "ConfigMap", namespace, name), ("coordination.k8s.io", "Lease", namespace, name)}
    for resource in plan.manifests:
        if ObjectRef.of(resource).key in reserved:
            raise HealthkitError(f"{label(resource)} is where the sync keeps its own state; take it out of the input")
    session.reporter.redactor = Redactor(plan.manifests)
    return plan


def sync_plan(app: AppSession, manifests: list[Manifest]) -> Plan:
    refuse_broken_plugins(app.session.judge.evaluator)
    if not manifests:
        raise InputError("there are no objects in the input")
    return plan_for(app, manifests)


def delete_plan(app: AppSession, manifests: list[Manifest]) -> Plan:
    refuse_broken_plugins(app.session.judge.evaluator)
    return replace(plan_for(app, manifests), waves=(), on_failure=()) if manifests else NO_PLAN


def record_to_delete(app: AppSession, plan: Plan, *, no_hooks: bool) -> Record:
    """Raises if there is no such app, or if its delete hooks are not in the plan."""
    record = app.retrying(app.lock.store.load_existing)
    given = {label(task.manifest) for task in tasks_in(plan.on_delete)}
    missing = [] if no_hooks else sorted(set(record.delete_hooks) - given)
    # A hook may be the backup that makes the delete safe. One with a new name is taken to stand in for an old one.
    if len(missing) > len(given - set(record.delete_hooks)):
        remedy = "give their manifests with -f, or pass --no-hooks"
        raise HealthkitError(f"{app.settings.app} has delete hooks ({', '.join(missing)}); {remedy}")
    for hook in missing:
        app.reporter.warn(f"the delete hook {hook} is not among these manifests, and does not run")
    return record


def _warn_of(session: Session, plan: Plan) -> None:
    for warning in plan.warned:
        session.reporter.warn(*warning)
    for each in session.flags.unused(plan.manifests):
        session.reporter.warn(each)
    for manifest in plan.manifests:
        if (own := session.flags.settings_of(manifest).timeout or 0) > session.policy.timeout:
            session.reporter.warn(
                f"{label(manifest)} allows itself {format_duration(own)}, but --timeout ends the whole sync after "
                f"{format_duration(session.policy.timeout)}"
            )


def plan_for_event(app: AppSession, manifests: list[Manifest], plan: Plan, record: Record) -> tuple[Plan, HelmEvent]:
    """Narrows `plan`, which has both install and upgrade hooks, to those that this sync runs."""
    settings = app.settings
    event = None if settings.restart else _resumed_event(record, plan, settings.namespace)
    if settings.helm_hooks == "argo" and event in (None, "both"):
        _warn_of(app.session, plan)
        return plan, "both"
    event = event or app.retrying(lambda cluster: _install_or_upgrade(cluster, record, plan, adopt=settings.adopt))
    if not any(map(is_helm_hook, plan.manifests)):
        _warn_of(app.session, plan)
        return plan, event
    narrowed = plan_for(app, manifests, event)
    _warn_of(app.session, narrowed)
    app.reporter.note(f"this sync runs Helm's {'install and upgrade' if event == 'both' else event} hooks")
    if event == "upgrade" and install.unfinished(record):
        app.reporter.note("it also runs the install hooks that have not succeeded yet")
        return _with_install_hooks(narrowed, plan), event
    return narrowed, event


def _install_or_upgrade(cluster: Cluster, record: Record, plan: Plan, *, adopt: bool) -> HelmEvent:
    """Unlike Helm's, an install that failed goes on until the app is up: upgrade hooks expect it to be there."""
    if unfinished := install.unfinished(record):
        return "upgrade" if unfinished.is_up else "install"
    if not install.is_uninstalled(record):
        return "upgrade"
    if not any(map(is_helm_hook, plan.manifests)):
        return "upgrade" if adopt else "install"
    # The others outlive an uninstall, so they are no sign that the app is installed.
    signs = [
        task.object
        for task in tasks_in(plan.waves)
        if task.object.name and not (task.hook or kind_of(task.object) in HOLDS_DATA or keep_marks(task.manifest))
    ]
    for ref, live in read_all(cluster, signs, metadata_only=True).items():
        if isinstance(live, ClusterError):
            if live.transient:
                raise live
            # Validation reports a read that is refused, and a kind that is not served has no objects.
        elif live and (adopt or other_tools(live) or owner_of(live) or is_workload(ref)):
            return "upgrade"
    return "install"


def _with_install_hooks(upgrade: Plan, with_both: Plan) -> Plan:
    """For an app that is up, while its install has hooks left. The engine skips those that have succeeded."""
    planned = {(task.index, task.phase) for task in tasks_in(upgrade.waves)}

    def is_wanted(task: Task) -> bool:
        return not task.hook or not runs_in(task.manifest, "upgrade") or (task.index, task.phase) in planned

    return replace(with_tasks(with_both, is_wanted), warned=upgrade.warned)


def _namespace_task(plan: Plan, namespace: str) -> Task | None:
    return next((task for task in tasks_in(plan.waves) if task.object.key == (*NAMESPACE, "", namespace)), None)


def namespace_exists(cluster: Cluster, settings: Settings, plan: Plan) -> bool:
    """Raises unless it exists or may be created. One that we may not read is taken to exist."""
    namespace = settings.namespace
    with unless_forbidden():
        live = cluster.get(NAMESPACES, "", namespace, metadata_only=True)
        if live and is_terminating(live):
            explain = command("healthkit", "explain", f"ns/{namespace}")
            raise HealthkitError(f'the namespace "{namespace}" is being deleted; {explain} says what holds it')
        if live is None and not (settings.create_namespace or _namespace_task(plan, namespace)):
            raise HealthkitError(f'the namespace "{namespace}" does not exist; add --create-namespace')
        return live is not None
    return True


def ensure_namespace(app: AppSession, plan: Plan, cluster: Cluster) -> None:
    if namespace_exists(cluster, app.settings, plan):
        return
    refuse_oversized(Record(), plan)
    name = app.settings.namespace
    task = _namespace_task(plan, name)
    try:
        # From its own manifest where there is one, whose labels a policy may insist on.
        if task:
            cluster.apply(NAMESPACES, task.manifest, force=False)
        else:
            cluster.create(NAMESPACES, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    except ApiError as error:
        if is_outage(error):
            raise
        if error.reason != "AlreadyExists":
            refused, reports = refusal_for(error), Reports(plan, "sync")
            if task:
                reports.reject(task, task.object, refused)
            failure = Failure(refused.reason, f"Namespace/{name}: {refused.message}. Nothing was changed")
            raise NotBegunError(app.session.finish(reports.result(failure, "Validate"))) from None
    app.reporter.note(f'created the namespace "{name}"')


def operation_for(app: AppSession, record: Record, plan: Plan, command: str, event: HelmEvent = "both") -> Operation:
    digest_for = digest_function(plan, app.settings.namespace, event)
    if not app.settings.restart and (operation := resumable(record, command, digest_for)):
        app.reporter.note(f"resuming the {command} that began at {operation.started}")
        return operation
    return new_operation(app.session, command, digest_for)


def new_operation(session: Session, command: str, digest_for: Callable[[str], str]) -> Operation:
    operation_id = secrets.token_hex(4)
    started = format_time(datetime.fromtimestamp(session.started, UTC))
    return Operation(operation_id, command, digest_for(operation_id), started)


def _resumed_event(record: Record, plan: Plan, namespace: str) -> HelmEvent | None:
    """The Helm event of the recorded sync, if this input resumes it."""
    event = install.recorded_event(record.operation)
    return event if resumable(record, "sync", digest_function(plan, namespace, event)) else None


def reopen_if_same_input(record: Record, plan: Plan, namespace: str) -> None:
    """For a sync that was killed after it had recorded its success: the same command resumes it, and runs no hook."""
    if record.operation and record.operation.phase is Phase.SUCCEEDED:
        reopened = replace(record.operation, phase=Phase.RUNNING, finished="")
        if _resumed_event(Record(reopened), plan, namespace):
            record.operation = reopened


def digest_function(plan: Plan, namespace: str, helm_event: HelmEvent) -> Callable[[str], str]:
    inputs = _in_namespace(plan.manifests, namespace)
    digest = hashlib.sha256(json.dumps(inputs, sort_keys=True, default=str).encode()).digest()
    # Whoever reads the record must not be able to test guesses at a Secret against it quickly.
    rounds = _STRETCH_ROUNDS if any(map(is_secret, plan.manifests)) else 1

    def digest_for(operation_id: str) -> str:
        salted = hashlib.pbkdf2_hmac("sha256", digest, operation_id.encode(), rounds)
        return salted.hex() + install.digest_suffix(helm_event)

    return digest_for


def are_same_manifests(some: Sequence[Resource], others: Sequence[Resource], namespace: str) -> bool:
    def texts(manifests: Sequence[Resource]) -> list[str]:
        return sorted(json.dumps(each, sort_keys=True, default=str) for each in _in_namespace(manifests, namespace))

    return len(some) == len(others) and texts(some) == texts(others)


def _in_namespace(manifests: Sequence[Resource], namespace: str) -> list[Resource]:
    # Whether a kind is namespaced may have been a guess, and a different guess must not look like a new input.
    return [{**each, "metadata": {"namespace": namespace, **each["metadata"]}} for each in manifests]


def prepare_history(app: AppSession, record: Record, plan: Plan) -> None:
    """Changes the record in memory. A history that nobody asked for never fails a sync."""
    settings, kept = app.settings, record.history
    if settings.history == 0:
        record.not_kept = NotKept.DECLINED
    elif settings.history or settings.rollback_on_failure or (kept and kept.limit and kept.asked):
        if lacking := _lacking_rights(app, _RIGHTS):
            raise _refusal(settings, lacking)
        record.not_kept = None
        if kept:
            kept.asked = True
    elif kept and not kept.limit:
        record.not_kept = record.not_kept or NotKept.DECLINED
    elif record.not_kept is not NotKept.DECLINED:
        _prepare_unasked(app, record, plan)
    if settings.revision and (record.not_kept is NotKept.DECLINED or (record.not_kept and not record.history)):
        app.reporter.warn(f"--revision is not kept, since {settings.app} has no history; add --history N")


def _prepare_unasked(app: AppSession, record: Record, plan: Plan) -> None:
    settings, secrets = app.settings, list(map(ObjectRef.of, filter(is_secret, plan.manifests)))
    new = [ref for ref in secrets if ref.key not in record.inventory]
    # Asked beside the rights, which saves a round trip.
    asking = Background("quotas", lambda: app.retrying(app.lock.revisions.room)) if new else None
    if elsewhere := next((ref for ref in secrets if ref.namespace != settings.namespace), None):
        reason = NotKept.SECRETS_ELSEWHERE
        why = (
            f'it would copy {elsewhere} from the namespace "{elsewhere.namespace}" to "{settings.namespace}"; '
            "--history N allows that"
        )
    elif why := _lacking_rights(app, _RIGHTS):
        reason = NotKept.FORBIDDEN
    elif asking and (room := asking.result(app.session.cluster.limit, "the quotas")) is not None and room <= len(new):
        reason, why = NotKept.NO_ROOM, "the app's own Secrets need what room the namespace's quota has left"
    else:
        record.history = record.history or History(history.DEFAULT_LIMIT, asked=False)
        # Only the attempt to store can tell whether the server still refuses.
        record.not_kept = record.not_kept if record.not_kept is NotKept.REFUSED else None
        return
    if record.not_kept is not reason:
        app.reporter.warn(history.not_kept_warning(why))
    record.not_kept = reason


def prepare_history_removal(app: AppSession, record: Record) -> None:
    settings = app.settings
    if record.history and (lacking := _lacking_rights(app, _RIGHTS_TO_REMOVE)):
        if record.history.asked:
            raise _refusal(settings, lacking)
        record.history = None
        remove = command(
            "kubectl", "delete", "secrets", "-n", settings.namespace, "-l", f"{HISTORY_LABEL}={settings.app}"
        )
        app.reporter.warn(f"the history of {settings.app} stays, since {lacking}; remove it with {remove}")


def _lacking_rights(app: AppSession, verbs: Sequence[str]) -> str:
    missing = " or ".join(app.retrying(lambda cluster: app.lock.revisions.missing_rights(cluster, verbs)))
    return missing and f'this account may not {missing} secrets in the namespace "{app.settings.namespace}"'


def _refusal(settings: Settings, lacking: str) -> HealthkitError:
    return HealthkitError(f"the history of {settings.app} is kept in Secrets, and {lacking}. Nothing was changed")


def repeated_revision(app: AppSession, record: Record, plan: Plan) -> int:
    """The number of the newest revision if it is whole and has these same manifests, and otherwise 0."""
    if not record.revisions or record.not_kept in (NotKept.DECLINED, NotKept.FORBIDDEN):
        return 0
    newest = record.revisions[-1]
    stored = app.manifests_if_whole(newest)
    return newest.number if stored and are_same_manifests(stored, plan.manifests, app.settings.namespace) else 0
