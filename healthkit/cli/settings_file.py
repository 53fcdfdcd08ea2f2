"""Reads the settings file: flags for any command, the label that names owners, and silences."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from healthkit.checks.yaml_node import Node, suggest
from healthkit.cli import COMMANDS
from healthkit.cli.root import Root
from healthkit.manifests.text import read_text
from healthkit.model import file_types
from healthkit.model.errors import HealthkitError, InputError
from healthkit.model.schemas import Schema, schema_of
from healthkit.model.selectors import check_label_key, check_selector
from healthkit.model.silence import Silence
from healthkit.model.times import parse_time

_INPUT, _NAMED = {"files", "kustomize"}, {"app", "helm_release"}
# A flag of one side that is typed sets aside those of the other side in the file. Otherwise the file would win, as
# its -A would over a typed -n, or the two would be refused together.
_RIVALS = [
    ({"namespace"}, {"all_namespaces"}),
    ({"context"}, {"contexts"}),
    ({"files"}, {"kustomize"}),
    ({"app"}, {"helm_release"}),
    (_NAMED, {"all_namespaces", "selector", "contexts", "words", "watch", *_INPUT}),
    ({"one_object"}, {"all_namespaces", "selector"}),
    ({"watch"}, {"problem", "baseline"}),
    ({"problem"}, {"baseline"}),
]
# For the commands in which -f stands in for the cluster, and for those in which it chooses the objects.
_OFFLINE = (_INPUT, {"kubeconfig", "context", "contexts", "argocd_cm", "destinations", "watch"})
_CHOOSING = (_INPUT, {"all_namespaces", "selector", "words"})
# In the file, these count only in a run that has one of the others.
_NEEDS = {"summary": {"dry_run"}, "exit_code": {"dry_run"}, "now": _INPUT, "look_up": _INPUT}


@dataclass(frozen=True)
class Settings:
    """`flags` has each command's values by the names of its parameters. `triage` has arguments for `Client.scan`."""

    flags: dict[str, dict[str, object]]
    triage: dict[str, Any]

    def defaults_for(self, command: str, given: Mapping[str, Sequence[str]]) -> dict[str, object]:
        flags, typed, rivals = self.flags.get(command, {}), set(given), list(_RIVALS)
        if len(words := given.get("words", ())) > 1 or any("/" in word for word in words):
            typed.add("one_object")
        if command in ("scan", "check", "explain", "new") and not ("look_up" in typed or flags.get("look_up")):
            rivals.append(_OFFLINE)
        if command in ("check", "wait"):
            rivals.append(_CHOOSING)
        aside = {name for pair in rivals for one, other in (pair, pair[::-1]) if one & typed for name in other}
        kept = {name: value for name, value in flags.items() if name not in aside}
        present = typed | {name for name, value in kept.items() if value}
        return {name: value for name, value in kept.items() if name not in _NEEDS or _NEEDS[name] & present}


def read_settings(file: str, ctx: click.Context) -> Settings:
    """Checks all of it, whichever command runs."""
    root = Node.parse(read_text(file), file)
    fields = root.fields([*file_types.Settings.__annotations__, *COMMANDS])
    root.expect_version("the settings")
    if repeated := root.document.first_repeated_key():
        raise InputError(f"{repeated[0]!r} is given twice", file, repeated[1])
    fields = {name: node for name, node in fields.items() if node.value is not None}
    # A pipe, as from `--config <(...)`, is in no folder.
    folder = Path(file).parent if Path(file).is_file() else Path()
    flags = {name: _flags(node, _options_of(name), folder, ctx) for name, node in fields.items() if name in COMMANDS}
    silences = list(map(_silence, fields["silences"].items())) if "silences" in fields else []
    return Settings(flags, {"owner_label": _label(fields["owner"]) if "owner" in fields else "", "silences": silences})


@contextmanager
def _at(node: Node, prefix: str = "") -> Iterator[None]:
    """Gives an error the line of this value."""
    try:
        yield
    except (HealthkitError, click.BadParameter) as error:
        raise node.error(f"{prefix}{error}") from None


def _options_of(command: str) -> dict[str, click.Option]:
    """By their long names, without the dashes."""
    root = Root()
    found = root.get_command(click.Context(root), command)
    options = (each for each in (found.params if found else ()) if isinstance(each, click.Option))
    return {max(it.opts, key=len).lstrip("-"): it for it in options if not it.hidden and it.name != "config"}


def _flags(section: Node, options: dict[str, click.Option], folder: Path, ctx: click.Context) -> dict[str, object]:
    spellings = {spelling.lstrip("-"): name for name, option in options.items() for spelling in option.opts}
    for key in section.expect(dict):
        # To YAML, the key n is false.
        if key not in options and (meant := spellings.get("n" if key == "false" else key.lstrip("-"))):
            raise section.child(key).error(f"a flag is written here by its long name, without dashes: {meant}")
    return {
        options[it].name or "": _value(node, options[it], folder, ctx) for it, node in section.fields(options).items()
    }


def _value(node: Node, option: click.Option, folder: Path, ctx: click.Context) -> object:
    """As it would be typed, after the checks that it would get then."""
    if option.is_flag:
        return node.expect(bool)
    nodes = node.items() if option.multiple and isinstance(node.value, list) else [node]
    texts = [_text(each, option, folder) for each in nodes]
    for each, text in zip(nodes, texts, strict=True):
        if isinstance(option.type, click.Choice):
            if text not in option.type.choices:
                raise each.error(f"{node.steps[-1]} cannot be {text!r}; {suggest(text, option.type.choices)}")
            continue
        with _at(each, f"{node.steps[-1]}: "):
            value = option.type_cast_value(ctx, [text] if option.multiple else text)
            # The callbacks of the others act on the value, and do not check it.
            if option.callback and option.expose_value:
                option.callback(ctx, option, value)
            if option.name == "selector":
                check_selector(text)
    return texts if option.multiple else texts[0]


def _text(node: Node, option: click.Option, folder: Path) -> str:
    if isinstance(node.value, list | dict):
        raise node.error(f"{max(option.opts, key=len).lstrip('-')} takes {'text' if option.multiple else 'one value'}")
    if not isinstance(option.type, click.types.StringParamType | click.Path) and node.value is not None:
        return str(node.value)
    text = node.expect(str)
    if not isinstance(option.type, click.Path) or text in ("", "-") or "://" in text:
        return text
    # Path.expanduser raises for a user who has no home, as in many containers.
    return str(folder / os.path.expanduser(text))  # noqa: PTH111


def _label(node: Node) -> str:
    if not (label := node.fields(file_types.Owner.__annotations__).get("label")):
        raise node.error("owner needs the label that names it, as in `owner: {label: team}`")
    key = label.expect(str)
    with _at(label):
        check_label_key(key)
    return key


def _silence(node: Node) -> Silence:
    fields = node.fields(file_types.Silence.__annotations__)
    until = _end(fields.pop("until")) if "until" in fields else None
    # A ticket's number needs no quotes.
    why = str(fields.pop("why").value) if isinstance(node.value.get("why"), int) else None
    texts = {name: each.expect(str) for name, each in fields.items()} | ({"why": why} if why else {})
    with _at(node):
        return Silence(**texts, until=until)


def _end(node: Node) -> datetime:
    text = str(node.value)
    is_day = re.fullmatch(r"\d{4}-\d\d-\d\d", text)
    if not (moment := parse_time(f"{text}T23:59:59Z" if is_day else text if ":" in text else None)):
        raise node.error("until must be a day or a time, such as 2027-01-06 or 2027-01-06T18:00:00Z")
    return moment


def settings_schema() -> Schema:
    schema = schema_of("settings")
    for command, (_, summary) in COMMANDS.items():
        flags = {name: _schema_of(it) | {"description": it.help} for name, it in _options_of(command).items()}
        section = {"type": ["object", "null"], "properties": flags, "additionalProperties": False}
        schema["properties"][command] = {"description": summary, **section}
    return schema


def _schema_of(option: click.Option) -> Schema:
    one: Schema = {"type": "string"}
    if option.is_flag:
        one = {"type": "boolean"}
    elif isinstance(option.type, click.Choice):
        one = {"enum": list(option.type.choices)}
    elif isinstance(option.type, click.types.IntParamType):
        one = {"type": "integer"}
    elif option.type.name == "duration":
        one = {"anyOf": [one, {"const": 0}]}
    return {"anyOf": [one, {"type": "array", "items": one}]} if option.multiple else one
