"""What a Lua check costs in process, with every guard on."""

import time
from statistics import median

from healthkit import Evaluator

from . import objects
from .results import Row

BATCH = 2000
BATCHES = 25


def certificate(folder):
    evaluator = Evaluator()

    def microseconds(first):
        # No object is judged twice, so a cache of results could not help.
        batch = [objects.certificate(number) for number in range(first, first + BATCH)]
        started = time.perf_counter()
        verdicts = list(map(evaluator.evaluate, batch))
        seconds = time.perf_counter() - started
        assert all(each.status == "Healthy" and each.source.endswith("Certificate/health.lua") for each in verdicts)
        return seconds / BATCH * 1e6

    cost = median(microseconds(number * BATCH) for number in range(BATCHES))
    return [Row("Evaluate a Certificate in process", cost, "µs", goal=60)]
