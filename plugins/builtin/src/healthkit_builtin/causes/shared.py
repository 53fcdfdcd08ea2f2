"""Carries the causes in pods on to what many pods share: a node, or a Service that they use."""

from collections.abc import Callable, Iterable, Iterator

from healthkit import Cause, DiagnosisContext, ObjectRef, Verdict
from healthkit.toolkit import Resource

from . import jobs, pods
from .dependencies import traced_to_dependencies
from .nodes import traced_to_node

Explain = Callable[[Resource, Verdict, DiagnosisContext], Iterable[Cause]]


def _with_shared_causes(explain: Explain) -> Explain:
    def explain_further(resource: Resource, verdict: Verdict, context: DiagnosisContext) -> Iterator[Cause]:
        for cause in explain(resource, verdict, context):
            pod = None
            if cause.object.kind == "Pod" and not cause.causes:
                is_itself = cause.object == ObjectRef.of(resource)
                pod = resource if is_itself else context.find(cause.object, quiet=True).resource
            yield traced_to_dependencies(traced_to_node(cause, pod, context), pod, context) if pod else cause

    return explain_further


explain_job = _with_shared_causes(jobs.explain_job)
explain_pod = _with_shared_causes(pods.explain_pod)
