"""Keeps a credential fresh, and runs the kubeconfig's credential plugin to get one."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from healthkit.cluster.errors import ClusterError
from healthkit.cluster.limit import Limit
from healthkit.model.resource import maps_at, text_at


@dataclass(frozen=True, slots=True, repr=False, eq=False)
class Credential:
    authorization: str = ""
    certificate: str = ""  # PEM, followed by its key
    renew_at: float = float("inf")  # by time.time(), which goes on while a laptop sleeps


class Credentials:
    """Fetches a credential when there is none or it is due, once for all the threads that need it."""

    def __init__(self, fetch: Callable[[Limit], Credential]) -> None:
        self._fetch = fetch
        self._lock = threading.Lock()
        self._current: Credential | None = None
        self._failure: tuple[float, str] = (float("-inf"), "")

    def current(self, limit: Limit) -> Credential:
        credential = self._current
        if credential is not None and time.time() < credential.renew_at:
            return credential
        return self.replace(credential, limit)

    def replace(self, old: Credential | None, limit: Limit) -> Credential:
        asked_at = time.monotonic()
        limit.acquire(self._lock, "credentials")
        try:
            if self._current is not None and self._current is not old:
                return self._current
            failed_at, cause = self._failure
            if failed_at > asked_at:
                raise ClusterError(cause)
            try:
                fresh = self._fetch(limit)
                if not (fresh.authorization.isascii() and fresh.authorization.isprintable()):
                    raise ClusterError("the token holds a line break or another character that no token may hold")
            except ClusterError as error:
                if not error.transient:
                    self._failure = (time.monotonic(), str(error))
                raise
            self._current = fresh
            return fresh
        finally:
            self._lock.release()


UNATTENDED_SECONDS = 20.0
# At a terminal the plugin may be waiting for someone to log in.
INTERACTIVE_SECONDS = 180.0
_EARLY_RENEWAL_SECONDS = 10.0


class ExecPlugin:
    def __init__(self, settings: dict[str, Any], cluster_info: dict[str, Any]) -> None:
        self._settings = settings
        self._cluster_info = cluster_info
        self._command = text_at(settings, "command")
        self._label = f'the credential plugin "{self._command}"'

    def __call__(self, limit: Limit) -> Credential:
        output = self._run(limit)
        try:
            status = json.loads(output)["status"]
            expiry = text_at(status, "expirationTimestamp")
            expires_at = datetime.fromisoformat(expiry).timestamp() if expiry else float("inf")
        except (ValueError, LookupError, TypeError):
            # The output may hold a token, so it is not quoted.
            raise ClusterError(f"{self._label} printed no valid ExecCredential") from None
        token = text_at(status, "token").strip()
        certificate, key = text_at(status, "clientCertificateData"), text_at(status, "clientKeyData")
        if bool(certificate) != bool(key) or not (token or key):
            raise ClusterError(f"{self._label} gave neither a token nor a certificate with its key")
        return Credential(
            f"Bearer {token}" if token else "",
            f"{certificate}\n{key}" if key else "",
            # A credential that is about to expire already must not cost a run per request.
            max(expires_at - _EARLY_RENEWAL_SECONDS, time.time() + 1),
        )

    def _run(self, limit: Limit) -> bytes:
        interactive = self._is_interactive()
        allowed = INTERACTIVE_SECONDS if interactive else UNATTENDED_SECONDS
        give_up_at = time.monotonic() + allowed
        process = self._start(interactive)
        try:
            while True:
                try:
                    output, complaint = process.communicate(timeout=limit.next_wait(self._label))
                    break
                except subprocess.TimeoutExpired as waiting:
                    if time.monotonic() >= give_up_at:
                        cause = f"{self._label} did not finish in {allowed:g}s{_quoted(waiting.stderr)}"
                        raise ClusterError(cause) from None
        finally:
            process.kill()
            process.wait()
            for pipe in (process.stdout, process.stderr):
                if pipe:
                    pipe.close()
        if process.returncode:
            raise ClusterError(f"{self._label} failed with exit code {process.returncode}{_quoted(complaint)}")
        return output

    def _is_interactive(self) -> bool:
        mode = text_at(self._settings, "interactiveMode")
        at_terminal = all(stream and not stream.closed and stream.isatty() for stream in (sys.stdin, sys.stderr))
        if mode == "Always" and not at_terminal:
            raise ClusterError(f"{self._label} needs a terminal (interactiveMode: Always)")
        return at_terminal and mode != "Never"

    def _start(self, interactive: bool) -> "subprocess.Popen[bytes]":
        spec: dict[str, Any] = {"interactive": interactive}
        if self._settings.get("provideClusterInfo"):
            spec["cluster"] = self._cluster_info
        request = {"apiVersion": text_at(self._settings, "apiVersion"), "kind": "ExecCredential", "spec": spec}
        added = {text_at(item, "name"): str(item.get("value", "")) for item in maps_at(self._settings, "env")}
        try:
            return subprocess.Popen(
                [shutil.which(self._command) or self._command, *map(str, self._settings.get("args") or ())],
                env={**os.environ, **added, "KUBERNETES_EXEC_INFO": json.dumps(request)},
                # Our standard input may be the manifests.
                stdin=None if interactive else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=None if interactive else subprocess.PIPE,
            )
        except (OSError, ValueError, TypeError) as error:
            hint = " ".join(text_at(self._settings, "installHint").split())
            cause = getattr(error, "strerror", None) or error
            raise ClusterError(f"cannot run {self._label}: {cause}. {hint}".removesuffix(". ")) from None


def _quoted(complaint: bytes | None) -> str:
    text = " ".join((complaint or b"").decode(errors="replace").split())[-1000:]
    return f": {text}" if text else ""
