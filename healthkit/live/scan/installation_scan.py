"""Scans the objects of an app or a Helm release, and adds what only its record can show."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from healthkit.cluster import Cluster
from healthkit.live.installation import Finder
from healthkit.live.reader import read_all, read_one
from healthkit.live.scan.monitor import Monitor
from healthkit.live.scan.rules import created_at, moment
from healthkit.live.scan.scope import Scope
from healthkit.live.scan.triage import Triage
from healthkit.model.cause import Cause
from healthkit.model.fields import managed_fields
from healthkit.model.identity import ObjectRef
from healthkit.model.problems import Problem, Problems
from healthkit.model.times import utc_now
from healthkit.model.verdict import Severity, Status


def scan_installation(
    cluster: Cluster, find: Finder, scope: Scope, monitor_of: Callable[[Scope], Monitor], warn: Callable[[str], None]
) -> Problems:
    installation = find(cluster)
    refs = [target.ref for target in installation.existing_targets(cluster, warn)]
    # Objects that a running operation has yet to create are no problem.
    if is_running := installation.state.status is Status.PROGRESSING:
        refs = [ref for ref, found in read_all(cluster, refs, metadata_only=True).items() if found]
    monitor = monitor_of(replace(scope, objects=frozenset(refs)))
    problems, (finder,), now = monitor.scan_once(), monitor.finders(), utc_now()
    reports = installation.state_reports()
    # A killed Helm or sync leaves its operation unfinished for good, so only a recent one is no problem.
    if is_running and _idle_seconds(cluster, installation.record, now) < scope.grace:
        warn(installation.state.message)
        reports = []
    roots = (Cause(report.object, report.verdict.reason, report.verdict.message) for report in reports)
    finder.triage.add((record_problem(root, finder.triage, now) for root in roots), problems)
    return installation.redactor.result(problems)


def _idle_seconds(cluster: Cluster, record: ObjectRef, now: datetime) -> float:
    """Since the record was last written."""
    stored = read_one(cluster, record, metadata_only=True) or {}
    writes = (moment(each.time) for each in managed_fields(stored))
    return now.timestamp() - max([created_at(stored), *writes]) if stored else 0.0


def record_problem(root: Cause, triage: Triage, now: datetime) -> Problem:
    ref, cluster = root.object, triage.cluster
    return Problem(
        id=hashlib.sha256(repr((cluster, ref.key, root.reason)).encode()).hexdigest()[:16],
        cluster=cluster,
        severity=Severity.WARNING,
        root=root,
        since=now,
        affected=(ref,),
        causes=(root,),
        silence=triage.silence_for(root.reason, [[ref]]),
    )
