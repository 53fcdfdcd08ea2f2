"""Lists of names, as every message shortens them."""

from collections.abc import Sequence


def first_names(names: Sequence[str], most: int, separator: str = ", ") -> str:
    """`a, b and 57 more`. A semicolon, as between phrases, also stands before the `and`."""
    more = f"{separator.lstrip(',')}and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(names[:most]) + more
