"""Tells a Service that should exist from an optional one that is not installed. Many apps name such a one."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from healthkit import Cause, DiagnosisContext, ObjectRef, Verdict
from healthkit.toolkit import Resource, does_not_exist, name_of, namespace_of, parse_time, text_at

from ..changes.revisions import previous_revision
from ..named_services import NamedService, aliased_by, services_named_by
from .pod_labels import pod_labels
from .recent import changed_at, is_recent
from .service_index import port_numbers, servers_by_name, services_in

# What a StatefulSet, or else a DaemonSet or a Deployment, adds to its name. Random parts have no vowels.
_POD_ENDING = re.compile(r"-\d{1,3}$|(-[bcdf-hj-np-tv-xz2-9]{6,10})?-[bcdf-hj-np-tv-xz2-9]{5}$")
_EVENTS_LAST = timedelta(hours=1)


def missing_service(
    workload: Resource, named: NamedService, beside: list[NamedService], complaints: str, context: DiagnosisContext
) -> Iterator[Cause]:
    """`beside` are all the addresses of its container, and `complaints` are from the log of a pod that fails."""
    missing, since = named.service, None
    if server := _server_without_service(missing, context):
        hint = f"{server} runs, and no Service selects its pods. Create that Service."
    elif since := removed_at(missing, context):
        hint = "Pods of that name were stopped, and their workload is gone. Deploy both again, or drop the setting."
    elif meant := _service_meant(workload, named, beside, context):
        hint = f'Did you mean "{name_of(meant)}"' + (
            "?" if namespace_of(meant) == missing.namespace else f", in namespace {namespace_of(meant)}?"
        )
    elif before := _earlier_address(workload, named, context):
        hint = f"Its last revision had {before.address}, which exists."
    elif named.is_in(complaints):
        hint = f"Its log complains of that address. Create the Service, or correct {named.setting}."
    else:
        return
    where = "" if missing.namespace == namespace_of(workload) else f" in namespace {missing.namespace}"
    message = f"{named.setting} names {named.address}, but {does_not_exist('Service', missing.name)}{where}"
    # If it was deleted, nothing is wrong with the workload that names it.
    ref = ObjectRef.of(workload)
    if server or since:
        ref, message = missing, f"{does_not_exist('Service', missing.name)}, and {named.setting} of {ref} names it"
    yield Cause(
        ref, "AddressNotFound", message, hint=hint, certain=False, severity="warning", missing=missing, since=since
    )


def is_alias(service: Resource, verdict: Verdict) -> bool:
    return aliased_by(service) is not None


def dangling_alias(service: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
    target, since = aliased_by(service), changed_at(service, "spec", "externalName")
    if target and is_recent(since, context) and context.find(target, quiet=True).missing:
        yield Cause(
            ObjectRef.of(service),
            "AliasNotFound",
            f"is an alias, and {does_not_exist('Service', target.name)} in namespace {target.namespace}",
            hint="Correct its externalName, or create that Service.",
            certain=False,
            severity="warning",
            missing=target,
            since=since,
        )


def _earlier_address(workload: Resource, named: NamedService, context: DiagnosisContext) -> NamedService | None:
    """What a setting named in the revision before this one, if that exists and the setting names it no more."""
    for earlier in services_named_by(previous_revision(workload, context.view)):
        is_same_setting = (earlier.container, earlier.setting) == (named.container, named.setting)
        if is_same_setting and earlier not in services_named_by(workload):
            return earlier if context.find(earlier.service, quiet=True).resource else None
    return None


def _service_meant(
    workload: Resource, named: NamedService, beside: list[NamedService], context: DiagnosisContext
) -> Resource | None:
    name, own = named.service.name, context.remembered(services_in, namespace_of(workload))
    there = context.remembered(services_in, named.service.namespace)
    related = [there.called(named.purpose), *(there.sharing_words_with(name) if named.port else ())]
    # One that another setting names has its own purpose, and a program does not call itself.
    taken = {each.service for each in beside} | set(map(ObjectRef.of, own.selecting(pod_labels(workload))))
    free = (each for each in related if each and ObjectRef.of(each) not in taken)
    candidates = filter(None, (own.by_name.get(name), *there.spelt_like(name), *free))
    return next((each for each in candidates if named.port is None or named.port in port_numbers(each)), None)


def _server_without_service(missing: ObjectRef, context: DiagnosisContext) -> ObjectRef | None:
    services = context.remembered(services_in, missing.namespace)
    namesakes = context.remembered(servers_by_name, missing.namespace).get(missing.name, ())
    return next((ref for ref, labels in namesakes if not services.selecting(labels)), None)


def removed_at(missing: ObjectRef, context: DiagnosisContext) -> datetime | None:
    """Only the Events of its pods outlast a workload that was deleted. `missing` has its name."""
    if missing.name in context.remembered(servers_by_name, missing.namespace):
        return None
    stopped = context.remembered(_stopped_in, missing.namespace).get(missing.name)
    return stopped if stopped and not context.is_surely_past(stopped + _EVENTS_LAST) else None


def _stopped_in(context: DiagnosisContext, namespace: str) -> dict[str, datetime]:
    """When the kubelet last stopped a pod of each workload."""
    events = context.list("v1", "Event", namespace, fields="reason=Killing", quiet=True) or ()
    times = ((parse_time(each.get("lastTimestamp")), text_at(each, "involvedObject", "name")) for each in events)
    return {_POD_ENDING.sub("", name): time for time, name in sorted((time, name) for time, name in times if time)}
