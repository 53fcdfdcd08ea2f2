"""Figures, the goals for them, and the table."""

from dataclasses import dataclass

_DIGITS = {"s": 2, "ms": 0, "µs": 1, "MiB": 0, "requests": 0, "requests/s": 2, "%": 1}


@dataclass(frozen=True)
class Row:
    """`goal` is the most that is allowed: a ratio to the peer's figure if there is a peer, otherwise in `unit`."""

    work: str
    ours: float
    unit: str
    peer: str = ""
    theirs: float = 0.0
    goal: float | None = None

    @property
    def missed(self):
        return self.goal is not None and (self.ours / self.theirs if self.peer else self.ours) > self.goal

    def cells(self):
        ours, theirs = (f"{value:,.{_DIGITS[self.unit]}f} {self.unit}" for value in (self.ours, self.theirs))
        beside = (f"{self.peer}: {theirs}", f"{self.ours / self.theirs:.2f}×") if self.peer else ("", "")
        if self.goal is None:
            return self.work, ours, *beside, "", ""
        goal = f"≤ {self.goal:g}" + ("×" if self.peer else f" {self.unit}")
        return self.work, ours, *beside, goal, "MISSED" if self.missed else "met"


def table(rows):
    """In Markdown, which reads well in a terminal too."""
    header, body = ("Work", "healthkit", "Beside", "Ratio", "Goal", "Result"), [row.cells() for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    lines = [header, ["-" * width for width in widths], *body]
    return "\n".join(f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in lines)
