"""What the user calls this program: `healthkit`, or `kubectl healthkit` when kubectl runs it as a plugin."""

import re
import sys
from pathlib import Path

_PLUGIN_FILE = "kubectl-healthkit"


def name() -> str:
    return "kubectl healthkit" if Path(sys.argv[0]).name.startswith(_PLUGIN_FILE) else "healthkit"


def as_invoked(text: str) -> str:
    """Spells the commands that a help text, a hint or an error suggests in the way that the user started this one."""
    if name() == "healthkit":
        return text
    from healthkit.cli import COMMANDS

    return re.sub(rf"(?m)(^ +|`|\| |&& |run: )healthkit(?= ({'|'.join(COMMANDS)})\b)", rf"\1{name()}", text)
