"""Tells a template that was never rendered from text that merely holds braces."""

import re
from collections.abc import Iterator, Mapping

from healthkit.model.identity import group_of, is_built_in
from healthkit.model.resource import Resource, text_at, uid_of

UNRENDERED = (
    "an unrendered {{ template }}; render it first, as in `helm template CHART | healthkit ... -f -`, "
    "or quote it if it is meant as text"
)

_QUOTED_OR_COMMENT = r""""(?:[^"\\]|\\.)*"|'[^']*'|(?:^|\s)#.*"""
_QUOTE_INSIDE_ACTION = r'\{\{[^{}"]*(?<!\\)"[^{}]*\}\}'
_HELM_ACTION = r'\{\{[^{}]*(?:\.(?:Values|Release|Chart|Capabilities)\.|\binclude ")'
_NAMING_FIELDS = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))


def holds_template(line: str) -> bool:
    """Whether a template explains why this line does not parse."""
    line = line[:2000]
    bare = re.sub(_QUOTED_OR_COMMENT, "", line)
    return "{{" in bare or bare.lstrip().startswith("{%") or re.search(_QUOTE_INSIDE_ACTION, line) is not None


def template_line(resource: Resource, braced_strings: Mapping[str, int]) -> int | None:
    """The line of a template inside an unquoted string, such as `name: web-{{ .Release.Name }}`.

    Most such strings are text: kubectl prints alert summaries and workflow parameters without quotes.
    """
    if uid_of(resource):
        return None
    found = [text_at(resource, *path) for path in _NAMING_FIELDS]
    if is_built_in(group_of(text_at(resource, "apiVersion"))):
        found += [text for text in _strings(resource) if text in braced_strings and re.search(_HELM_ACTION, text)]
    return min((braced_strings[text] for text in found if text in braced_strings), default=None)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)
