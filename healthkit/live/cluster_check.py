"""`check` and `explain` on a cluster: chooses the objects in each of the ways that a user can name them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from healthkit.checks.evaluator import kinds_of
from healthkit.checks.plugins.kinds import Kinds
from healthkit.cluster import Cluster, ClusterError
from healthkit.gate.observation import Target
from healthkit.live.check import LiveCheck
from healthkit.live.clock import Clock
from healthkit.live.installation import Installation
from healthkit.live.judge import Judge
from healthkit.live.overall import add_first
from healthkit.live.reader import Query, is_refusal, read_all
from healthkit.live.scan.inventory import is_ended_pod_of_a_workload, is_reported_by_owner
from healthkit.live.scan.scope import can_have_state, types_with_state
from healthkit.live.select import Selection, nothing_found
from healthkit.live.sweep import SweptObjects, makes_unknown
from healthkit.live.tracker.tracked import Tracked
from healthkit.model.identity import ObjectRef, group_of
from healthkit.model.phrases import first_names
from healthkit.model.report import Reports
from healthkit.model.resource import Resource, version_of
from healthkit.model.times import utc_now
from healthkit.redaction import Redactor

# Nearly all of these belong to a workload, so their bodies are read only where the metadata says that they do not.
_MOSTLY_OWNED = ("pods", "replicasets.apps")
_MOST_NAMED = 10


def check_selection(check: LiveCheck, selection: Selection) -> Reports:
    sweep = None if selection.targets else Sweep(check.cluster, check.judge, selection)
    queries = sweep.queries if sweep else selection.queries(check.cluster)
    if not (items := sweep.add_to(check) if sweep else check.add_queries(queries)):
        raise nothing_found(queries)
    reports = check.reports(items)
    reports.not_checked = sweep.not_checked if sweep else ""
    return reports


def check_manifests(check: LiveCheck, manifests: Sequence[Resource]) -> Reports:
    # A manifest that came from the server is the answer to the caller's own write.
    targets = [Target(ObjectRef.of(each), each, each if version_of(each) else None) for each in manifests]
    return Redactor(manifests).result(check.reports(check.add_named(targets)))


def check_installation(check: LiveCheck, installation: Installation, warn: Callable[[str], None]) -> Reports:
    reports = check.reports(check.add_named(installation.existing_targets(check.cluster, warn)))
    add_first(reports, installation.state_reports())
    return installation.redactor.result(reports)


class Sweep:
    """What `check` and `wait` take when no type is named: the objects that a scan would look at."""

    def __init__(self, cluster: Cluster, judge: Judge, selection: Selection) -> None:
        self._judge, self._kinds = judge, kinds_of(judge.evaluator)
        namespace = "" if selection.all_namespaces else selection.namespace or cluster.namespace
        types = types_with_state(cluster.types(), judge.evaluator)
        queries = (
            Query(type, namespace if type.namespaced else "", labels=selection.selector)
            for type in types
            if type.namespaced or not namespace
        )
        self.queries = sorted(
            queries, key=lambda it: (not self._kinds.of(it.ref.group_kind).must_list, it.type.kind, it.type.group)
        )
        silent = cluster.silent_group_versions()
        self._unread = {f"*.{group_of(name)}" for name in silent if can_have_state(name, "", judge.evaluator)}

    @property
    def not_checked(self) -> str:
        names = first_names(sorted(self._unread), _MOST_NAMED)
        return f"not checked, since they cannot be listed: {names}" if names else ""

    def refs(self, cluster: Cluster) -> list[ObjectRef]:
        """Raises the first failure."""
        with LiveCheck(cluster, self._judge, Clock(), brief=True) as check:
            items = self.add_to(check)
        for item in items:
            if item.failure:
                raise item.failure
        return [item.ref for item in items]

    def add_to(self, check: LiveCheck) -> list[Tracked]:
        """A list that failed is one item."""
        swept = SweptObjects(self._kinds, utc_now())
        check.on_verdict = swept.note
        lists = check.cluster.threads.in_parallel(lambda query: self._add_list(check, query), self.queries)
        check.take_verdicts()
        return swept.checked(chain.from_iterable(lists))

    def _add_list(self, check: LiveCheck, query: Query) -> list[Tracked]:
        type, items = query.type, []
        try:
            for page in _pages(check.cluster, query, self._kinds):
                items += check.add_listed(page, type)
        except ClusterError as error:
            # Bad credentials, or a malformed selector, would meet every type.
            if error.status in (400, 401):
                raise
            if makes_unknown(query.ref, error, self._kinds):
                items += check.add_failure(query, error)
            elif is_refusal(error):
                self._unread.add(type.full_name)
        return items


def _pages(cluster: Cluster, query: Query, kinds: Kinds) -> Iterator[list[Resource]]:
    is_brief = query.type.full_name in _MOSTLY_OWNED and not query.labels
    pages = cluster.pages(query.type, query.namespace, labels=query.labels, metadata_only=is_brief)
    if not is_brief:
        # A selector may match a workload's pods and not the workload. Those that have ended are history.
        yield from ([each for each in page.items if not is_ended_pod_of_a_workload(each, kinds)] for page in pages)
        return
    refs = [ObjectRef.of(each) for page in pages for each in page.items if not is_reported_by_owner(each, kinds)]
    found = read_all(cluster, refs).values()
    for error in (each for each in found if isinstance(each, ClusterError)):
        raise error
    yield [each for each in found if isinstance(each, dict)]
