"""Runs the engine's steps to their end."""

from collections.abc import Callable
from typing import Any, TypeVar

from healthkit.sync.engine.actions import Action, CutShortError, Steps

T = TypeVar("T")


def drive(steps: Steps[T], answer_to: Callable[[Action[Any]], object]) -> T:
    """A CutShortError from `answer_to` is thrown into the steps. Any other exception abandons them."""
    try:
        action = next(steps)
        while True:
            try:
                answer = answer_to(action)
            except CutShortError as error:
                action = steps.throw(error)
            else:
                action = steps.send(answer)
    except StopIteration as end:
        result: T = end.value
        return result
