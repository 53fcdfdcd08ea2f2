"""Runs a kubeconfig's credential plugin. The kubernetes package would wait for it for ever, and hide its failure."""

import json
import os
import shutil
import subprocess
import sys
import time
from datetime import datetime
from typing import Any

from healthkit.cluster.auth.credentials import Credential
from healthkit.cluster.errors import ClusterError
from healthkit.cluster.limit import Limit
from healthkit.model.resource import maps_at, text_at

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
