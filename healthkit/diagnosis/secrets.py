"""Follows a missing Secret to the Certificate, ExternalSecret or SealedSecret that should have made it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from healthkit.diagnosis.investigation import Investigation
from healthkit.diagnosis.ownership import name_of, namespace_of
from healthkit.diagnosis.references import not_found
from healthkit.diagnosis.wording import does_not_exist, kubectl
from healthkit.model.cause import POD_STOPPED, STUCK_REASONS, Cause, walk_causes
from healthkit.model.identity import ObjectRef
from healthkit.model.resource import Resource, text_at
from healthkit.model.verdict import Status

# Each kind, and the field that names its Secret. Without that field, the Secret has the maker's own name.
_MAKERS = (
    ("cert-manager.io/v1", "Certificate", ("spec", "secretName")),
    ("external-secrets.io/v1", "ExternalSecret", ("spec", "target", "name")),
    ("bitnami.com/v1alpha1", "SealedSecret", ("metadata", "name")),
)
# A DNS challenge takes minutes.
_MAKING_SECONDS = 600


def makers_of(secret: ObjectRef, investigation: Investigation) -> list[Resource]:
    return [
        maker
        for api_version, kind, field in _MAKERS
        for maker in investigation.list(api_version, kind, secret.namespace, quiet=True) or ()
        if (text_at(maker, *field) or name_of(maker)) == secret.name
    ]


def with_maker(cause: Cause, secret: ObjectRef, investigation: Investigation) -> Cause:
    """A cause about a missing Secret, with what should make that Secret beneath it."""
    if not (makers := makers_of(secret, investigation)):
        return cause
    maker, behind = ObjectRef.of(makers[0]), tuple(filter(None, map(investigation.follow, makers)))
    hint = f"{maker} is to write it."
    if (policy := text_at(makers[0], "spec", "target", "creationPolicy")) in ("Merge", "None"):
        hint = f"{maker} does not create it, since its creationPolicy is {policy}. Create it, or change that."
    elif not behind:
        hint = f"{maker} is to write it, and reports no fault: {kubectl('describe', maker)}."
    return replace(cause, hint=hint, causes=_without_haste(behind))


def _without_haste(causes: Iterable[Cause]) -> tuple[Cause, ...]:
    """The Secret may still come, so nothing beneath it may start the gate's grace period."""
    return tuple(
        replace(
            cause,
            certain=cause.certain and cause.reason not in {*STUCK_REASONS, POD_STOPPED},
            causes=_without_haste(cause.causes),
        )
        for cause in causes
    )


def missing_tls_secret(secret: ObjectRef, field: str, investigation: Investigation) -> Cause:
    # Not SecretNotFound, which a gate gives up on: issuing often has to wait for the address.
    message, hint = f"TLS {does_not_exist('Secret', secret.name)}", f"Create it, or correct {field}."
    return with_maker(Cause(secret, "TLSSecretNotFound", message, hint=hint), secret, investigation)


def tls_findings(secrets: Iterable[ObjectRef], field: str, investigation: Investigation) -> Iterator[Cause]:
    """The Secrets that are missing and not on their way."""
    for secret in dict.fromkeys(secrets):
        if investigation.find(secret).missing:
            cause = missing_tls_secret(secret, field, investigation)
            if not any(_is_at_work(maker, cause, investigation) for maker in makers_of(secret, investigation)):
                yield cause


def _is_at_work(maker: Resource, cause: Cause, investigation: Investigation) -> bool:
    if investigation.is_new(maker):
        return True
    has_failed = investigation.judge(maker).status is Status.DEGRADED or any(
        each.certain and each.reason.endswith(("NotFound", "Failed", "Denied")) for each in walk_causes(cause.causes)
    )
    return not has_failed and investigation.is_new(maker, _MAKING_SECONDS)


def store_causes(external_secret: Resource, investigation: Investigation) -> Iterator[Cause]:
    """What is wrong with the store that an ExternalSecret reads from."""
    kind = text_at(external_secret, "spec", "secretStoreRef", "kind") or "SecretStore"
    name = text_at(external_secret, "spec", "secretStoreRef", "name")
    namespace = namespace_of(external_secret) if kind == "SecretStore" else ""
    ref = ObjectRef(external_secret["apiVersion"], kind, namespace, name)
    found = investigation.find(ref)
    if found.missing:
        yield not_found(ref, "SecretStoreNotFound", "secretStoreRef", investigation)
    elif found.resource and (cause := investigation.follow(found.resource)):
        yield cause
