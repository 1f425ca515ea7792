"""An adb server and its devices, for the real adb client to talk to.

A device runs scripts in this machine's sh, with /data moved into a folder and with stand-ins for
Android's programs. All that happens to it goes in one log, in order.
"""

import ctypes
import fcntl
import os
import shutil
import signal
import socket
import socketserver
import struct
import subprocess
import sys
import threading
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET, SIOCSIFFLAGS, IFF_UP = 0x10000000, 0x40000000, 0x8914, 1
STDIN, STDOUT, STDERR, EXIT, CLOSE_STDIN = range(5)

PERFETTO = f"""#!{sys.executable} -IS
import os, sys, time, _signal as signal
root, words = os.environ["DEVICE"], sys.argv[1:]
def log(line):
    with open(root + "/log", "a") as file:
        print(line, file=file)
def has(name):
    return os.path.exists(root + "/" + name)
def on_signal(*_):
    log("signal")
    signalled.append(True)
config, signalled = sys.stdin.read(), []
assert words[1:5] == ["--txt", "--config", "-", "--out"]
open(root + "/config", "w").write(config)
if "no_such_field" in config:
    sys.exit('-:1:1 error: No field named "no_such_field"')
out, trace = open(words[5], "wb", buffering=0), open(root + "/trace", "rb").read()
log("perfetto " + words[0])
signal.signal(signal.SIGTERM, on_signal)
if pid := os.fork():
    open(root + "/pids", "a").write(f"{{pid}} ")
    print("a line that is not the id", pid, sep="\\n")
    sys.exit(has("slow-sources"))
os.setsid()
os.closerange(0, 3)
if has("no-service"):
    os._exit(1)
time.sleep(0.1 * (words[0] == "--background"))
out.write(trace[:10])
duration = config.partition("duration_ms: ")[2].split()
end = time.monotonic() + (int(duration[0]) / 1000 if duration else 60)
while not signalled and time.monotonic() < end:
    time.sleep(0.01)
time.sleep(0.15)
while has("hold") and time.monotonic() < end:
    time.sleep(0.01)
out.write(trace[10:])
log("complete")
os._exit(0)
"""
SERVICE = ('echo "${0##*/} $1" >>"$DEVICE/log"; [ -e "$DEVICE/root" ] && '
           '[ ! -e "$DEVICE/fail ${0##*/} $1" ] || { echo Unable to >&2; exit 1; }')
SCRIPTS = {
    "getprop": '[ "$1" = ro.build.version.sdk ] && cat "$DEVICE/level"',
    "id": '[ -e "$DEVICE/root" ] && echo 0 || echo 2000',
    "pidof": 'for p in $(cat "$DEVICE/pids"); do grep -qs perfetto /proc/$p/cmdline && echo $p; done',
    "rm": 'echo delete >>"$DEVICE/log"; exec /bin/rm "$@"',
    "start": SERVICE,
    "stop": SERVICE,
}


def leave_the_network():
    """Moves this process to a network of its own, with loopback alone. False if it may not."""
    unshare, user, group = ctypes.CDLL(None).unshare, os.geteuid(), os.getegid()
    if unshare(CLONE_NEWNET) != 0:
        if unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
            return False
        for name, text in ("uid_map", f"{user} {user} 1"), ("setgroups", "deny"), \
                          ("gid_map", f"{group} {group} 1"):
            Path("/proc/self", name).write_text(text)
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    return True


class Device:
    def __init__(self, folder, serial, trace, level=34, state="device"):
        self.folder, self.serial, self.state = folder, serial, state  # None when unplugged
        self.traces = folder / "data/misc/perfetto-traces"
        self.debuggable = True
        self.unplug_after = None  # a word: the first request with it is done, and never answered
        for part in self.traces, folder / "data/local/tmp", folder / "bin":
            part.mkdir(parents=True)
        programs = {name: f"#!/bin/sh\n{text}\n" for name, text in SCRIPTS.items()}
        for name, text in {**programs, "perfetto": PERFETTO}.items():
            (folder / "bin" / name).write_text(text)
            (folder / "bin" / name).chmod(0o755)
        shutil.copy(trace, folder / "trace")
        (folder / "level").write_text(f"{level}\n")
        self.set("log")
        self.set("pids")

    def set(self, flag, on=True):
        (self.folder / flag).touch() if on else (self.folder / flag).unlink(missing_ok=True)

    def has(self, flag):
        return (self.folder / flag).exists()

    def note(self, line):
        with open(self.folder / "log", "a") as file:
            print(line, file=file)

    def log(self):
        return (self.folder / "log").read_text().splitlines()

    def config(self):
        return (self.folder / "config").read_text()

    def files(self):
        return [path for path in (self.folder / "data").rglob("*") if path.is_file()]

    def local(self, text):
        return text.replace("/data/", f"{self.folder}/data/")

    def shell(self, script, input=b""):
        env = {"PATH": f"{self.folder}/bin:/usr/bin:/bin", "DEVICE": str(self.folder)}
        return subprocess.run(["/bin/sh", "-c", self.local(script)], input=input, env=env,
                              capture_output=True)

    def running(self):
        return [int(pid) for pid in self.shell("pidof perfetto").stdout.split()]

    def unplugs_after(self, request):
        if not self.unplug_after or self.unplug_after not in request:
            return False
        self.state = self.unplug_after = None
        return True

    def switch_off(self):
        for pid in self.running():
            os.kill(pid, signal.SIGKILL)


class Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True
    device = None

    def answer(self, text, word=b"OKAY"):
        self.wfile.write(word + b"%04x" % len(text) + text.encode())

    def handle(self):
        while size := self.rfile.read(4):
            request = self.rfile.read(int(size, 16)).decode()
            if not self.serve(request, self.server.devices):
                return

    def serve(self, request, devices):
        """True if another request may follow."""
        if request == "host:version":
            self.answer("0029")
        elif request == "host:devices":
            self.answer("".join(f"{d.serial}\t{d.state}\n" for d in devices.values() if d.state))
        elif request.startswith("host:connect:"):
            self.bring_back(devices[request.split(":", 2)[2]], "connect")
        elif request.startswith("host-serial:") and request.endswith(":reconnect"):
            self.bring_back(devices[request.split(":")[1]], "reconnect")
        elif ":wait-for-" in request:
            self.wfile.write(b"OKAYOKAY")
        elif request.startswith("host-serial:") and request.endswith(":features"):
            if self.find(request[len("host-serial:"):-len(":features")]):
                self.answer("shell_v2")
        elif request.startswith("host:tport:serial:"):
            if self.find(request.split(":", 3)[3]):
                self.wfile.write(b"OKAY" + struct.pack("<Q", 1))
                return True
        elif request == "host:reconnect":
            self.bring_back(self.device, "reconnect")
        elif request.startswith("shell,v2"):
            self.shell(request.split(":", 1)[1])
        elif request == "sync:":
            self.sync()
        elif request in ("root:", "unroot:"):
            self.switch_user(request[:-1])
        else:
            self.answer(f"the fake server does not know {request}", b"FAIL")
        return False

    def find(self, serial):
        self.device = self.server.devices.get(serial)
        if self.device and self.device.state == "device":
            return True
        self.answer(f"device '{serial}' not found", b"FAIL")
        return False

    def bring_back(self, device, how):
        device.note(how)
        device.state = "device"
        self.answer("done")

    def shell(self, script):
        self.wfile.write(b"OKAY")
        input, kind = b"", None
        while kind != CLOSE_STDIN:
            kind, size = struct.unpack("<BI", self.rfile.read(5))
            data = self.rfile.read(size)
            input += data if kind == STDIN else b""
        done = self.device.shell(script, input)
        if not self.device.unplugs_after(script):
            for kind, data in ((STDOUT, done.stdout), (STDERR, done.stderr),
                               (EXIT, bytes([done.returncode]))):
                self.wfile.write(struct.pack("<BI", kind, len(data)) + data)

    def sync(self):
        self.wfile.write(b"OKAY")
        while (head := self.rfile.read(8)) and head[:4] != b"QUIT":
            path = self.rfile.read(struct.unpack("<I", head[4:])[0]).decode()
            data = Path(self.device.local(path)).read_bytes()
            if head[:4] == b"STAT":
                self.wfile.write(b"STAT" + struct.pack("<III", 0o100600, len(data), 1))
                continue
            self.device.note("pull")
            unplugged = self.device.unplugs_after("RECV")
            data = data[:20] if unplugged or self.device.has("short") else data
            self.wfile.write(b"DATA" + struct.pack("<I", len(data)) + data)
            if unplugged:
                return
            self.wfile.write(b"DONE" + bytes(4))

    def switch_user(self, command):
        device = self.device
        device.note(command)
        if not device.debuggable:
            self.wfile.write(b"OKAYadbd cannot run as root in production builds\n")
            return
        device.set("root", command == "root")
        if ":" in device.serial:  # on the network
            device.state = None
        elif device.has("sticks"):
            device.state = "offline"
        self.wfile.write(b"OKAYrestarting adbd\n")


class Server(socketserver.ThreadingTCPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Connection)
        self.devices = {}
        # Given an address, adb never starts a server of its own.
        self.address = "tcp:%s:%d" % self.server_address
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def close(self):
        self.shutdown()
        self.server_close()
        for device in self.devices.values():
            device.switch_off()
