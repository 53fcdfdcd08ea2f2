"""The options that several commands share, and the Client or the checks that they make."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial, wraps
from typing import Any, NamedTuple, TypeVar

import click

from healthkit.checks.evaluator import Evaluator
from healthkit.checks.plugins.loading import BUNDLED
from healthkit.cli.completion import names_of
from healthkit.cli.render import streams
from healthkit.cli.root import Root
from healthkit.client import Client
from healthkit.client.connection import iter_objects
from healthkit.manifests import Manifest
from healthkit.manifests.reader import KustomizeFolder
from healthkit.model import commands
from healthkit.model.errors import CheckWarning
from healthkit.model.times import parse_duration, parse_time

T = TypeVar("T")
Command = Callable[..., int | None]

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
_kustomize = click.option(
    "-k",
    "--kustomize",
    multiple=True,
    type=click.Path(readable=False),
    metavar="DIR",
    help="A folder to build with kustomize or kubectl, and then use as -f. Repeatable.",
)
# kubectl's users type it. Folders are always read to the bottom.
_recursive = click.option("-R", "--recursive", is_flag=True, hidden=True, expose_value=False)
namespace_option = partial(
    click.option, "-n", "--namespace", default="", metavar="NAME", shell_complete=names_of("namespaces")
)
namespace = namespace_option(help="The namespace. With -f, only for objects that name none.")
app = click.argument("app", shell_complete=names_of("apps"))
app_namespace = namespace_option(
    help="The app's namespace: it holds the record, and is the default for objects. [default: the context's]"
)
all_namespaces = click.option(
    "-A", "--all-namespaces", is_flag=True, help="Look in every namespace, and at cluster-scoped objects."
)
selector = click.option("-l", "--selector", default="", metavar="LABELS", help="A label selector, such as app=web.")
customizations = click.option(
    "-c",
    "--customizations",
    multiple=True,
    type=_PATH,
    help=f"Your own checks: a folder, an argocd-cm, or a file with Flux's healthCheckExprs. Repeatable; a later one "
    f"wins, also over those in {CUSTOMIZATIONS_VARIABLE}.",
)
disable_plugins = click.option(
    "--disable-plugin",
    "disable_plugins",
    multiple=True,
    metavar="NAME",
    help=f"Leave out an installed plugin, or a bundled one: {', '.join(BUNDLED)}. Repeatable.",
)
address_optional = click.option(
    "--address-optional", is_flag=True, help="Do not wait for Ingresses and LoadBalancer Services to get an address."
)
helm_hooks = click.option(
    "--helm-hooks",
    type=click.Choice(["argo", "helm"]),
    default="helm",
    show_default=True,
    help="helm runs Helm's install hooks until each has succeeded, and its upgrade hooks on later or adopting syncs. "
    "argo runs both on every sync.",
)


def duration(text: str | float) -> float:
    """An option's type. Click shows the function's name as its placeholder."""
    try:
        return parse_duration(text) if isinstance(text, str) else text
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def duration_option(flag: str, default: str | None, help: str) -> Callable[[Any], Any]:
    return click.option(flag, type=duration, default=default, show_default=True, help=help)


def _moment(_context: click.Context, _parameter: click.Parameter, text: str | None) -> datetime | None:
    moment = parse_time(text)
    if text is not None and moment is None:
        raise click.BadParameter(f"{text!r} is not a time; write it as 2026-01-05T10:00:00Z")
    return moment


def refuse_now_without_files(now: datetime | None, files: tuple[str, ...]) -> None:
    if now and not files:
        raise click.UsageError("--now is the time of a dump, so it needs -f.")


def _split_names(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [name.strip() for listed in values for name in listed.split(",")]


contexts = click.option(
    "--contexts",
    multiple=True,
    metavar="A,B",
    callback=_split_names,
    shell_complete=names_of("contexts"),
    help="These kubeconfig contexts, side by side.",
)
owners = click.option(
    "--owner",
    "owners",
    multiple=True,
    metavar="A,B",
    callback=_split_names,
    help="Only these owners' problems. The settings file says which label names an owner.",
)
now = click.option("--now", metavar="TIME", callback=_moment, help="With -f, the time to which ages count.")
progressing_grace = duration_option("--grace", "5m", "How long an object may be Progressing.")


def _output(*formats: str) -> Callable[[Any], Any]:
    def tell_root(context: click.Context, _parameter: click.Parameter, output: str) -> str:
        root = context.find_root().command
        streams.choose_logs(output)
        if isinstance(root, Root) and output in streams.REPORT_FORMATS:
            root.report = (context.info_name or "", output)
        return output

    choices = click.Choice(["table", *formats])
    return click.option(
        "-o", "--output", type=choices, default="table", show_default=True, callback=tell_root, help="Output format."
    )


output = _output("json")
report = _output(*streams.REPORT_FORMATS)


def _choose_logs(_context: click.Context, _parameter: click.Parameter, is_given: bool) -> None:
    if is_given:
        streams.choose_logs("--logs")


_logs = click.option(
    "--logs",
    is_flag=True,
    expose_value=False,
    callback=_choose_logs,
    help="With -o junit or markdown, quote containers' logs even if their Secrets cannot be read to mask them.",
)


def output_or_report(command: Callable[..., T]) -> Callable[..., T]:
    with_both: Callable[..., T] = _output("json", *streams.REPORT_FORMATS)(_logs(command))
    return with_both


def files(command: Callable[..., T]) -> Callable[..., T]:
    """Adds -f and -k. The command gets both as `files`, those of -f first."""

    @wraps(command)
    def with_both(files: tuple[str, ...], kustomize: tuple[str, ...], **others: object) -> T:
        return command(files=(*files, *map(KustomizeFolder, kustomize)), **others)

    return _filename(_kustomize(_recursive(with_both)))


def triage() -> dict[str, Any]:
    """The owners' label and the silences of the settings file, as arguments for a scan."""
    return dict(click.get_current_context().meta.get("triage", {}))


def customization_paths(given: Iterable[str]) -> list[str]:
    """The environment's paths come first, so that a flag outranks them."""
    return [*filter(None, os.environ.get(CUSTOMIZATIONS_VARIABLE, "").split(os.pathsep)), *given]


def _print_check_warnings() -> None:
    """Until the command ends. It also keeps stdout for the result, since a plugin may print."""
    context, show_other = click.get_current_context(), warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if category is CheckWarning:
            streams.warn(str(message))
        else:
            show_other(message, category, *place, **more)

    context.with_resource(streams.reserving_stdout())
    context.with_resource(warnings.catch_warnings(action="always", category=CheckWarning))
    warnings.showwarning = show


def announced(files: Sequence[str]) -> Sequence[str]:
    """The same files. Says so if reading them will wait for the user."""
    if "-" in files and sys.stdin is not None and sys.stdin.isatty():
        streams.note("reading manifests from the terminal; end them with Ctrl-D")
    return files


def manifests_from(files: Sequence[str]) -> list[Manifest]:
    return list(iter_objects(announced(files), streams.note))


def grouped(name: str, group: Callable[..., object], **flags: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Adds these options to a command, and hands it their values as one argument: `name=group(**values)`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_group(**arguments: object) -> int | None:
            values = {flag: arguments.pop(flag) for flag in flags}
            return command(**arguments, **{name: group(**values)})

        for flag in reversed(flags.values()):
            flag(with_group)
        return with_group

    return decorate


class ClientFlags(NamedTuple):
    kubeconfig: str | None = None
    context: str | None = None
    argocd_cm: str | None = None
    # None for a command that judges nothing, and so takes no checks from the environment either.
    customizations: tuple[str, ...] | None = None
    disable_plugins: tuple[str, ...] = ()
    destinations: dict[str, str] | None = None

    def client(self) -> Client:
        """No command closes it: that waits for its watches to end, and the process is about to."""
        _print_check_warnings()
        checks = [] if self.customizations is None else customization_paths(self.customizations)
        return Client(**{**self._asdict(), "customizations": checks}, on_note=streams.note)

    def evaluator(self) -> Evaluator:
        _print_check_warnings()
        return Evaluator(customization_paths(self.customizations or ()), disable_plugins=self.disable_plugins)

    def snapshot(self, files: tuple[str, ...], namespace: str, remedy: str, now: datetime | None = None) -> Client:
        self.refuse_offline(remedy)
        evaluator = self.evaluator()
        return Client.snapshot(
            *announced(files), namespace=namespace, evaluator=evaluator, now=now, on_note=streams.note
        )

    def refuse_offline(self, remedy: str) -> None:
        """If these flags were ignored, a file's verdict could be taken for that cluster's."""
        flags = {"--kubeconfig": self.kubeconfig, "--context": self.context, "--argocd-cm": self.argocd_cm}
        if given := [flag for flag, value in {**flags, "--destination": self.destinations}.items() if value]:
            if given == ["--argocd-cm"]:
                get = commands.command(
                    "kubectl", "get", "configmap", "argocd-cm", "-n", self.argocd_cm or "", "-o", "yaml"
                )
                remedy = f"To use its scripts offline, save the output of {get} and pass that file to -c."
            raise click.UsageError(f"{given[0]} needs a cluster, and -f reads only the file. {remedy}")


def _only_a_namespace(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    if value and any(sign in value for sign in "./\\"):
        raise click.BadParameter("it takes the namespace that Argo CD runs in, such as argocd. For a file, use -c.")
    return value


def _destinations(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    contexts: dict[str, str] = {}
    for value in values:
        destination, _, context = value.partition("=")
        if not destination or not context:
            raise click.BadParameter(f'"{value}" is not NAME_OR_SERVER=CONTEXT, such as prod=prod-admin.')
        if contexts.setdefault(destination, context) != context:
            raise click.BadParameter(f'"{destination}" is mapped to two contexts.')
    return contexts


_cluster_flags = {
    "kubeconfig": click.option(
        "--kubeconfig", type=click.Path(readable=False), help="The kubeconfig file, in place of KUBECONFIG."
    ),
    "context": click.option(
        "--context", metavar="NAME", shell_complete=names_of("contexts"), help="The kubeconfig context."
    ),
}
checks = grouped("access", ClientFlags, customizations=customizations, disable_plugins=disable_plugins)
cluster = grouped("access", ClientFlags, **_cluster_flags)
cluster_and_checks = grouped(
    "access",
    ClientFlags,
    customizations=customizations,
    argocd_cm=click.option(
        "--argocd-cm",
        metavar="NAMESPACE",
        callback=_only_a_namespace,
        help="Use the Lua checks of the live argocd-cm in this namespace.",
    ),
    disable_plugins=disable_plugins,
    destinations=click.option(
        "--destination",
        "destinations",
        multiple=True,
        metavar="NAME_OR_SERVER=CONTEXT",
        callback=_destinations,
        help="Follow Argo CD Applications into this destination, through this context. Repeatable.",
    ),
    **_cluster_flags,
)


class ObjectFlags(NamedTuple):
    words: tuple[str, ...] = ()
    namespace: str = ""
    all_namespaces: bool = False
    selector: str = ""

    def targets(self) -> list[str]:
        """kubectl's `deploy,sts web api` as the Client takes it: `deploy/web deploy/api sts/web sts/api`."""
        if any("/" in word for word in self.words):
            if wrong := [word for word in self.words if word.count("/") != 1 or "" in word.split("/")]:
                raise click.UsageError(
                    f'"{wrong[0]}" is not TYPE/NAME. Write `deploy/web sts/db`, or `deploy web api`.'
                )
            return list(self.words)
        if not self.words:
            return []
        types, *names = self.words
        if "" in (*types.split(","), *names):
            raise click.UsageError("A type or a name is empty.")
        return [f"{type}/{name}" for type in types.split(",") for name in names] or [types]

    def named_targets(self, example: str) -> list[str]:
        targets = self.targets()
        if not any("/" in target for target in targets):
            raise click.UsageError(f"Name an object, as in `{example}`.")
        return targets

    def arguments(self) -> dict[str, Any]:
        return {"namespace": self.namespace, "all_namespaces": self.all_namespaces, "selector": self.selector}

    def refuse_beside_files(self) -> None:
        if self.words:
            raise click.UsageError(f'"{self.words[0]}" cannot go with -f. For several files, repeat -f before each.')
        if self.all_namespaces or self.selector:
            raise click.UsageError(f"{'-l' if self.selector else '-A'} selects live objects, and cannot go with -f.")


objects = grouped(
    "selected",
    ObjectFlags,
    words=click.argument("words", nargs=-1, metavar="[TYPE[/NAME]...]"),
    namespace=namespace,
    all_namespaces=all_namespaces,
    selector=selector,
)
installation = grouped(
    "installation",
    lambda **names: {flag: name for flag, name in names.items() if name is not None},
    app=click.option(
        "--app",
        metavar="NAME",
        shell_complete=names_of("apps"),
        help="The objects of this app, from the record of its syncs.",
    ),
    helm_release=click.option("--helm-release", metavar="NAME", help="The objects of this Helm release."),
)
named_objects = grouped(
    "selected", ObjectFlags, words=click.argument("words", nargs=-1, metavar="TYPE/NAME"), namespace=namespace
)
