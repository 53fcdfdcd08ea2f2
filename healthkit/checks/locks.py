"""The locks that an evaluation takes, and what `os.fork()` waits for.

Without the wait, a child could inherit a lock that none of its threads will release, a Lua state in the middle of a
script, or a module that is half imported.
"""

import os
import threading
import time

# Held while a check is found, read or imported.
loading = threading.RLock()
lua = threading.RLock()
cel = threading.RLock()
# The threads that are inside one of our own Python checks, which may import a module. They join under `loading`, but
# don't keep it: the generic check may be waiting for the cluster.
in_python_check: set[int] = set()

_LONGEST_WAIT_SECONDS = 5.0


def _before_fork() -> None:
    loading.acquire()
    lua.acquire()
    cel.acquire()
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while in_python_check - {threading.get_ident()} and time.monotonic() < deadline:
        time.sleep(0.001)


def _after_fork() -> None:
    cel.release()
    lua.release()
    loading.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
    os.register_at_fork(after_in_child=in_python_check.clear)
