"""Options that several commands share, and what they build."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import click

from healthkit.checks.evaluator import CheckWarning, Evaluator, registry_of
from healthkit.cli.render import streams
from healthkit.manifests import Manifest, iter_manifests
from healthkit.manifests.text import STDIN
from healthkit.model.errors import InputError
from healthkit.model.resource import Resource

T = TypeVar("T")

CUSTOMIZATIONS_VARIABLE = "HEALTHKIT_CUSTOMIZATIONS"

# The readers give better errors than click's own checks; the type is there for shell completion.
_PATH = click.Path(readable=False, allow_dash=True)

_filename = click.option(
    "-f",
    "--filename",
    "files",
    multiple=True,
    type=_PATH,
    help="A YAML or JSON file, a folder of them, or - for stdin. Repeatable.",
)
# kubectl's users type it. Folders are always read to the bottom.
_recursive = click.option("-R", "--recursive", is_flag=True, hidden=True, expose_value=False)
namespace = click.option(
    "-n", "--namespace", default="", metavar="NAME", help="The namespace. With -f, only for objects that name none."
)
customizations = click.option(
    "-c",
    "--customizations",
    multiple=True,
    type=_PATH,
    help=f"Your own checks: a folder, or an argocd-cm file. Repeatable; a later one wins, also over those in "
    f"{CUSTOMIZATIONS_VARIABLE}.",
)
disable_plugins = click.option(
    "--disable-plugin", "disable_plugins", multiple=True, metavar="NAME", help="Leave a plugin out. Repeatable."
)
address_optional = click.option(
    "--address-optional", is_flag=True, help="Do not wait for Ingresses and LoadBalancer Services to get an address."
)
output = click.option(
    "-o", "--output", type=click.Choice(["table", "json"]), default="table", show_default=True, help="Output format."
)


def files(command: Callable[..., T]) -> Callable[..., T]:
    return _filename(_recursive(command))


def customization_paths(given: Iterable[str]) -> list[str]:
    """The environment's paths come first, so that a flag outranks them."""
    return [*filter(None, os.environ.get(CUSTOMIZATIONS_VARIABLE, "").split(os.pathsep)), *given]


def build_evaluator(
    customizations: Iterable[str], disable_plugins: Iterable[str], *, from_cluster: Iterable[Resource] = ()
) -> Evaluator:
    """Prints the registry's warnings. An argocd-cm `from_cluster` ranks below the paths."""
    if context := click.get_current_context(silent=True):
        context.with_resource(streams.reserving_stdout())
    with warnings.catch_warnings(action="ignore", category=CheckWarning):
        evaluator = Evaluator([*from_cluster, *customization_paths(customizations)], disable_plugins=disable_plugins)
    for warning in registry_of(evaluator).warnings:
        streams.warn(warning)
    return evaluator


def manifests_from(files: Sequence[str], *, whole: bool = False, deadline: float | None = None) -> Iterator[Manifest]:
    """The objects behind `-f`. Lists what it skips on stderr, and refuses an input without objects."""
    if "-" in files and sys.stdin is not None and sys.stdin.isatty():
        streams.note("reading manifests from the terminal; end them with Ctrl-D")
    manifests = iter_manifests(
        files, on_skip=lambda file, why: streams.note(f"skipped {file}: {why}"), whole=whole, deadline=deadline
    )
    first = next(manifests, None)
    if first is None:
        raise InputError(f"no objects in {', '.join(STDIN if file == '-' else file for file in files)}")
    yield first
    yield from manifests
