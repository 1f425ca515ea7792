"""tickline record --unreal, with clients that replay captures over loopback."""

import contextlib
import itertools
import os
import pty
import re
import resource
import signal
import socket
import struct
import subprocess
import threading
import time
import unittest

from support import CORPUS, FIXTURES, TICKLINE, WINDOWS, Case, expected_values, linux_only, main, needs_corpus

SAMPLES = FIXTURES / "utrace"
FRAMES = (SAMPLES / "frames.utrace").read_bytes()
OTHER = (SAMPLES / "scoped.utrace").read_bytes()
PATIENCE_S = 120


class Recorder:
    """A running recorder, and what it has said so far."""

    def __init__(self, case, *args, terminal=False, **options):
        self.case = case
        reading, writing = pty.openpty() if terminal else os.pipe()
        self.messages = open(reading, "rb", buffering=0)
        self.process = subprocess.Popen([TICKLINE, "record", "--unreal", "--port", "0", *args],
                                        cwd=case.tmp, stderr=writing, **options)
        os.close(writing)
        watchdog = threading.Timer(PATIENCE_S, self.process.kill)
        watchdog.start()
        for cleanup in (self.messages.close, self.process.wait, self.process.kill, watchdog.cancel):
            case.addCleanup(cleanup)
        self.said = ""
        host, port = self.expect(r"listening on \[?([\d.:]+)\]?:(\d+)\r?\n").groups()
        self.host, self.port = host, int(port)

    def read(self):
        try:
            piece = self.messages.read(65536)
        except OSError:  # how a terminal ends
            return False
        self.said += piece.decode()
        return bool(piece)

    def expect(self, pattern):
        while not (found := re.search(pattern, self.said)):
            self.case.assertTrue(self.read(), f"{pattern!r} is not in:\n{self.said}")
        return found

    def connect(self, host=None):
        client = socket.create_connection((host or self.host, self.port), timeout=PATIENCE_S)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.case.addCleanup(client.close)
        return client

    def play(self, data, name, sizes=(1 << 20,), host=None):
        """Sends a whole trace, and waits until it is saved under that name."""
        with self.connect(host) as client:
            at, pieces = 0, itertools.cycle(sizes)
            while at < len(data):
                at += client.send(data[at:at + next(pieces)])
        return self.expect(rf"saved ({name}) \(frames: ([^(]+), size")

    def finish(self, how=signal.SIGINT, status=0):
        if how:
            self.process.send_signal(how)
        while self.read():
            pass
        self.case.assertEqual(self.process.wait(), status, self.said)
        return self.said


class RecordUnreal(Case):
    def files(self):
        return {path.name: path.read_bytes() for path in self.tmp.iterdir()}

    def replay(self, traces, sizes):
        """Returns the frames that the recorder counted in each."""
        recorder = Recorder(self, "-o", "run.utrace")
        frames = []
        for number, trace in enumerate(traces, 1):
            name = "run.utrace" if number == 1 else f"run-{number}.utrace"
            frames.append(int(recorder.play(trace.read_bytes(), name, sizes)[2].replace(",", "")))
            self.assertEqual((self.tmp / name).read_bytes(), trace.read_bytes(), trace)
            query = "select name, count from event_type"
            self.assertEqual(self.sql(name, query), self.sql(trace, query))
        recorder.finish()
        return frames

    def test_every_protocol_a_byte_at_a_time(self):
        traces = [SAMPLES / "frames.utrace", *sorted(SAMPLES.glob("protocol-*.utrace"))]
        self.assertEqual(self.replay(traces, [1]), [1] + [0] * 8)

    @needs_corpus
    def test_the_corpus_in_pieces_of_many_sizes(self):
        traces = sorted((CORPUS / "utrace").glob("*.utrace"))
        frames = self.replay(traces, [1, 2, 1, 3, 7, 64, 1000, 5, 4096, 65537, 11, 300])
        self.assertEqual(frames, [int(expected_values(trace).get("frames.game.count", 0))
                                  for trace in traces])

    def test_a_duration_stops_it_with_a_game_still_connected(self):
        for seconds in (0.3, 3, 30):  # longer only if this machine was too busy to send in time
            started = time.monotonic()
            recorder = Recorder(self, "-o", "run.utrace", "--duration", f"{seconds}s")
            with contextlib.suppress(ConnectionError):
                recorder.connect().sendall(FRAMES)
            said = recorder.finish(how=None)
            self.assertGreaterEqual(time.monotonic() - started, seconds)
            if "saved run.utrace" in said:
                break
        self.assertEqual(self.files(), {"run.utrace": FRAMES})

    def test_a_duration_with_no_game_saves_nothing(self):
        self.assertIn("no game sent a trace", Recorder(self, "--duration", "1ms").finish(how=None))
        self.assertEqual(self.files(), {})

    def test_a_signal_saves_all_that_was_sent(self):
        quote = '"' if WINDOWS else "'"
        for how in [signal.SIGINT] if WINDOWS else [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]:
            recorder = Recorder(self, "-o", "my run.utrace", "--force",
                                preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
            sent = FRAMES + bytes([how])
            recorder.connect().sendall(sent)
            said = recorder.finish(how)
            self.assertEqual(self.files(), {"my run.utrace": sent})
            self.assertIn("saved my run.utrace (frames: 1, ", said)
            self.assertTrue(said.endswith(f"Next: tickline summary {quote}my run.utrace{quote}\n"), said)
            self.assertNotIn("\033", said)

    @linux_only("SIGHUP")
    def test_nohup_keeps_it_running(self):
        recorder = Recorder(self, "-o", "run",
                            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        recorder.process.send_signal(signal.SIGHUP)
        recorder.play(FRAMES, "run")
        recorder.play(FRAMES, "run-2")
        recorder.finish()

    def test_duration(self):
        self.assertIn("no game sent a trace", Recorder(self, "--duration", "50ms").finish(None))
        self.assertEqual(self.files(), {})

    def test_a_folder_gets_dated_names(self):
        (self.tmp / "out").mkdir()
        recorder = Recorder(self, "-o", "out")
        first = recorder.play(FRAMES, r"out/tickline-[-T\d]+\.utrace")[1]
        second = recorder.play(OTHER, first.replace(".utrace", "-2.utrace"))[1]
        recorder.finish()
        self.assertEqual([(self.tmp / name).read_bytes() for name in (first, second)], [FRAMES, OTHER])

    def test_nothing_is_replaced_without_force(self):
        (self.tmp / "run-2.utrace").write_bytes(b"mine")
        recorder = Recorder(self, "-o", "run.utrace")
        recorder.play(FRAMES, "run.utrace")
        recorder.play(OTHER, "run-3.utrace")
        recorder.finish()
        refused = self.tickline("record", "--unreal", "--port", 0, "-o", "run.utrace", status=1)
        self.assertIn("run.utrace: already exists", refused.err)
        self.assertEqual(self.files(),
                         {"run.utrace": FRAMES, "run-2.utrace": b"mine", "run-3.utrace": OTHER})

    def test_what_is_no_trace_leaves_no_file_and_replaces_none(self):
        (self.tmp / "run.utrace").write_bytes(b"mine")
        recorder = Recorder(self, "-o", "run.utrace", "--force")
        for data in (b"", b"2C", b"GET / HTTP/1.1\r\n\r\n", b"\1\0\0\0" + bytes(100)):
            with recorder.connect() as client:
                client.sendall(data)
        said = recorder.finish()
        self.assertEqual((said.count("sent nothing"), said.count("not an Unreal trace")), (1, 3))
        self.assertEqual(self.files(), {"run.utrace": b"mine"})

    def test_a_protocol_from_the_future_is_saved(self):
        future = b"ECRT\4\x63" + bytes(range(256))
        recorder = Recorder(self, "-o", "run")
        self.assertEqual(recorder.play(future, "run")[2], "not counted")
        self.assertIn("unknown Unreal trace protocol 99", recorder.finish())
        self.assertEqual(self.files(), {"run": future})

    def test_no_game_harms_another(self):
        recorder = Recorder(self, "-o", "run")
        recorder.connect()  # silent
        stalled, dropped, flooding = (recorder.connect() for _ in range(3))
        for client, name in ((stalled, "run"), (dropped, "run-2"), (flooding, "run-3")):
            client.sendall(OTHER[:500])
            recorder.expect(f"to {name}\n")
        dropped.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        dropped.close()
        garbage = bytes(range(256)) * 4096

        def flood():
            with contextlib.suppress(ConnectionError):
                for _ in range(64):
                    flooding.sendall(garbage)

        thread = threading.Thread(target=flood)
        thread.start()
        self.assertEqual(recorder.play(FRAMES, "run-4", [7])[2], "1")
        stalled.sendall(OTHER[500:])
        recorder.finish()
        thread.join()
        files = self.files()
        self.assertTrue((OTHER[:500] + garbage * 64).startswith(files.pop("run-3")))
        self.assertEqual(files, {"run": OTHER, "run-2": OTHER[:500], "run-4": FRAMES})

    @linux_only("limit on file size")
    def test_a_failed_write_keeps_what_was_written(self):
        limit = len(FRAMES) + 100
        recorder = Recorder(self, "-o", "run", preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (limit, limit)))
        small = recorder.connect()
        small.sendall(FRAMES[:500])
        recorder.expect("to run\n")
        recorder.connect().sendall(FRAMES * 2)
        recorder.expect("run-2: cannot write: File too large\n.*run-2 keeps what was written")
        small.sendall(FRAMES[500:])
        small.close()
        recorder.finish(None, status=1)
        self.assertEqual(self.files(), {"run": FRAMES, "run-2": (FRAMES * 2)[:limit]})

    def test_a_busy_port(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            port = taken.getsockname()[1]
            done = self.tickline("record", "--unreal", "--port", port, status=1)
        self.assertIn(f"127.0.0.1:{port}: cannot listen: Address already in use", done.err)
        self.assertEqual(self.files(), {})

    def test_loopback_alone_by_default(self):
        said = Recorder(self).finish()
        self.assertIn(re.findall(r"listening on (.*):\d+", said), (["127.0.0.1"], ["127.0.0.1", "[::1]"]))

    def test_another_address(self):
        recorder = Recorder(self, "--listen", "127.0.0.2", "-o", "run")
        recorder.play(FRAMES, "run")
        self.assertEqual(re.findall(r"listening on (.*):\d+", recorder.finish()), ["127.0.0.2"])

    def test_ipv6(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("this machine has no IPv6")
        for args in ([], ["--listen", "::1"]):
            recorder = Recorder(self, "-o", "run", "--force", *args)
            recorder.play(FRAMES, "run", host="::1")
            self.assertIn("recording [::1]:", recorder.finish())

    @unittest.skipIf(WINDOWS, "Wine redraws what a console is sent")
    def test_a_terminal_gets_a_live_line(self):
        recorder = Recorder(self, "-o", "run", terminal=True)
        recorder.connect().sendall(FRAMES)
        recorder.expect(rf"\rRecording 1 game: \d frames, {len(FRAMES)} B\033\[K")
        self.assertIn("\r\033[Ktickline: saved run", recorder.finish())

    def test_mistakes_are_refused_before_listening(self):
        for status, args, message in [
            (2, ["--port", "0"], "goes with --unreal"),
            (2, ["--unreal", "--port", "65536"], "up to 65535"),
            (2, ["--unreal", "--port", "0", "--duration", "5"], "a time with a unit"),
            (2, ["--unreal", "--port", "0", "--listen", "no address"], "not an IP address"),
            (2, ["--unreal", "--port", "0", "./game"], "runs no program"),
            (1, ["--unreal", "--port", "0", "-o", "absent/"], "cannot create"),
            (1, ["--unreal", "--port", "0", "-o", "absent/run.utrace"], "cannot create"),
        ]:
            said = self.tickline("record", *args, status=status).err
            self.assertIn(message, said)
            self.assertNotIn("listening", said)


if __name__ == "__main__":
    main()
