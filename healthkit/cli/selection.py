"""Which objects a command line names, in kubectl's forms."""

from typing import NamedTuple

import click

from healthkit.cli import live, options


class Selection(NamedTuple):
    words: tuple[str, ...] = ()
    namespace: str = ""
    all_namespaces: bool = False
    selector: str = ""

    def wanted(self) -> list[tuple[str, str]]:
        """Pairs of a type, as it was typed, and a name. An empty name stands for all of the type."""
        if any("/" in word for word in self.words):
            pairs = list(map(_type_and_name, self.words))
        elif self.words:
            types, *names = self.words
            if "" in (*types.split(","), *names):
                raise click.UsageError("A type or a name is empty.")
            pairs = [(type, name) for type in types.split(",") for name in names or [""]]
        else:
            pairs = []
        if any(name for _, name in pairs) and (self.all_namespaces or self.selector):
            raise click.UsageError(f"{'-l' if self.selector else '-A'} goes with a type alone, not with names.")
        return pairs

    def require_names(self, example: str) -> None:
        if not any(name for _, name in self.wanted()):
            raise click.UsageError(f"Name an object, as in `{example}`.")

    def refuse_beside_files(self) -> None:
        if self.words:
            raise click.UsageError(f'"{self.words[0]}" cannot go with -f. For several files, repeat -f before each.')
        if self.all_namespaces or self.selector:
            raise click.UsageError(f"{'-l' if self.selector else '-A'} selects live objects, and cannot go with -f.")


def _type_and_name(word: str) -> tuple[str, str]:
    type, _, name = word.partition("/")
    if not type or not name or "/" in name or "," in type:
        raise click.UsageError(f'"{word}" is not TYPE/NAME. Write `deploy/web sts/db`, or `deploy web api`.')
    return type, name


objects = live.gathering(
    "selected",
    Selection,
    words=click.argument("words", nargs=-1, metavar="[TYPE[/NAME]...]"),
    namespace=options.namespace,
    all_namespaces=click.option("-A", "--all-namespaces", is_flag=True, help="Look in every namespace."),
    selector=click.option("-l", "--selector", default="", metavar="LABELS", help="A label selector, such as app=web."),
)
named_objects = live.gathering(
    "selected", Selection, words=click.argument("words", nargs=-1, metavar="TYPE/NAME"), namespace=options.namespace
)
