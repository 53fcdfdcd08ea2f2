"""A reference to an object that does not exist, with the name that was probably meant."""

from healthkit.diagnosis.investigation import Investigation
from healthkit.diagnosis.ownership import name_of, namespace_of
from healthkit.diagnosis.wording import does_not_exist, suggestion
from healthkit.model.cause import Cause
from healthkit.model.identity import ObjectRef


def not_found(ref: ObjectRef, reason: str, field: str, investigation: Investigation, *, role: str = "") -> Cause:
    """`field` is where the reference is written. `role`, such as "backend", starts the message."""
    others = investigation.list(ref.api_version, ref.kind, ref.namespace, quiet=True) or []
    hint = f"Create it, or correct {field}.{suggestion(ref.name, map(name_of, others))}"
    return Cause(ref, reason, f"{role} {does_not_exist(ref.kind, ref.name)}".lstrip(), hint=hint)


def namespace_of_namesake(ref: ObjectRef, investigation: Investigation) -> str:
    everywhere = investigation.list(ref.api_version, ref.kind, fields=f"metadata.name={ref.name}", quiet=True)
    return min(map(namespace_of, everywhere or ()), default="")
