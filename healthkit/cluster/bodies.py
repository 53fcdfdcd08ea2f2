"""What goes into a write, and what may be said about one that failed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from healthkit.cluster.errors import ApiError
from healthkit.model.resource import Resource, map_at

_SERVER_OWNED = frozenset({"managedFields", "uid", "resourceVersion", "creationTimestamp", "generation", "selfLink"})


def as_intent(body: Resource, *, namespaced: bool) -> Resource:
    """The object without what only the server may set, as a manifest taken from `kubectl get` has it."""
    intent = {key: value for key, value in body.items() if key != "status"}
    metadata = {key: value for key, value in map_at(body, "metadata").items() if key not in _SERVER_OWNED}
    if not namespaced:
        metadata.pop("namespace", None)
    return intent | {"metadata": metadata}


def has_landed(body: Resource, live: Resource) -> bool:
    """Whether the live object is what replacing it with `body` would have left."""
    return _content(body) == _content(live) and map_at(body, "metadata").get("uid") in (None, live["metadata"]["uid"])


def without_secret_values(error: ApiError, secret: Any) -> ApiError:
    """The server quotes a value that it cannot parse, and a webhook may quote any."""
    values = {text for key in ("data", "stringData") for text in _leaves(secret.get(key)) if text}
    if not values:
        return error
    spellings = values | {json.dumps(value, ensure_ascii=False)[1:-1] for value in values}
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(spellings, key=len, reverse=True)))})(?!\w)")

    def mask(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item if key in ("name", "field") else mask(item) for key, item in value.items()}
        if isinstance(value, list):
            return [mask(item) for item in value]
        return pattern.sub("***", value) if isinstance(value, str) else value

    masked = ApiError(error.status, error.reason, mask(error.message), mask(error.details))
    masked.repeated = error.repeated
    return masked


def _content(resource: Resource) -> Resource:
    intent = as_intent(resource, namespaced=False)
    intent["metadata"] = {key: value for key, value in intent["metadata"].items() if value}
    return {key: value for key, value in intent.items() if value}


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None:
        yield value if isinstance(value, str) else json.dumps(value, default=str)
