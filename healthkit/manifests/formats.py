"""Chooses between JSON and YAML by content: JSON parses some thirty times faster, and a pipe has no file name."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from healthkit.manifests.document import Document
from healthkit.model.errors import InputError

if TYPE_CHECKING:
    from healthkit.manifests.json import NotJsonError

# A value that has been JSON for this long is broken JSON. Trying it as YAML would only delay saying so.
_SURELY_JSON = 2**20
_QUOTED_FIRST_KEY = re.compile(r'[\s\[]*\{\s*"')
_YAML_SEPARATOR = re.compile(r"^---", re.MULTILINE)


def documents(text: str, file: str) -> Iterator[Document]:
    if not re.match(r"\s*[{\[]|\x1e", text):
        yield from _yaml_documents(text, file)
        return
    from healthkit.manifests.json import NotJsonError, json_documents

    try:
        yield from json_documents(text, file)
    except NotJsonError as error:
        yield from _rest_as_yaml(text, file, error)


def _rest_as_yaml(text: str, file: str, json_error: "NotJsonError") -> Iterator[Document]:
    """YAML's flow style starts with a brace too, and a stream may mix both formats."""
    start = json_error.document_start
    if json_error.offset - start > _SURELY_JSON:
        raise json_error
    line_start = text.rfind("\n", 0, start) + 1
    indent = "" if text[line_start:start].strip() else text[line_start:start]
    rest = "\n" * text.count("\n", 0, start) + indent + text[start:]
    try:
        yield from _yaml_documents(rest, file)
    except InputError:
        if _QUOTED_FIRST_KEY.match(text, start) and not _YAML_SEPARATOR.search(text, start):
            raise json_error from None
        raise


def _yaml_documents(text: str, file: str) -> Iterator[Document]:
    # Each format's parser is imported on use, so that neither waits for the other to load.
    from healthkit.manifests.yaml import yaml_documents

    return yaml_documents(text, file)
