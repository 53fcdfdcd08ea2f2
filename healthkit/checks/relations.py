"""Reads a `relations.yaml`: what a kind's objects consist of, need and make. Reading is as strict as for rules."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import msgspec

from healthkit.checks.entry import Context
from healthkit.checks.jsonpath import as_text, compile_alternatives, is_reference, with_sample_values
from healthkit.checks.patterns import is_wildcard
from healthkit.checks.plugins.api import Kind, Related
from healthkit.checks.spelling import API_VERSION, KIND, known_mistake, likely_mistake
from healthkit.checks.yaml_node import Node
from healthkit.model import file_types
from healthkit.model.errors import InputError, PluginError, UnreadableError
from healthkit.model.identity import ObjectRef
from healthkit.model.ownership import namespace_of
from healthkit.model.pods import is_active
from healthkit.model.resource import Resource
from healthkit.model.selectors import is_selector

_RELATIONS = ("parts", "needs", "makes")

Texts = Callable[[Resource], list[str]]


class _Item(msgspec.Struct, frozen=True):
    """One item of a relation. It has `names` or `selectors`. `written` is that, or its path, as the file has it."""

    source: str
    api_version: str
    kind: str
    written: str
    names: Texts | None
    selectors: Texts | None
    namespaces: Texts | None
    at_least: Texts | None

    def related_to(self, resource: Resource, context: Context) -> Iterator[Related]:
        namespace = next(iter(self.namespaces(resource) if self.namespaces else ()), namespace_of(resource))
        if self.names:
            refs = [ObjectRef(self.api_version, self.kind, namespace, name) for name in self.names(resource)]
        selectors = self.selectors(resource) if self.selectors else []
        if self.selectors:
            lists = (context.view.list(self.api_version, self.kind, namespace, labels=each) for each in selectors)
            # Labels also select what is left of earlier pods, and what is on its way out.
            refs = list(dict.fromkeys(ObjectRef.of(each) for found in lists for each in found if _remains(each)))
        if selectors and not refs and (mistake := likely_mistake(self.api_version, self.kind, context.view)):
            raise PluginError(f"{self.source}: {mistake}")
        field = self.written.strip("{.} ") if is_reference(self.written) else ""
        yield from (Related(ref, field=field) for ref in refs)
        least = next((int(it) for it in (self.at_least(resource) if self.at_least else ()) if it.isdecimal()), 0)
        if len(refs) < least:
            how = f"the labels {' or '.join(selectors)}" if selectors else f"{self.written}, which has no value yet"
            how = f"the name {self.written}" if self.names and refs else how
            shortfall = f"there must be at least {least} with {how}; found {len(refs)}"
            yield Related(ObjectRef(self.api_version, self.kind, namespace, ""), shortfall=shortfall)


def _remains(resource: Resource) -> bool:
    return is_active(resource if resource.get("kind") == "Pod" else {"metadata": resource.get("metadata")})


def _related(items: list[_Item], resource: Resource, context: Context) -> Iterator[Related]:
    """One kind that cannot be listed does not hide the others."""
    errors = []
    for item in items:
        try:
            yield from item.related_to(resource, context)
        except UnreadableError as error:
            errors.append(error)
    if errors:
        raise errors[0] if len(errors) == 1 else UnreadableError("; ".join(map(str, errors)))


def read_relations(text: str, source: str, kind: str) -> Kind:
    root = Node.parse(text, source)
    root.expect_version("relations")
    if repeated := root.document.first_repeated_key():
        raise InputError(f"{repeated[0]!r} is given twice; start each object with a dash", source, repeated[1])
    fields = root.fields(file_types.Relations.__annotations__)
    if len(fields) == 1:
        raise root.error(f"it declares nothing; add {', '.join(_RELATIONS)} or owned")
    if "makes" in fields and is_wildcard(kind):
        raise fields["makes"].error(f"the kind that makes an object must be listed, so it cannot be {kind}")
    declared: dict[str, Any] = {
        name: partial(_related, [_item(node, name, source) for node in fields[name].items()])
        for name in _RELATIONS
        if name in fields
    }
    return Kind(kind, owned=fields["owned"].expect(bool) if "owned" in fields else None, **declared)


def _item(node: Node, relation: str, source: str) -> _Item:
    # What an object makes lies in its own namespace, and may not exist yet, so only a name can say what it is.
    choices = ("name",) if relation == "makes" else ("name", "labels")
    fields = node.fields((file_types.Made if relation == "makes" else file_types.Related).__annotations__)
    if absent := [name for name in ("apiVersion", "kind") if name not in fields]:
        raise node.error(f"this object has no {absent[0]}")
    if len(given := [name for name in choices if name in fields]) != 1:
        raise node.error("give a name or labels, not both" if given else f"this object has no {' or '.join(choices)}")
    api_version, kind = _type_of(fields["apiVersion"], fields["kind"])
    texts = {name: _texts(fields[name]) for name in (*given, "namespace") if name in fields}
    if "labels" in fields and not is_selector(with_sample_values(fields["labels"].value)):
        raise fields["labels"].error('labels must be a selector as for kubectl -l, such as "app={.metadata.name}"')
    least = _at_least(fields["atLeast"]) if "atLeast" in fields else None
    written = fields[given[0]].value
    return _Item(
        source, api_version, kind, written, texts.get("name"), texts.get("labels"), texts.get("namespace"), least
    )


def _type_of(api_version: Node, kind: Node) -> tuple[str, str]:
    if not API_VERSION.fullmatch(api_version.expect(str)):
        raise api_version.error(f"{api_version.value!r} is not an apiVersion, such as v1 or apps/v1")
    if not KIND.fullmatch(kind.expect(str)):
        raise kind.error(f"{kind.value!r} is not a kind, such as StatefulSet")
    if mistake := known_mistake(api_version.value, kind.value):
        raise kind.error(mistake)
    return api_version.value, kind.value


def _texts(node: Node) -> Texts:
    if isinstance(node.value, dict):
        raise node.error(f'{node.steps[-1]} must be text in quotes, as in "{{.spec.name}}" or "app={{.metadata.name}}"')
    if not node.expect(str).strip():
        raise node.error(f"{node.steps[-1]} is empty")
    if node.value.startswith((".spec.", ".status.", ".metadata.")):
        raise node.error(f'to take it from a field, write "{{{node.value}}}"')
    if "}" in with_sample_values(node.value):
        raise node.error('write a path with one pair of braces and a leading dot, as in "{.metadata.name}"')
    try:
        return compile_alternatives(node.value, _spelled)
    except ValueError as error:
        raise node.error(str(error)) from error


def _spelled(value: object) -> str:
    """A map of labels, such as a `matchLabels`, is spelled as a selector."""
    if isinstance(value, dict):
        return ",".join(f"{key}={as_text(each)}" for key, each in value.items())
    return as_text(value)


def _at_least(node: Node) -> Texts:
    if is_reference(node.value):
        return _texts(node)
    if type(node.value) is not int or node.value < 0:
        raise node.error('atLeast takes a whole number, or a path such as "{.spec.replicas}"')
    return lambda resource: [str(node.value)]
