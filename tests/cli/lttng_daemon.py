"""An LTTng session daemon of one's own: an unprivileged user's, in a temporary LTTNG_HOME.

    with Daemon(build) as daemon:
        with daemon.session() as trace:
            daemon.run(daemon.share(program))

Root's daemon serves the whole machine, so as root all of this runs as `nobody`. That user may be
unable to read the build, hence `share`, and can write only under `daemon.home`.
"""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

PROVIDER = "libtickline-lttng.so"
ROOTS_SOCKET = Path("/var/run/lttng/client-lttng-sessiond")
NOBODY = 65534
LOSSLESS = ("--blocking-timeout=inf",)


def why_unavailable(build):
    """What is missing, or None."""
    if not (build / PROVIDER).exists():
        return f"{PROVIDER} was not built, for want of lttng-ust"
    for tool in "lttng", "lttng-sessiond", "setpriv":
        if not shutil.which(tool):
            return f"{tool} is not installed"
    if os.geteuid() != 0 and os.access(ROOTS_SOCKET, os.W_OK):
        return "lttng would talk to root's daemon, as this user is in its group"
    return None


class Daemon:
    def __init__(self, build):
        self.build = build
        self.numbers = itertools.count()

    def __enter__(self):
        with contextlib.ExitStack() as undo:
            # Short, since it holds sockets.
            self.home = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="lttng-", dir="/tmp")))
            # Also if this process is killed, whatever it started ends.
            self.as_user = ["setpriv", "--pdeathsig=TERM"]
            if os.geteuid() == 0:
                os.chown(self.home, NOBODY, NOBODY)
                self.as_user += [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
            self.env = {name: value for name, value in os.environ.items()
                        if not name.startswith(("LTTNG_", "TICKLINE_"))}
            self.env.update(HOME=str(self.home), LTTNG_HOME=str(self.home), TICKLINE_BACKEND="lttng",
                            TICKLINE_LTTNG_LIBRARY=str(self.share(self.build / PROVIDER)),
                            LTTNG_UST_ALLOW_BLOCKING="1", LTTNG_UST_REGISTER_TIMEOUT="60000")
            log = self.home / "daemon.log"
            with log.open("wb") as output:
                # Without --load it would start the sessions that the machine has in /etc.
                (self.home / "no-sessions").mkdir()
                self.process = self.start("lttng-sessiond", "--no-kernel", "--load=no-sessions",
                                          stdout=output, stderr=output, start_new_session=True)
            undo.callback(self._end)
            deadline = time.monotonic() + 60
            while self.lttng("list", check=False).returncode != 0:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"lttng-sessiond did not start:\n{log.read_text()}")
                time.sleep(0.02)
            self.undo = undo.pop_all()
        return self

    def __exit__(self, *exception):
        self.undo.close()

    def _end(self):
        self.process.terminate()
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)  # its own group, with its consumers
            self.process.wait()

    def share(self, path):
        """A copy of the file that the daemon's user can read and run."""
        copy = self.home / path.name
        if not copy.exists():
            shutil.copyfile(path, copy)
            copy.chmod(0o755)
        return copy

    def start(self, *command, env=None, **options):
        """A Popen, as the daemon's user. `env` changes the environment: None removes a name."""
        # They are made last, so that setpriv is spared whatever is preloaded.
        changes = [f"--unset={name}" for name, value in (env or {}).items() if value is None]
        changes += [f"{name}={value}" for name, value in (env or {}).items() if value is not None]
        options.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.Popen([*self.as_user, "env", *changes, *map(str, command)], env=self.env,
                                cwd=self.home, **options)

    def run(self, *command, check=True, **options):
        """The same, to its end, with its output as text."""
        with self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace",
                        **options) as child:
            try:
                output = child.communicate(timeout=120)
            finally:
                child.kill()
        if check and child.returncode != 0:
            raise RuntimeError(f"{command} ended with {child.returncode}:\n{output[1]}")
        return subprocess.CompletedProcess(command, child.returncode, *output)

    def lttng(self, *args, check=True):
        return self.run("lttng", "--no-sessiond", *args, check=check)

    @contextlib.contextmanager
    def session(self, events="tickline:*", contexts=(), channel=LOSSLESS, exclude=None):
        """Records until the block ends, when the folder that it gives is complete."""
        name = f"session-{next(self.numbers)}"
        self.lttng("create", name, f"--output={self.home / name}")
        try:
            self.lttng("enable-channel", "-u", "-s", name, *channel, "marks")
            target = ("-u", "-s", name, "-c", "marks")
            self.lttng("enable-event", *target, events, *([f"--exclude={exclude}"] if exclude else []))
            if contexts:
                self.lttng("add-context", *target, *(f"--type={context}" for context in contexts))
            self.lttng("start", name)
            yield self.home / name
        finally:
            self.lttng("destroy", name)
