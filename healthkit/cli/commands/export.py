"""`healthkit export`."""

import click

from healthkit.checks.entry import Level
from healthkit.checks.evaluator import registry_of
from healthkit.checks.sources.argocd_cm import LEGACY_KEY
from healthkit.cli import options
from healthkit.cli.render import streams
from healthkit.kit import export as exporting
from healthkit.manifests.yaml_out import to_yaml


@click.command
@click.argument("kinds", metavar="[KIND]...", nargs=-1)
@click.option("--bundled", is_flag=True, help="With -c, add the bundled checks and those of plugins.")
@options.checks
def export(kinds: tuple[str, ...], bundled: bool, access: options.ClientFlags) -> None:
    """Print Lua checks as an argocd-cm, for use in Argo CD.

    It prints your own checks if you give -c, and otherwise the bundled ones and those of plugins. KIND narrows them to
    a kind, a group or group/Kind.

    \b
    Examples:
      healthkit export cert-manager.io Ingress > health.yaml
      healthkit export -c customizations/ > health.yaml
      kubectl patch configmap argocd-cm -n argocd --patch-file health.yaml
    """
    entries = registry_of(access.evaluator()).entries()
    if options.customization_paths(access.customizations or ()) and not bundled:
        entries = [entry for entry in entries if entry.level is Level.OPERATOR]
    exported = exporting.export(entries, kinds)
    text = to_yaml(exported.config_map, unicode=streams.result_style().unicode)
    streams.print_lines([text.removesuffix("\n")], is_source=True)
    for note in exported.notes:
        streams.warn(note)
    if LEGACY_KEY in exported.config_map["data"]:
        streams.warn(
            f"wildcards go in the key {LEGACY_KEY}, which a patch replaces whole. If your argocd-cm has that key, "
            "first copy over what the export lacks: any ignoreDifferences, actions or other scripts in it"
        )
