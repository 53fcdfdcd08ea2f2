"""What a dry run found: a diff for each change, then each object's fate."""

from collections.abc import Iterator

from healthkit.cli.render.json import identity
from healthkit.cli.render.outcome import print_outcome
from healthkit.cli.render.streams import print_lines, result_style
from healthkit.cli.render.style import BOLD, CYAN, GREEN, RED, Style
from healthkit.cli.render.text import plain
from healthkit.sync.preview import Preview

_COLOURS = {"+": GREEN, "-": RED, "@": CYAN}


def print_preview(title: str, preview: Preview, output: str) -> int:
    if output != "json":
        print_lines(_lines(preview, result_style()))
    diffs = [{"object": identity(ref), "diff": diff} for ref, diff in preview.diffs.items()]
    return print_outcome(title, preview.result, output, {"dryRun": True, "diffs": diffs})


def _lines(preview: Preview, style: Style) -> Iterator[str]:
    for report in preview.result.resources:
        where = f" in {report.object.namespace}" if report.object.namespace else ""
        detail = f"  {plain(report.verdict.message)}" if report.verdict.message else ""
        yield f"{report.result:<12} {style.paint(plain(f'{report.object}{where}'), BOLD)}{detail}"
        for line in preview.diffs.get(report.object, "").split("\n")[2:]:
            yield "    " + (style.paint(plain(line), _COLOURS[line[0]]) if line[:1] in _COLOURS else plain(line))
    yield ""
