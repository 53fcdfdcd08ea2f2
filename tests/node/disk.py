"""Builds what the guest boots from, once, into the user's cache: kernel, initramfs, root disk and an image layer.

Debian's packages are only unpacked. No maintainer script runs, and the host's apt state is not touched.
"""

import hashlib
import lzma
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from tests.cluster.harness import binaries

INIT = Path(__file__).with_name("init")
SUITE = "trixie"  # Debian 13 has containerd 1.7.
PACKAGES = ("containerd", "containernetworking-plugins", "busybox-static", "kmod", "mount")
# Debian's runc 1.1 copies itself into fresh memory at each start, which the emulator must then translate again.
RUNC = ("runc ==1.4.1",)


def folder():
    """Holds `vmlinuz`, `initrd`, `root.img` and `layer.tar`. Needs the network only the first time."""
    programs = [binaries.path("kubelet"), binaries.path("runc", RUNC)]
    recipe = Path(__file__).read_bytes() + INIT.read_bytes() + repr(programs).encode()
    built = binaries.cache_folder() / f"guest-{hashlib.sha256(recipe).hexdigest()[:12]}"
    with FileLock(built.with_name("guest.lock")):
        if not built.is_dir():
            print(f"Building the guest in {built} ...", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=built.parent) as work:
                _build(Path(work), programs).rename(built)
    return built


def _build(work, programs):
    root, out = work / "root", work / "out"
    out.mkdir()
    _unpack(_download(work / "apt"), root)
    for program in programs:
        for packaged in root.glob(f"usr/*bin/{program.name}"):
            packaged.unlink()
        shutil.copy(program, root / "usr/bin")
    shutil.copy(INIT, root)
    (root / "init").chmod(0o755)
    busybox = root / "usr/bin/busybox"
    _link_applets(busybox, unless_in=root / "usr/sbin")

    (kernel,) = root.glob("boot/vmlinuz-*")
    version = kernel.name.removeprefix("vmlinuz-")
    kernel.rename(out / "vmlinuz")
    _kmod(root, "depmod", "-b", root, version)
    _write_initrd(root, version, work / "initrd", out / "initrd")
    _write_layer(busybox, work / "layer", out / "layer.tar")
    _run("mke2fs", "-q", "-t", "ext4", "-d", root, out / "root.img", "4G")
    return out


def _download(state):
    """The kernel, and PACKAGES with all that they depend on, from the host's own Debian mirror."""
    for name in ("lists/partial", "cache/archives/partial", "empty", "debs"):
        (state / name).mkdir(parents=True)
    (state / "status").touch()
    sources = _run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)").split()
    if not (mirror := next((each for each in sources if each.endswith("/debian/")), None)):
        raise SystemExit("cannot build the guest: apt has no source whose address ends in /debian")
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (state / "sources.list").write_text(f"deb [signed-by={keyring}] {mirror} {SUITE} main\n")
    settings = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": state / "empty",
        "Dir::State::Lists": state / "lists",
        "Dir::State::status": state / "status",
        "Dir::State::extended_states": state / "extended_states",
        "Dir::Cache": state / "cache",
        "APT::Sandbox::User": "root",  # apt's own user cannot write to root's cache.
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    _run("apt-get", *options, "update", "--error-on=any")
    kernel = re.findall(r"Depends: (linux-image\S+)", _run("apt-cache", *options, "depends", "linux-image-cloud-amd64"))
    plan = _run("apt-get", *options, "install", "--simulate", "--no-install-recommends", *PACKAGES)
    _run("apt-get", *options, "download", *kernel, *re.findall(r"^Inst (\S+)", plan, re.M), cwd=state / "debs")
    return sorted((state / "debs").iterdir())


def _unpack(debs, root):
    for name in ("proc", "sys", "dev", "run", "tmp", "root", "var/log"):
        (root / name).mkdir(parents=True)
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    for deb in debs:
        contents = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", deb])
        subprocess.run(["tar", "-x", "--keep-directory-symlink", "-C", root], input=contents, check=True)


def _link_applets(busybox, unless_in=None):
    taken = {each.name for place in (busybox.parent, unless_in) if place for each in place.iterdir()}
    for applet in set(_run(busybox, "--list").split()) - taken:
        busybox.with_name(applet).symlink_to("busybox")


def _write_initrd(root, version, tree, target):
    """It loads the modules that the root disk needs, and switches to that disk."""
    for name in ("bin", "dev", "new"):
        (tree / name).mkdir(parents=True)
    shutil.copy(root / "usr/bin/busybox", tree / "bin")
    script = ["#!/bin/busybox sh"]
    wanted = ("virtio_pci", "virtio_blk", "ext4")
    needed = _kmod(root, "modprobe", "-d", root, "-S", version, "--all", "--show-depends", *wanted)
    for module in map(Path, dict.fromkeys(re.findall(r"^insmod (\S+)", needed, re.M))):
        (tree / module.stem).write_bytes(lzma.decompress(module.read_bytes()))
        script.append(f"busybox insmod /{module.stem}")
    script += [
        "busybox mount -t devtmpfs dev /dev",
        "until [ -b /dev/vda ]; do busybox sleep 0.1; done",
        "busybox mount -t ext4 /dev/vda /new",
        "exec busybox switch_root /new /init",
    ]
    (tree / "init").write_text("\n".join(script) + "\n")
    (tree / "init").chmod(0o755)
    names = "\n".join(str(each.relative_to(tree)) for each in sorted(tree.rglob("*")))
    _run("cpio", "--create", "--format=newc", "-O", target, input=names, cwd=tree)


def _write_layer(busybox, tree, target):
    """The one layer of every container image."""
    for name in ("bin", "etc", "tmp"):
        (tree / name).mkdir(parents=True)
    (tree / "tmp").chmod(0o1777)
    (tree / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\n")
    _link_applets(Path(shutil.copy(busybox, tree / "bin")))
    _run("tar", "-C", tree, "-cf", target, ".")


def _kmod(root, program, *arguments):
    """Runs the guest's own depmod or modprobe, with the guest's libraries."""
    libraries = root / "usr/lib/x86_64-linux-gnu"
    loader = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries, "--argv0", program]
    return _run(*loader, root / "usr/bin/kmod", *arguments)


def _run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"cannot build the guest: {' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


if __name__ == "__main__":
    folder()
