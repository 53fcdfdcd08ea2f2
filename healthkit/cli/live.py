"""Options and set-up that the commands which talk to a cluster share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from healthkit.checks.evaluator import Evaluator
from healthkit.cli import options
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef

if TYPE_CHECKING:
    from healthkit.cluster import Cluster

Command = Callable[..., int]

kubeconfig = click.option(
    "--kubeconfig", type=click.Path(readable=False), help="The kubeconfig file, in place of KUBECONFIG."
)
context = click.option("--context", metavar="NAME", help="The kubeconfig context.")


def _only_a_namespace(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    if value and any(sign in value for sign in "./\\"):
        raise click.BadParameter("it takes the namespace that Argo CD runs in, such as argocd. For a file, use -c.")
    return value


argocd_cm = click.option(
    "--argocd-cm",
    metavar="NAMESPACE",
    callback=_only_a_namespace,
    help="Use the Lua checks of the live argocd-cm in this namespace.",
)


class Access(NamedTuple):
    """Which cluster, and which checks."""

    kubeconfig: str | None = None
    context: str | None = None
    argocd_cm: str | None = None
    customizations: tuple[str, ...] = ()
    disable_plugins: tuple[str, ...] = ()

    def refuse_offline(self, remedy: str) -> None:
        """Ignoring them would let a file's verdict pass for that cluster's."""
        flags = {"--kubeconfig": self.kubeconfig, "--context": self.context, "--argocd-cm": self.argocd_cm}
        if given := [flag for flag, value in flags.items() if value]:
            if given == ["--argocd-cm"]:
                save = f"kubectl get configmap argocd-cm -n {self.argocd_cm} -o yaml > argocd-cm.yaml"
                remedy = f"To use its scripts offline, run `{save}` and pass -c argocd-cm.yaml."
            raise click.UsageError(f"{given[0]} needs a cluster, and -f reads only the file. {remedy}")

    def offline_evaluator(self) -> Evaluator:
        return options.build_evaluator(self.customizations, self.disable_plugins)

    def connect(self) -> "Cluster":
        from healthkit.cluster import connect

        return connect(kubeconfig=self.kubeconfig, context=self.context)

    def evaluator(self, cluster: "Cluster") -> Evaluator:
        from_cluster = []
        if self.argocd_cm:
            ref = ObjectRef("v1", "ConfigMap", self.argocd_cm, "argocd-cm")
            config_map = cluster.get(cluster.type_of(ref.api_version, ref.kind), ref.namespace, ref.name)
            if config_map is None:
                raise HealthkitError(
                    f'there is no {ref} in the namespace "{ref.namespace}"; name the one that Argo CD runs in'
                )
            from_cluster.append(config_map)
        return options.build_evaluator(self.customizations, self.disable_plugins, from_cluster=from_cluster)


def gathering(name: str, group: Callable[..., object], **flags: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Adds these options to a command, and hands it their values as one argument: `name=group(**values)`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**arguments: object) -> int:
            values = {flag: arguments.pop(flag) for flag in flags}
            return command(**arguments, **{name: group(**values)})

        for flag in reversed(flags.values()):
            flag(gathered)
        return gathered

    return decorate


cluster_access = gathering("access", Access, kubeconfig=kubeconfig, context=context)
cluster_and_checks = gathering(
    "access",
    Access,
    customizations=options.customizations,
    argocd_cm=argocd_cm,
    disable_plugins=options.disable_plugins,
    kubeconfig=kubeconfig,
    context=context,
)


@contextmanager
def stopping_on_signals() -> Iterator[threading.Event]:
    """Ctrl-C or SIGTERM sets the event, so that work stops at a safe point. A second one does not wait for that."""
    import signal

    stop = threading.Event()

    def handle(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    earlier = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
