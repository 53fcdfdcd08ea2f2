"""Starts the parts of a control plane, restarts any that ends, and kills them all at the end."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from . import commands, credentials
from .control_plane import REPOSITORY, ControlPlane, log_tail
from .egress import Egress

START_SECONDS = 120


class Supervisor:
    def __init__(self, folder, stopping):
        self.folder = folder
        self.stopping = stopping
        self.processes = {}

    def serve(self, *, controllers, node, heartbeats, on_ready):
        """Runs until `stopping` is set. The file `kubeconfig` exists for as long as the cluster is usable."""
        self._remove_state()
        # A socket's path is limited to about 100 bytes, which pytest's folders can exceed.
        with tempfile.TemporaryDirectory() as sockets:
            try:
                egress = Egress(Path(sockets) / "egress", self.folder / "egress.log")
                self._start_all(egress, controllers, node, heartbeats)
                os.link(self.folder / "admin.kubeconfig", self.folder / "kubeconfig")
                on_ready()
                while not self.stopping.wait(0.2):
                    for name, process in list(self.processes.items()):
                        if process.poll() is not None and not (self.folder / f"{name}.down").exists():
                            self._start(name, process.args)
            finally:
                for process in self.processes.values():
                    process.kill()
                for process in self.processes.values():
                    process.wait()
                self._remove_state()

    def _start_all(self, egress, controllers, node, heartbeats):
        folder = self.folder
        (folder / "audit.jsonl").write_text("")
        port, etcd_port, peer_port = commands.free_ports(3)
        credentials.generate(folder, f"https://127.0.0.1:{port}")
        self._start("etcd", commands.etcd(folder, etcd_port, peer_port))
        self._start("apiserver", commands.api_server(folder, port, etcd_port, egress))
        plane = ControlPlane(folder)
        kube = plane.client()
        self._await("apiserver", lambda: plane.is_ready() and kube.get("v1", "Namespace", "", "default"))
        if node:
            self._start("node", commands.node(folder))
        if controllers:
            self._start("controller-manager", commands.controller_manager(folder, heartbeats))
            self._start("scheduler", commands.scheduler(folder))
            self._await("controller-manager", lambda: kube.get("v1", "ServiceAccount", "default", "default"))
        if node:
            self._await("node", lambda: kube.list("v1", "Node"))

    def _start(self, name, command):
        with (self.folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=REPOSITORY)
        self.processes[name] = process
        (self.folder / f"{name}.pid").write_text(str(process.pid))

    def _await(self, name, is_ready):
        deadline = time.monotonic() + START_SECONDS
        while not is_ready():
            for other, process in self.processes.items():
                if process.poll() is not None:
                    raise SystemExit(f"{other} exited with {process.returncode}:\n{log_tail(self.folder, other)}")
            if time.monotonic() > deadline:
                raise SystemExit(f"{name} is not ready after {START_SECONDS} s:\n{log_tail(self.folder, name)}")
            if self.stopping.wait(0.1):
                raise SystemExit("stopped while starting")

    def _remove_state(self):
        shutil.rmtree(self.folder / "etcd", ignore_errors=True)
        for name in ("kubeconfig", *(f"{name}.pid" for name in self.processes)):
            with contextlib.suppress(FileNotFoundError):
                (self.folder / name).unlink()
