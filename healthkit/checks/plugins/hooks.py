"""The hooks that a plugin may implement."""

from collections.abc import Iterable
from os import PathLike

import pluggy

from healthkit.checks.plugins.check import Check
from healthkit.checks.plugins.diagnosis import Diagnosis

hookimpl = pluggy.HookimplMarker("healthkit")
_hookspec = pluggy.HookspecMarker("healthkit")


@_hookspec
def healthkit_checks() -> Iterable[Check]:  # type: ignore[empty-body]
    """Checks written in Python."""


@_hookspec
def healthkit_customizations() -> Iterable[str | PathLike[str]]:  # type: ignore[empty-body]
    """Folders of `<group>/<Kind>/health.lua` and `health.yaml`."""


@_hookspec
def healthkit_diagnoses() -> Iterable[Diagnosis]:  # type: ignore[empty-body]
    """Ways to find the causes behind a verdict."""
