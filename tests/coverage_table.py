"""Writes the table of bundled checks into docs/coverage.md."""

from collections import defaultdict
from pathlib import Path

from healthkit.checks.entry import Level
from healthkit.checks.registry import Registry

PAGE = Path(__file__).parents[1] / "docs" / "coverage.md"
MARKER = "<!-- scripts/coverage-table writes all that follows. -->\n"
FORMS = ("python", "lua", "rules")


def table():
    groups = defaultdict(lambda: defaultdict(list))
    for entry in Registry().entries():
        if entry.level is Level.BUNDLED:
            group, _, kind = entry.kind.rpartition("/")
            groups[group][entry.form].append(f"`{kind}`")
    lines = ["| API group | Built in | Lua | Rules |", "|---|---|---|---|"]
    for group in sorted(groups, key=lambda group: group.lstrip("*.")):
        cells = [", ".join(sorted(groups[group][form])) for form in FORMS]
        lines.append("| " + " | ".join([f"`{group}`" if group else "core", *cells]) + " |")
    return "\n".join(lines) + "\n"


def current_page():
    return f"{PAGE.read_text(encoding='utf-8').partition(MARKER)[0]}{MARKER}\n{table()}"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
