"""Where a pod must stand among other pods: affinity, anti-affinity and spread constraints."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

from healthkit import DiagnosisContext, ObjectRef
from healthkit.toolkit import (
    Resource,
    counted,
    int_at,
    map_at,
    maps_at,
    matches_labels,
    namespace_of,
    suggestion,
    text_at,
    texts_at,
)

from ..pod_spec import spelled_selector
from .labels import REQUIRED, selected_by, union
from .nodes import Filter, Misfit, Nodes, NodeSet, read_nodes
from .residents import ROLLOUT_HINT, is_predecessor, named, placed, residents
from .taints import untolerated

_MOST_NAMESPACES = 10


def filters(pod: Resource, refusal: str, nodes: Nodes, context: DiagnosisContext) -> Iterator[Filter]:
    yield from _affinity(pod, nodes, context)
    for term in _terms(pod, "podAntiAffinity"):
        if others := _selected(term, pod, nodes, context):
            yield _apart(pod, [(other, text_at(term, "topologyKey")) for other in others], nodes, is_own=True)
    if "existing pods anti-affinity" in refusal:
        repelling = context.remembered(_read_anti_affinities)
        labels = [f"{key}={value}" for key, value in map_at(pod, "metadata", "labels").items()]
        found = [
            (other, text_at(term, "topologyKey"))
            for label in ("", *labels)
            for other, term in repelling.get(label, ())
            if _selects(term, other, pod, context)
        ]
        yield _apart(pod, found, nodes, is_own=False)
    yield from _spread(pod, nodes, context)


def _terms(pod: Resource, field: str) -> list[Resource]:
    return maps_at(pod, "spec", "affinity", field, REQUIRED)


def _selector(term: Resource, owner: Resource) -> str | None:
    """None selects no pod, and an empty one all."""
    if not isinstance(term.get("labelSelector"), dict):
        return None
    own = map_at(owner, "metadata", "labels")
    parts = spelled_selector(term["labelSelector"]).split(",")
    parts += [f"{key}={own[key]}" for key in texts_at(term, "matchLabelKeys") if key in own]
    return ",".join(filter(None, parts))


def _namespaces(term: Resource, owner: Resource) -> list[str] | None:
    """None if a selector picks them."""
    is_open = isinstance(term.get("namespaceSelector"), dict)
    return None if is_open else texts_at(term, "namespaces") or [namespace_of(owner)]


def _selects(term: Resource, owner: Resource, pod: Resource, context: DiagnosisContext) -> bool:
    selector, namespace = _selector(term, owner), namespace_of(pod)
    if selector is None or not matches_labels(pod, selector):
        return False
    if (names := _namespaces(term, owner)) is not None:
        return namespace in names
    wanted = spelled_selector(term["namespaceSelector"])
    if not wanted or namespace in texts_at(term, "namespaces"):
        return True
    found = context.find(ObjectRef("v1", "Namespace", "", namespace), quiet=True).resource
    return found is not None and matches_labels(found, wanted)


def _selected(term: Resource, pod: Resource, nodes: Nodes, context: DiagnosisContext) -> list[Resource] | None:
    """The pods on nodes that one of the pod's terms selects. None if that cannot be told."""
    selector, namespaces = _selector(term, pod), _namespaces(term, pod)
    if selector is None:
        return []
    if (namespaces is None and not selector) or len(namespaces or ()) > _MOST_NAMESPACES:
        return None
    wanted = spelled_selector(map_at(term, "namespaceSelector"))
    if wanted and context.list("v1", "Namespace", labels=wanted, quiet=True) is None:
        return None
    found = []
    for namespace in namespaces or [""]:
        if (pods := context.list("v1", "Pod", namespace, labels=selector, quiet=True)) is None:
            return None
        found += [each for each in placed(pods, nodes) if namespace or _selects(term, pod, each, context)]
    return found


def _affinity(pod: Resource, nodes: Nodes, context: DiagnosisContext) -> Iterator[Filter]:
    terms = _terms(pod, "podAffinity")
    if not terms or (candidates := _selected(terms[0], pod, nodes, context)) is None:
        return
    # Only a pod that meets all the terms counts.
    partners = [each for each in candidates if all(_selects(term, pod, each, context) for term in terms[1:])]
    is_first_of_its_kind = not partners and all(_selects(term, pod, pod, context) for term in terms)
    wanted = " and ".join(_selector(term, pod) or "any label" for term in terms)
    for term in terms:
        key = text_at(term, "topologyKey")
        yield _labelled("pod affinity", key, nodes)
        if not is_first_of_its_kind:
            near = union(nodes.domain_of(each, key) for each in partners)
            yield Filter(near, partial(_alone, wanted, key, near, nodes))


def _alone(wanted: str, key: str, near: NodeSet, nodes: Nodes, eligible: NodeSet) -> Misfit:
    message = f"its pod affinity asks for a pod with {wanted} in the same {key}, and "
    message += f"{nodes.none_of(eligible)} has one; {nodes.names(near)} would do" if near else "none is on a node"
    return Misfit(message, "Start such a pod there, or correct the labelSelector and namespaces of its podAffinity.")


def _labelled(source: str, key: str, nodes: Nodes) -> Filter:
    def explain(eligible: NodeSet) -> Misfit:
        message = f"its {source} has the topologyKey {key}, and {nodes.none_of(eligible)} has that label"
        is_known = key in nodes.by_label
        hint = "Correct the topologyKey, or label the nodes." + ("" if is_known else suggestion(key, nodes.by_label))
        return Misfit(message, hint, key="" if is_known else f"NoSuchNode {key}")

    return Filter(nodes.with_label.get(key, 0), explain)


def _apart(pod: Resource, others: list[tuple[Resource, str]], nodes: Nodes, *, is_own: bool) -> Filter:
    """Each of the `others` comes with the label whose value the pod may not share with it."""

    def explain(eligible: NodeSet) -> Misfit:
        in_the_way = [(other, key) for other, key in others if nodes.domain_of(other, key) & eligible]
        other, key = max(in_the_way, key=lambda each: is_predecessor(each[0], pod))
        more = f" and {counted(len(in_the_way) - 1, 'other pod')}" if len(in_the_way) > 1 else ""
        who = f"{named(other, pod)}{more}"
        rule = f"the pod anti-affinity of {who} repels it"
        if is_own:
            rule = f"its pod anti-affinity forbids sharing a {key} with {who}"
        hint = "Add a node, run fewer replicas, or make the anti-affinity preferred instead of required."
        message = f"{rule}, so {nodes.none_of(eligible)} is left"
        return Misfit(message, ROLLOUT_HINT if is_predecessor(other, pod) else hint)

    return Filter(~union(nodes.domain_of(other, key) for other, key in others), explain)


def _read_anti_affinities(context: DiagnosisContext) -> dict[str, list[tuple[Resource, Resource]]]:
    """Each pod with each of its terms, by a label that the term demands, or else by the empty text."""
    nodes, index = context.remembered(read_nodes), defaultdict(list)
    for pod in (nodes and residents(nodes, context)) or ():
        for term in _terms(pod, "podAntiAffinity"):
            labels = map_at(term, "labelSelector", "matchLabels")
            index[next((f"{key}={value}" for key, value in labels.items()), "")].append((pod, term))
    return index


def _spread(pod: Resource, nodes: Nodes, context: DiagnosisContext) -> Iterator[Filter]:
    constraints = maps_at(pod, "spec", "topologySpreadConstraints")
    constraints = [each for each in constraints if each.get("whenUnsatisfiable") == "DoNotSchedule"]
    labelled = nodes.all
    for each in constraints:
        yield (has_key := _labelled("topology spread constraint", text_at(each, "topologyKey"), nodes))
        labelled &= has_key.passing
    for each in constraints:
        counting = labelled if each.get("nodeAffinityPolicy") == "Ignore" else labelled & selected_by(pod, nodes)
        if each.get("nodeTaintsPolicy") == "Honor":
            counting &= ~union(untolerated(pod, nodes).values())
        # The scheduler counts no pod for an empty selector.
        if _selector(each, pod) and (peers := _selected(each, pod, nodes, context)):
            yield _within_skew(each, pod, [peer for peer in peers if nodes.of(peer) & counting], counting, nodes)


def _within_skew(constraint: Resource, pod: Resource, peers: list[Resource], counting: NodeSet, nodes: Nodes) -> Filter:
    key, skew = text_at(constraint, "topologyKey"), int_at(constraint, "maxSkew") or 1
    counts = Counter(nodes.domain_of(peer, key) for peer in peers)
    has_empty_domain = bool(counting & ~union(counts))
    least_domains = int_at(constraint, "minDomains") or 1
    lacks_domains = not has_empty_domain and len(counts) < least_domains
    fewest = 0 if has_empty_domain or lacks_domains else min(counts.values())
    itself = matches_labels(pod, _selector(constraint, pod) or "")
    crowded = union(domain for domain, count in counts.items() if count + itself - fewest > skew)

    def explain(eligible: NodeSet) -> Misfit:
        message = f"its topology spread constraint on {key} (maxSkew {skew}) "
        if lacks_domains:
            message += f"asks for {least_domains} domains, and there are {len(counts)}"
        else:
            message += f"allows only {nodes.names(counting & ~crowded)}, where it does not fit"
        return Misfit(message, "Add a node where such pods are few, or set whenUnsatisfiable: ScheduleAnyway.")

    return Filter(~crowded, explain)
