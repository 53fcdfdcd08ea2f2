"""Runs a command, and writes its exit code, wall time and peak memory to a file: stopwatch.py FILE COMMAND...

A child's peak memory starts at its parent's, so the parent must be a process as small as this one.
"""

import os
import sys
import time

report, *command = sys.argv[1:]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
seconds = time.perf_counter() - started
mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
os.write(os.open(report, os.O_WRONLY), f"{os.waitstatus_to_exitcode(status)} {seconds} {mebibytes}".encode())
