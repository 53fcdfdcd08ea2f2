"""`healthkit gate`."""

import sys

import click

from healthkit.cli import exit_codes, options
from healthkit.cli.render import streams
from healthkit.live.gate_answer import answer_request
from healthkit.manifests.text import STDIN, PipeLimit, read_stdin
from healthkit.model.ruling import Outcome

_EXIT_CODES = {Outcome.PASS: exit_codes.OK, Outcome.WAIT: exit_codes.NOT_YET, Outcome.FAIL: exit_codes.FAILED}


@click.command
@options.checks
def gate(access: options.ClientFlags) -> int:
    """Decide whether a wave passes, waits or fails, for an engine of your own. It touches no cluster.

    It reads one request on stdin, and prints the answer as JSON. The request has the wave's `objects` as you last read
    them, `related` objects such as their ReplicaSets and Pods, and the `state` of the last answer, which carries the
    timers. `healthkit schema gate-request` has the rest.

    \b
    Examples:
      kubectl get deploy -o json | jq '{objects: .}' | healthkit gate
      cat request.json | healthkit gate -c checks/ > answer.json

    \b
    Exit codes:
      0  pass
      1  fail, also at the deadline
      2  bad usage, or a bad request or state
      3  wait, and ask again
    """
    if sys.stdin is not None and sys.stdin.isatty():
        raise click.UsageError("Give the request on stdin, as in `healthkit gate < request.json`.")
    evaluator = access.evaluator()
    answer = answer_request(read_stdin(PipeLimit()), STDIN, evaluator)
    streams.print_json(answer)
    if answer["outcome"] is Outcome.PASS:
        for warning in filter(None, (ruling["warning"] for ruling in answer["rulings"])):
            streams.warn(warning)
    return _EXIT_CODES[answer["outcome"]]
