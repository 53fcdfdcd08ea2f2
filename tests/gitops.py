"""Argo CD and Flux objects at a given revision."""

from tests.manifests import manifest

OLD, NEW, NEXT = "0a1b2c3d4e" * 4, "4f2a9c1e7b" * 4, "c9d8e7f6a5" * 4
_SYNC_ENDED = "2026-01-05T10:00:00Z"


def application(revision, sync="Synced", health="Healthy", **status):
    """A list of revisions is for an Application with several sources."""
    compared = {"status": sync, "revisions" if isinstance(revision, list) else "revision": revision}
    status = {"sync": compared, "health": {"status": health}, "reconciledAt": _SYNC_ENDED, **status}
    return manifest("argoproj.io/v1alpha1", "Application", "shop", spec={}, status=status)


def operation(revision, phase="Succeeded"):
    ending = {} if phase == "Running" else {"finishedAt": _SYNC_ENDED}
    return {"phase": phase, "message": f"it is {phase}", "syncResult": {"revision": revision}, **ending}


def flux(controller, kind, ready=True, **status):
    condition = {"type": "Ready", "status": str(ready), "reason": "Succeeded" if ready else "BuildFailed"}
    status = {"conditions": [condition], **status}
    return manifest(f"{controller}.toolkit.fluxcd.io/v1", kind, "shop", spec={}, status=status)


def kustomization(attempted, applied, ready=True):
    revisions = {"lastAttemptedRevision": f"main@sha1:{attempted}", "lastAppliedRevision": f"main@sha1:{applied}"}
    return flux("kustomize", "Kustomization", ready, **revisions)
