"""Runs shell scripts under a real Linux kernel, in a QEMU guest with no network and no disk of ours.

This is the place for whatever changes a whole machine, such as tracefs. A boot takes seconds, so
give one many jobs:

    results = guest.run({"a": Job("tickline --version > v"), "b": Job("id", as_root=False)},
                        programs=[TICKLINE])
    results["a"].files["v"], results["b"].out

The guest has busybox, /proc, /sys, /dev and /tmp, and has not mounted tracefs.
"""

from __future__ import annotations

import fcntl
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path
from typing import Mapping, Sequence

CACHE = Path(__file__).resolve().parents[2] / "build/guest"
KERNEL_PACKAGE = "linux-image-cloud-amd64"
QEMU = "qemu-system-x86_64"
GRACE_S = 30  # to boot, and to tell of a stuck job

# Results leave as a tar file on the second serial port, which needs no module.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/programs:/bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
chmod 1777 /tmp
(sleep $(cat /jobs/seconds); echo "a job is stuck"; ps -T -o pid,stat,comm,args; poweroff -f) &
while read -r job user; do
    cd /jobs/$job/files && chown $user . && echo "job $job"
    su $user -c "PATH=$PATH exec sh -e ../script" </dev/null >../out 2>../err
    echo $? >../status
done </jobs/order
stty -F /dev/ttyS1 raw
tar -c -C /jobs . | gzip -1 >/dev/ttyS1
poweroff -f
"""


@dataclass
class Job:
    """Runs under `sh -e`, in an empty folder of its own, after the jobs before it."""
    script: str
    as_root: bool = True  # or as `user`, with uid 1000


@dataclass
class Result:
    status: int
    out: str
    err: str
    files: dict[str, bytes] = field(repr=False)  # what the job left in its folder


def why_not() -> str | None:
    """What keeps a guest from booting here."""
    if os.uname().machine != "x86_64":
        return "the guest runs x86-64 programs"
    missing = [tool for tool in (QEMU, "busybox", "cpio") if not shutil.which(tool)]
    if missing:
        return f"needs {', '.join(missing)}"
    if not (CACHE / "vmlinuz").exists() and not (
            shutil.which("apt-cache") and kernel_package()):
        return f"needs Debian's {KERNEL_PACKAGE}, or a kernel at build/guest/vmlinuz"
    return None


def needs_guest(test: type) -> type:
    reason = why_not() if os.environ.get("TICKLINE_HEAVY") else "boots a guest: `make test-all`"
    return unittest.skipIf(reason, reason or "")(test)


def kernel_package() -> str | None:
    listing = subprocess.run(["apt-cache", "depends", KERNEL_PACKAGE], capture_output=True, text=True)
    found = re.search(r"Depends: (linux-image-\S+)", listing.stdout)
    return found[1] if found else None


def kernel() -> Path:
    """Downloaded and unpacked the first time, never installed."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock, tempfile.TemporaryDirectory(dir=CACHE) as folder:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (CACHE / "vmlinuz").exists():
            subprocess.run(["apt-get", "-qq", "download", str(kernel_package())], cwd=folder, check=True)
            subprocess.run("dpkg-deb --fsys-tarfile *.deb | tar -x ./boot", shell=True, cwd=folder,
                           check=True)
            next(Path(folder).glob("boot/vmlinuz-*")).rename(CACHE / "vmlinuz")
    return CACHE / "vmlinuz"


def place(root: Path, path: str, content: bytes) -> None:
    target = root / path.lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)


def place_program(root: Path, path: str, program: Path) -> None:
    place(root, path, program.read_bytes())
    listing = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    for library in re.findall(r"(/\S+) \(0x", listing):
        place(root, library, Path(library).read_bytes())
        if "libc.so" in library:  # which loads this one itself, to cancel a thread
            unwinder = Path(library).with_name("libgcc_s.so.1")
            place(root, str(unwinder), unwinder.read_bytes())


def place_libdw(root: Path) -> None:
    """The recorder loads it on demand."""
    found = subprocess.check_output(["cc", "-print-file-name=libdw.so.1"], text=True).strip()
    place_program(root, os.path.normpath(found), Path(found))


def pack(root: Path, archive: Path) -> None:
    paths = [root, *root.rglob("*")]
    for path in paths:
        path.chmod(0o755)
    with open(archive, "wb") as output:
        subprocess.run(["cpio", "--quiet", "-o", "-0", "-H", "newc", "-R", "0:0"], cwd=root, check=True,
                       input=b"".join(bytes(path.relative_to(root)) + b"\0" for path in paths),
                       stdout=output)


def unpack(archive: Path, names: Sequence[str]) -> dict[str, Result]:
    with tarfile.open(archive) as tar:
        files = {member.name: content.read() for member in tar
                 if member.isfile() and (content := tar.extractfile(member))}

    def result(job: str) -> Result:
        status, out, err = (files[job + part].decode(errors="replace")
                            for part in ("status", "out", "err"))
        return Result(int(status), out, err,
                      {path.removeprefix(job + "files/"): content for path, content in files.items()
                       if path.startswith(job + "files/")})

    return {name: result(f"./{number}/") for number, name in enumerate(names)}


def boot(folder: Path, cpus: int, memory_mib: int, timeout_s: int) -> None:
    subprocess.run([QEMU, "-accel", "tcg", "-nodefaults", "-display", "none", "-nic", "none",
                    "-no-reboot", "-smp", str(cpus), "-m", str(memory_mib),
                    "-kernel", kernel(), "-initrd", "initrd",
                    "-append", "console=ttyS0 quiet panic=-1 mitigations=off tsc=reliable",
                    "-serial", "file:console", "-serial", "file:results"],
                   cwd=folder, stdin=subprocess.DEVNULL, check=True, timeout=timeout_s)


def run(jobs: Mapping[str, Job], programs: Sequence[Path] = (),
        files: Mapping[str, bytes] | None = None, cpus: int = 2, memory_mib: int = 768,
        timeout_s: int = 150) -> dict[str, Result]:
    """Boots once. `programs` go to /programs, which is on PATH; `files` to the paths they name."""
    with tempfile.TemporaryDirectory(prefix="tickline-guest-") as name:
        folder, root = Path(name), Path(name) / "root"
        for empty in ("proc", "sys", "dev", "tmp"):
            (root / empty).mkdir(parents=True)
        place_program(root, "bin/busybox", Path(str(shutil.which("busybox"))))
        place_libdw(root)
        for program in programs:
            place_program(root, f"programs/{program.name}", program)
        order = ""
        for number, job in enumerate(jobs.values()):
            place(root, f"jobs/{number}/script", job.script.encode())
            (root / f"jobs/{number}/files").mkdir()
            order += f"{number} {'root' if job.as_root else 'user'}\n"
        for path, content in {"init": INIT.encode(), "jobs/order": order.encode(),
                              "jobs/seconds": b"%d" % timeout_s,
                              "etc/passwd": b"root::0:0::/:/bin/sh\nuser::1000:1000::/tmp:/bin/sh\n",
                              "etc/group": b"root::0:\nuser::1000:\n", **(files or {})}.items():
            place(root, path, content)
        pack(root, folder / "initrd")
        try:
            try:
                boot(folder, cpus, memory_mib, timeout_s + GRACE_S)
            except subprocess.TimeoutExpired:
                # A guest ends a stuck job itself, so here its kernel or the emulator has stopped.
                print("the guest froze, and is booted again", file=sys.stderr)
                boot(folder, cpus, memory_mib, timeout_s + GRACE_S)
            return unpack(folder / "results", list(jobs))
        except (subprocess.TimeoutExpired, tarfile.TarError, EOFError, KeyError) as error:
            console = (folder / "console").read_text(errors="replace")
            raise RuntimeError(f"the guest did not finish:\n{console[-4000:]}") from error
