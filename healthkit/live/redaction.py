"""Keeps the values of the input's Secrets out of messages: a log tail or a webhook's denial may quote one."""

import base64
import binascii
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from healthkit.gate.observation import Observation
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, map_at

# Shorter values are ports, flags and user names, and masking those would garble the evidence.
_SHORTEST = 6


def is_secret(resource: Resource) -> bool:
    return (resource.get("apiVersion"), resource.get("kind")) == ("v1", "Secret")


class Redactor:
    def __init__(self, manifests: Iterable[Resource]) -> None:
        self._manifests = list(manifests)

    def text(self, text: str) -> str:
        return self._pattern.sub("***", text) if self._pattern else text

    def observation(self, seen: Observation) -> Observation:
        if not self._pattern or not (seen.verdict.message or seen.causes):
            return seen
        verdict = replace(seen.verdict, message=self.text(seen.verdict.message))
        return replace(seen, verdict=verdict, causes=tuple(map(self._cause, seen.causes)))

    def _cause(self, cause: Cause) -> Cause:
        return replace(cause, message=self.text(cause.message), causes=tuple(map(self._cause, cause.causes)))

    @cached_property
    def _pattern(self) -> re.Pattern[str] | None:
        values = {value for secret in filter(is_secret, self._manifests) for value in _values_of(secret)}
        # A value that is also an object's name is printed anyway.
        values -= {part for ref in map(ObjectRef.of, self._manifests) for part in (ref.name, ref.namespace)}
        ordered = sorted((value for value in values if len(value) >= _SHORTEST), key=len, reverse=True)
        return re.compile("|".join(map(re.escape, ordered))) if ordered else None


def _values_of(secret: Resource) -> Iterator[str]:
    for value in map_at(secret, "stringData").values():
        if isinstance(value, str):
            yield value.strip()
            yield base64.b64encode(value.encode(errors="replace")).decode()
    for value in map_at(secret, "data").values():
        if isinstance(value, str):
            yield value.strip()
            try:
                yield base64.b64decode(value).decode().strip()
            except (binascii.Error, ValueError):
                continue
