"""What an image's tag tells a container to do."""

import re
from dataclasses import dataclass

_COMPONENT = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_REFERENCE = re.compile(
    rf"(?:[A-Za-z0-9.-]+(?::\d+)?/)?{_COMPONENT}(?:/{_COMPONENT})*(?::(?P<tag>\w[\w.-]{{0,127}}))?(?:@\w+:[0-9a-f]{{32,}})?"
)


@dataclass(frozen=True)
class Behaviour:
    name: str
    number: float = 0

    @classmethod
    def of(cls, image):
        if not (reference := _REFERENCE.fullmatch(image)):
            return cls("invalid")
        tag = reference["tag"] or ""
        if numbered := re.fullmatch(r"(exit|sleep)-(\d+(?:\.\d+)?)", tag):
            return cls(numbered[1], float(numbered[2]))
        return cls(tag if tag in ("hold", "missing", "crash", "oom", "unready") else "default")

    @property
    def exit_code(self):
        """The code with which it exits by itself at once, or None."""
        return {"exit": int(self.number), "crash": 1, "oom": 137}.get(self.name)

    def log(self, exit_code):
        lines = {
            "crash": ["fatal: cannot connect to the database: connection refused"],
            "oom": ["loading the catalogue into memory"],
            "unready": ["listening on :8080", "GET /healthz 503"],
            "hold": ["waiting to be released"],
        }.get(self.name, [])
        if exit_code is not None and self.name not in ("crash", "oom"):
            lines.append(f"error: giving up with exit code {exit_code}" if exit_code else "done")
        return "".join(f"{line}\n" for line in ["starting", *lines])
