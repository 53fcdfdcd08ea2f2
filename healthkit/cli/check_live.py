"""`healthkit check` against a cluster. Apart from the command, so that `check -f` loads none of this."""

from healthkit.cli import exit_codes, live, options
from healthkit.cli.lookup import nothing_found, placed, scopes_of
from healthkit.cli.render import streams
from healthkit.cli.render.results import print_results
from healthkit.cli.selection import Selection
from healthkit.cli.survey import Survey
from healthkit.manifests.reader import collector_paused

_CAUSES_SECONDS = 5.0


def check_live(
    access: live.Access, selected: Selection, files: tuple[str, ...], output: str, *, address_optional: bool
) -> int:
    selected.wanted()  # Bad usage is told before any trouble with the cluster.
    manifests = list(options.manifests_from(files)) if files else []
    with access.connect() as cluster:
        survey = Survey(cluster, access.evaluator(cluster), address_optional=address_optional)
        if manifests:
            survey.read_counterparts(placed(cluster, manifests, selected.namespace))
        else:
            scopes = scopes_of(cluster, selected)
            with collector_paused():
                survey.read(scopes, selected.selector)
            if not survey.reports:
                raise nothing_found(scopes, selected)
        unexplained = survey.finish(_CAUSES_SECONDS)
    overall = survey.overall()
    print_results(overall, survey.reports, output, left_out=len(survey.left_out))
    if unexplained:
        streams.note(
            f"causes were not sought for {unexplained:,} of the objects that are not Healthy; "
            "narrow the check, or use `healthkit explain TYPE/NAME`"
        )
    return exit_codes.for_status(overall)
