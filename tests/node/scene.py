"""What a scenario works with: a namespace of its own, the commands, and assertions on how they ended."""

import contextlib
import itertools
import json
import subprocess
import threading
import time

from tests.cluster.harness.kube import until
from tests.cluster.sync.conftest import Started
from tests.manifests import config_map

# Long enough for a slow machine. No scenario that goes right waits for it.
WAIT_SECONDS = 600

# Setting up a pod is the guest's heaviest work. If every scenario began at once, the kubelet would fall minutes behind.
_STARTING = threading.Semaphore(2)


class Scene:
    def __init__(self, name, control_plane, guest, healthkit, folder, *, recording):
        self.control_plane, self.kube, self.guest = control_plane, control_plane.kube, guest
        self.namespace, self._healthkit, self._folder, self._recording = name, healthkit, folder, recording
        self._numbers = itertools.count()
        self._syncs = 0
        self._has_begun = False
        self.began = time.time()

    def grace(self, seconds):
        """Shortens the grace period, except for a recording, which must last as long as the default."""
        return () if self._recording else ("--grace", f"{seconds}s")

    def start(self, command, *arguments):
        limit = ("--timeout", f"{WAIT_SECONDS}s") if command in ("sync", "wait") else ()
        arguments = [command, "-n", self.namespace, "-o", "json", *limit, *arguments]
        with self._first_in_turn():
            return Started(self._healthkit, arguments, self._folder / f"{next(self._numbers)}-{command}", {})

    def run(self, command, *arguments):
        return self.finish(self.start(command, *arguments))

    def finish(self, started):
        return started.wait(WAIT_SECONDS + 120)

    def start_sync(self, manifests, *flags):
        """Adds a later wave, so that `passed` and `failed` can tell whether the sync went on."""
        self._syncs += 1
        path = self._folder / f"manifests-{self._syncs}.json"
        path.write_text(json.dumps([*manifests, config_map("next-wave", {"sync": str(self._syncs)}, wave=1)]))
        return self.start("sync", "app", "-f", path, *flags)

    def sync(self, manifests, *flags):
        return self.finish(self.start_sync(manifests, *flags))

    def apply(self, manifests):
        with self._first_in_turn():
            self.kube.apply(manifests, self.namespace)

    def kubectl(self, *arguments):
        access = ("--kubeconfig", self.control_plane.kubeconfig, "--cache-dir", self._folder / "kubectl")
        command = [self.control_plane.bin("kubectl"), *access, "-n", self.namespace, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=WAIT_SECONDS)
        assert done.returncode == 0, done.stderr

    def until(self, predicate):
        """Looks once a second: many scenarios wait at once, and the guest needs the CPU."""
        return until(lambda: time.sleep(0.8) or predicate(), WAIT_SECONDS)

    def pods(self):
        return self.kube.list("v1", "Pod", self.namespace)

    def events(self, fields):
        return self.kube.list("v1", "Event", self.namespace, fields=fields)

    def passed(self, ending):
        assert (ending.code, ending["phase"]) == (0, "Succeeded"), ending.stderr
        assert self._reached_next_wave(), ending.stderr

    def failed(self, ending, cause, *words, reason=None, code=1):
        """`reason` is the command's own, which is that of the cause unless given."""
        assert (ending.code, ending["reason"]) == (code, reason or cause), ending.stderr
        assert_cause(ending, cause, *words)
        assert not self._reached_next_wave(), ending.stderr

    def _reached_next_wave(self):
        marker = self.kube.get("v1", "ConfigMap", self.namespace, "next-wave")
        return marker is not None and marker["data"]["sync"] == str(self._syncs)

    @contextlib.contextmanager
    def _first_in_turn(self):
        """The scenario's first step waits for its turn, and keeps it until the kubelet has taken up a pod."""
        if self._has_begun:
            yield
            return
        self._has_begun = True
        with _STARTING:
            self.began = time.time()
            yield
            with contextlib.suppress(AssertionError):  # If no pod comes, the scenario's own assertions say why.
                until(lambda: time.sleep(0.3) or self.events("source=kubelet"), 180)


def assert_cause(ending, reason, *words):
    """Some cause has that reason, and all these words in its message."""

    def walk(items):
        for item in items:
            for cause in item["causes"]:
                yield cause
                yield from walk([cause])

    causes = [(cause["reason"], cause["message"]) for cause in walk(ending["resources"])]
    assert any(found == reason and all(word in message for word in words) for found, message in causes), (
        f"no {reason} that says {words} among {causes}\n{ending.stderr}"
    )
