"""Boots the guest under QEMU's software emulation, as the one node of a control plane."""

import contextlib
import json
import signal
import subprocess
import tarfile

from tests.cluster.harness.control_plane import log_tail
from tests.cluster.harness.kube import until

NODE = "localhost"
BOOT_SECONDS = 600
KERNEL_OPTIONS = (
    "console=ttyS0 quiet panic=-1 net.ifnames=0 "
    # These spare the emulator work. With random addresses it would translate each program again at every start.
    "mitigations=off apparmor=0 tsc=reliable init_on_alloc=0 norandmaps "
    "transparent_hugepage=never ipv6.disable=1 audit=0 psi=0 preempt=none cgroup.memory=nokmem,nosocket"
)
# Every timer is the kubelet's default.
KUBELET_SETTINGS = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "cgroupDriver": "cgroupfs",
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
    "tlsCertFile": "/etc/kubernetes/server.crt",
    "tlsPrivateKeyFile": "/etc/kubernetes/server.key",
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "makeIPTablesUtilChains": False,
    "serializeImagePulls": False,
    "imageGCHighThresholdPercent": 100,
    "clusterDNS": ["10.96.0.10"],  # Nothing serves it, but without one every pod gets a Warning.
}


class Guest:
    def __init__(self, qemu, kube):
        self._qemu, self._kube = qemu, kube

    def is_ready(self):
        conditions = (self._kube.get("v1", "Node", "", NODE) or {"status": {}})["status"].get("conditions", [])
        return any((each["type"], each["status"]) == ("Ready", "True") for each in conditions)

    @contextlib.contextmanager
    def frozen(self):
        """The whole machine stands still, as if it were cut off from the network."""
        self._qemu.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._qemu.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def booted(disk, control_plane):
    folder = control_plane.folder
    _write_settings(folder)
    with (folder / "console.log").open("w") as console:
        streams = {"stdin": subprocess.DEVNULL, "stdout": console, "stderr": console}
        # In a session of its own: when a shell exits and leaves a job with a frozen process, the kernel hangs it up.
        qemu = subprocess.Popen(_qemu_command(disk), cwd=folder, start_new_session=True, **streams)
    try:
        guest = Guest(qemu, control_plane.kube)
        with contextlib.suppress(AssertionError):
            until(lambda: qemu.poll() is not None or guest.is_ready(), BOOT_SECONDS)
        if not guest.is_ready():
            logs = [log_tail(folder, name) for name in ("console", "guest") if (folder / f"{name}.log").exists()]
            raise RuntimeError("\n".join([f"the guest's node is not Ready; its logs are in {folder}:", *logs]))
        yield guest
    finally:
        qemu.kill()
        qemu.wait()


def _write_settings(folder):
    kubeconfig = json.loads((folder / "machinery.kubeconfig").read_text())
    cluster = kubeconfig["clusters"][0]["cluster"]
    cluster.update({"server": cluster["server"].replace("127.0.0.1", "10.0.2.2"), "tls-server-name": "localhost"})
    (folder / "kubelet.kubeconfig").write_text(json.dumps(kubeconfig))
    (folder / "kubelet.json").write_text(json.dumps(KUBELET_SETTINGS))
    with tarfile.open(folder / "settings.tar", "w") as settings:
        for name in ("kubelet.kubeconfig", "kubelet.json", "server.crt", "server.key"):
            settings.add(folder / name, name)


def _qemu_command(disk):
    # One CPU: a second gains little on a quiet host, and on a busy one the two spend their time waiting for each other.
    return [
        "qemu-system-x86_64",
        *("-accel", "tcg,tb-size=1024", "-cpu", "qemu64", "-smp", "1", "-m", "4096"),
        *("-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio"),
        *("-kernel", disk / "vmlinuz", "-initrd", disk / "initrd", "-append", KERNEL_OPTIONS),
        *("-drive", f"file={disk / 'root.img'},format=raw,if=virtio,snapshot=on"),
        *("-drive", "file=settings.tar,format=raw,if=virtio,readonly=on"),
        *("-netdev", "user,id=host,ipv6=off,hostfwd=tcp:127.0.0.1:10250-10.0.2.15:10250"),
        *("-device", "virtio-net-pci,netdev=host,romfile=", "-device", "virtio-rng-pci"),
        *("-chardev", "file,id=log,path=guest.log", "-device", "virtio-serial", "-device", "virtconsole,chardev=log"),
    ]
