"""How much input is too much. Each limit is far above what a real cluster produces."""

import gc

MAX_FILE_BYTES = 2 * 2**30
MAX_DEPTH = 200
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


def alias_allowance(file_length: int) -> int:
    """How many characters the aliases of one file may stand for."""
    return 16 * 2**20 + 4 * file_length


def is_too_deep(value: object) -> bool:
    # get_referents lists a whole level's children in C, many times faster than a walk in Python.
    level = [value]
    for _ in range(MAX_DEPTH):
        if not (level := gc.get_referents(*level)):
            return False
    return any(isinstance(child, dict | list) for child in level)
