"""The types of the JSON that the commands and the server give, and of the gate's request.

mypy holds the code to them, and `healthkit schema` is made from them. Their docstrings are published there. They take
time to build, so a module that only annotates with them imports them under TYPE_CHECKING.
"""

from typing import Annotated, Any, Literal, NotRequired, Required, TypedDict

from msgspec import Meta

from healthkit.model.results import Phase
from healthkit.model.ruling import Outcome
from healthkit.model.verdict import Severity, Status

Time = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
Seconds = Annotated[float, Meta(ge=0)]


class Versioned(TypedDict):
    version: Literal[1]


class Object(TypedDict):
    """Names one object. The namespace is empty for a cluster-scoped one."""

    apiVersion: str
    kind: str
    namespace: str
    name: str


class Cause(TypedDict):
    """The object at fault, the evidence (message) and the next step (hint).

    `context` names the kubeconfig context of an object that is in another cluster.
    """

    object: Object
    context: NotRequired[str]
    reason: str
    message: str
    hint: str
    link: str
    terminal: bool
    certain: bool
    fault: bool
    severity: Severity | None
    since: Time | None
    causes: "list[Cause]"


class ReportExtras(TypedDict, total=False):
    result: str
    assumed: bool


class Report(Object, ReportExtras):
    """The verdict on one object, and its causes."""

    status: Status
    reason: str
    message: str
    hint: str
    link: str
    severity: Severity | None
    terminal: bool
    blocking: bool
    source: str
    causes: list[Cause]


class Check(Versioned):
    """The verdict on each object, and the worst of them."""

    status: Status
    resources: list[Report]


class ExplainedReport(Report):
    findings: list[Cause]


class Explain(Versioned):
    """The verdict on each object, with its causes and findings."""

    status: Status
    resources: list[ExplainedReport]


class Span(TypedDict):
    step: str
    start: float
    seconds: float
    succeeded: bool
    slowest: str


class Diff(TypedDict):
    object: Object
    diff: str


class ResultExtras(TypedDict, total=False):
    deferred: list[Object]
    timeline: list[Span]
    rollback: "Result"
    dryRun: bool
    diffs: list[Diff]


class Result(Versioned, ResultExtras):
    """How the command ended."""

    status: Status
    phase: Phase
    reason: str
    message: str
    warnings: list[str]
    resources: list[Report]


class Progress(Versioned):
    """One line of `--progress json`.

    A `progress` event has `step`, `done`, `total`, and the `resources` that have changed. The others have a `message`.
    """

    event: Literal["progress", "note", "warning", "error"]
    time: Time
    step: NotRequired[str]
    done: NotRequired[int]
    total: NotRequired[int]
    resources: NotRequired[list[Report]]
    message: NotRequired[str]


Change = TypedDict(
    "Change",
    {"object": Object, "field": str, "from": str | None, "to": str | None, "by": str, "time": Time, "hint": str},
)


class Silence(TypedDict):
    """It does not end if `until` is null."""

    until: Time | None
    why: str


class Problem(TypedDict):
    """One root cause, with the top-level objects that it affects."""

    id: str
    cluster: str
    severity: Severity
    object: Object
    reason: str
    message: str
    hint: str
    link: str
    since: Time
    affected: list[Object]
    guessed: list[Object]
    causes: list[Cause]
    changes: list[Change]
    owners: list[str]
    silence: Silence | None


class Skipped(TypedDict):
    cluster: str
    type: str
    reason: str


class Comparison(TypedDict):
    """Ids of this scan's problems that are new or worse, and of the baseline's that are gone or were not looked at."""

    new: list[str]
    worse: list[str]
    resolved: list[str]
    notRead: list[str]


class Scan(Versioned):
    """The problems, and the types that could not be read."""

    scanned: int
    tooNew: int
    skipped: list[Skipped]
    problems: list[Problem]
    silenced: list[Problem]
    baseline: NotRequired[Comparison]


class ProblemEvent(TypedDict):
    """One line of `scan --watch`."""

    event: str
    problem: Problem


class LastSync(TypedDict):
    command: str
    phase: Phase
    reason: str
    message: str
    step: str
    started: str
    finished: str
    timeline: list[Span]


class Run(Object):
    phase: str
    state: str
    reason: str
    message: str


class AppStatus(Versioned, LastSync):
    """Where an app's sync stands."""

    app: str
    namespace: str
    attempt: int
    holder: str
    runs: list[Run]
    resources: list[Object]


class App(TypedDict):
    app: str
    namespace: str
    status: Status
    message: str
    unhealthy: list[Report]
    lastSync: LastSync | None


class Apps(Versioned):
    """The apps, with their last sync and live health."""

    apps: list[App]


class Revision(TypedDict):
    number: int
    revision: str
    phase: Phase
    started: str
    finished: str
    rollbackOf: int | None


class History(Versioned):
    """An app's revisions."""

    revisions: list[Revision]


class TaskExtras(TypedDict, total=False):
    generateName: str
    after: list[Object]


class Task(Object, TaskExtras):
    hook: bool
    deletePolicies: list[str]


class Wave(TypedDict):
    phase: str
    wave: int
    resources: list[Task]


class Plan(Versioned):
    """A sync's waves, in order."""

    skipped: list[Object]
    warnings: list[str]
    waves: list[Wave]


class CheckEntry(TypedDict):
    kind: str
    level: str
    form: str
    source: str


class ListedCheck(CheckEntry):
    shadows: list[CheckEntry]


class Checks(Versioned):
    """The checks, and what each one shadows."""

    checks: list[ListedCheck]


Objects = Annotated[
    list[dict[str, Any]] | dict[str, Any], Meta(description="Kubernetes objects or Lists, or one of either.")
]


class GatePolicy(TypedDict, total=False):
    """As the flags of `wait`, in seconds."""

    timeout: Seconds | None
    grace: Seconds | None
    settle: Seconds | None
    stable: Seconds | None


class GateRequest(TypedDict, total=False):
    """A wave's objects as last read, those around them, what the writes returned, and the state of the last answer."""

    objects: Required[Objects]
    related: Objects | None
    applied: Objects | None
    now: Time | None
    policy: GatePolicy | None
    state: str | None


class Ruling(TypedDict):
    """What the gate decides for one object. If its pass is assumed, the warning says what was not looked at."""

    object: Object
    outcome: Outcome
    reason: str
    message: str
    assumed: bool
    warning: str
    status: Status
    hint: str
    link: str
    causes: list[Cause]


class Decision(Versioned):
    """What to do with a wave. On `wait`, ask again with `state` after a change, or after `recheckAfter` seconds."""

    outcome: Outcome
    reason: str
    message: str
    timedOut: bool
    recheckAfter: Seconds | None
    rulings: list[Ruling]
    state: str


class ServedCluster(TypedDict):
    name: str
    stale: bool
    message: str


class ServerHead(Versioned):
    stale: bool
    clusters: list[ServedCluster]
    skipped: list[Skipped]
    checksError: str


Paging = TypedDict("Paging", {"total": int, "continue": str})


class ServedProblem(Problem):
    stale: bool


class ProblemPage(ServerHead, Paging):
    """One page of the problems, and all the silenced ones that match."""

    scanned: int
    problems: list[ServedProblem]
    silenced: list[ServedProblem]


class ServedReport(Report):
    cluster: str
    owner: str
    stale: bool


class ResourcePage(ServerHead, Paging):
    """One page of the verdicts."""

    status: Status
    resources: list[ServedReport]


class Edit(TypedDict):
    """The changes of one write, in words. `when` relates it to the start of its problem, if that is known."""

    what: str
    when: str
    time: Time
    undo: str


class ProblemCard(ServedProblem):
    """A problem with the words that `scan` prints. It is told from the first `askedFor` of its affected objects."""

    subject: Object
    headline: str
    certain: bool
    sinceExact: bool
    askedFor: int
    edits: list[Edit]


class Part(ServedReport):
    """One of an object's parts. At a `depth` above 0, it is a part of the nearest one before it that is less deep."""

    depth: int


class ObjectView(ServerHead):
    """One object with its parts, its latest changes, and the problems of all these. `partOf` ends at the top level."""

    resource: ServedReport
    partOf: list[Object]
    parts: list[Part]
    totalParts: int
    unreadParts: str
    changes: list[Change]
    edits: list[Edit]
    problems: list[ProblemCard]


class AppCard(App):
    """`runner` is who runs an unfinished sync. It is `abandoned` if that one has gone, or is probably dead."""

    cluster: str
    stale: bool
    syncMessage: str
    failedRuns: list[Run]
    runner: str
    abandoned: bool


class Tally(TypedDict):
    all: int
    matching: int


class Overview(ServerHead):
    """What the page shows. It is the page's own, and may change in any release."""

    scope: str
    namespaces: list[str]
    owners: list[str]
    counts: dict[str, int]
    assumed: int
    tooNew: int
    critical: int
    failedSyncs: int
    problems: list[ProblemCard]
    problemTally: Tally
    silenced: list[ProblemCard]
    silencedTally: Tally
    apps: list[AppCard]
    appTally: Tally
    appsError: str


class Evaluation(Versioned, Report):
    """The verdict on the object in the body."""


class Error(Versioned):
    """Why the request was refused."""

    error: str
