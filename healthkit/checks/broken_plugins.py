"""Stops a command that could give a wrong pass because a plugin failed to load."""

from healthkit.checks.evaluator import Evaluator, registry_of
from healthkit.model.commands import shell_word
from healthkit.model.errors import HealthkitError


def refuse_broken_plugins(evaluator: Evaluator) -> None:
    """Without its plugin a kind would fall to the generic check, and could pass on a guess."""
    for name, cause in registry_of(evaluator).broken_plugins.items():
        raise HealthkitError(
            f"plugin {name} failed to load ({cause}); fix it, or leave it out with --disable-plugin {shell_word(name)}"
        )
