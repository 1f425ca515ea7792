"""`record --android` with the real adb client, and a fake server and device in a network namespace."""

import os
import shutil
import signal
import subprocess
import time
import unittest

from fake_android import Device, Server, leave_the_network
from support import FIXTURES, TICKLINE, Case, main

TRACE = FIXTURES / "perfetto/kernel-markers.pftrace"
WHOLE_RUN = ["perfetto --background-wait", "signal", "complete", "pull", "delete"]
RESTART = ["stop traced_probes", "stop traced", "start traced", "start traced_probes"]
FOREIGN = "perfetto --background-wait --txt --config - --out /data/misc/perfetto-traces/theirs"

READY = os.environ.get("TICKLINE_HEAVY") and shutil.which("adb") and leave_the_network()


@unittest.skipUnless(READY, "needs TICKLINE_HEAVY=1, adb and a network namespace")
class AdbCase(Case):
    def setUp(self):
        super().setUp()
        self.server = Server()
        self.addCleanup(self.server.close)
        os.environ.update(ADB_SERVER_SOCKET=self.server.address, HOME=str(self.tmp))
        os.environ.pop("ANDROID_SERIAL", None)

    def plug(self, serial="phone", **options):
        folder = self.tmp / f"device-{len(self.server.devices)}"
        self.server.devices[serial] = Device(folder, serial, TRACE, **options)
        return self.server.devices[serial]

    def record(self, *args, **options):
        return self.tickline("record", "--android", *args, **options).err

    def spawn(self, *args):
        process = subprocess.Popen([TICKLINE, "record", "--android", *args], cwd=self.tmp, text=True,
                                   stdin=subprocess.PIPE, stderr=subprocess.PIPE,
                                   start_new_session=True)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def begin(self, *args):
        process = self.spawn(*args)
        self.assertIn("recording;", process.stderr.readline())
        return process

    def assert_clear(self, device):
        self.assertEqual((device.files(), device.running()), ([], []))
        self.assertEqual([*self.tmp.glob("state/*/*"), *self.tmp.glob("*.part")], [])

    def assert_saved(self, device, pattern):
        [path] = self.tmp.glob(pattern)
        self.assertEqual(path.read_bytes(), TRACE.read_bytes())
        self.assert_clear(device)


class Devices(AdbCase):
    def test_each_state_has_its_message(self):
        self.assertIn("no Android device is connected", self.record(status=1))
        device = self.plug(level=28)
        for device.state, message in [
            ("unauthorized", "phone has not authorised this computer"),
            ("offline", "phone is offline"),
            ("no permissions (udev)", "phone is not ready: no permissions (udev)"),
            ("device", "phone is too old: it has API level 28, and recording needs Android 10"),
        ]:
            self.assertIn(message, self.record("--start", status=1))
        self.plug("tablet")
        self.assertIn("pick one with --serial: phone, tablet", self.record(status=1))
        self.assertIn("watch is not connected", self.record("--serial", "watch", status=1))
        self.assertEqual(device.log(), [])
        self.assert_clear(device)

    def test_two_at_once(self):
        phone, odd = self.plug(), self.plug("-a b;'$(c)")
        self.record("--start", env={**os.environ, "ANDROID_SERIAL": "phone"})
        self.record("--start", f"--serial={odd.serial}")
        self.assertIn("started already", self.record("--start", "--serial", "phone", status=1))
        self.record("--stop", f"--serial={odd.serial}")
        self.assertEqual((phone.log(), odd.log()), (WHOLE_RUN[:1], WHOLE_RUN))
        self.record("--stop")
        self.assertEqual(len(list(self.tmp.glob("tickline-*.pftrace"))), 2)
        self.assert_clear(phone)


class Modes(AdbCase):
    def test_until_a_line(self):
        device = self.plug()
        said = self.record(input=b"\n")
        self.assertRegex(said, r"saved tickline-\S+\.pftrace \(zones: [1-9](.|\n)*Next: tickline summary")
        self.assertEqual(device.log(), WHOLE_RUN)
        self.assert_saved(device, "tickline-*.pftrace")
        for part in ('atrace_apps: "*"', "ftrace/print", "sched/sched_switch", '"track_event"',
                     '"linux.process_stats"', "frametimeline", "write_into_file: true"):
            self.assertIn(part, device.config())
        self.assertRegex(device.config(), r"max_file_size_bytes: \d{7}")
        self.assertEqual(device.config().count("{"), device.config().count("}"))

    def test_around_a_program_on_android_10(self):
        device = self.plug(level=29)
        self.record("--app", "com.a,com.b:c", "-o", "-it's $(a)", "--", "sh", "-c",
                    'test -s "$0"/*.pftrace && exit 7', device.traces, status=7)
        self.assertEqual(device.log(), ["perfetto --background", *WHOLE_RUN[1:]])
        self.assert_saved(device, "-it's $(a)")
        self.assertRegex(device.config(), 'apps: "com.a"\\s+atrace_apps: "com.b:c"\n}')
        self.assertNotRegex(device.config(), r"\*|frametimeline|compact_sched")

    def test_start_and_stop(self):
        device = self.plug()
        for name in "a", "b":
            (self.tmp / name).write_text("old")
        self.record("--start", "-o", "a", "--force")
        self.assertIn("b: already exists", self.record("--stop", "-o", "b", status=1))
        self.assertEqual(device.log(), WHOLE_RUN[:1])
        self.tickline("record", "--stop", "-o", "a")
        self.assertEqual(device.log(), WHOLE_RUN)
        self.assert_saved(device, "a")

    def test_a_file_that_appeared_meanwhile_needs_force(self):
        device = self.plug()
        self.record("--start", "-o", "a")
        (self.tmp / "a").write_text("theirs")
        self.assertIn("already exists", self.record("--stop", status=1))
        self.assertEqual((self.tmp / "a").read_text(), "theirs")
        self.record("--stop", "--force")
        self.assert_saved(device, "a")

    def test_start_with_a_duration_and_a_config(self):
        device = self.plug()
        (self.tmp / "config").write_text("buffers { size_kb: 4 } # '$(a)")
        self.record("--start", "--duration", "50ms", "--config", "config")
        self.assertEqual(device.config(), "buffers { size_kb: 4 } # '$(a)\nduration_ms: 50\n")
        self.wait_until(lambda: not device.running())
        self.assertNotIn("early", self.record("--stop", "-o", "a"))
        self.assertNotIn("signal", device.log())
        self.assert_saved(device, "a")

    def test_a_config_that_ends_by_itself_ends_the_recording(self):
        device = self.plug()
        (self.tmp / "config").write_text("duration_ms: 50")
        self.assertEqual(self.begin("--config", "config", "-o", "a").wait(20), 0)
        self.assert_saved(device, "a")

    def test_ctrl_c_again_and_again(self):
        device = self.plug()
        process = self.begin("-o", "a")
        while "delete" not in device.log() and process.poll() is None:
            os.killpg(process.pid, signal.SIGINT)
            time.sleep(0.01)
        process.wait(20)
        self.assertEqual(device.log(), WHOLE_RUN)
        self.assert_saved(device, "a")

    def test_a_start_that_fails_is_undone(self):
        device = self.plug()
        (self.tmp / "config").write_text("no_such_field: 1")
        self.assertIn('cannot start Perfetto: -:1:1 error: No field named "no_such_field"',
                      self.record("--start", "--config", "config", status=1))
        device.set("slow-sources")
        self.assertIn("cannot start Perfetto", self.record("--start", status=1))
        self.assertEqual(device.log().count("signal"), 1)
        self.assert_clear(device)
        old = self.plug("old", level=29)
        old.set("no-service")
        self.assertIn("persist.traced.enable", self.record("--start", "--serial", "old", status=1))
        self.assert_clear(old)


class Mishaps(AdbCase):
    def test_unplugged_while_recording(self):
        device = self.plug()
        process = self.begin("-o", "a")
        device.state = None
        self.assertEqual(process.wait(20), 1)
        self.assertRegex(process.stderr.read(), "stays on the device.*\n.*phone is not connected")
        self.assertIn("is not connected", self.record("--stop", status=1))
        device.state = "device"
        self.tickline("record", "--stop")
        self.assertEqual(device.log(), WHOLE_RUN)
        self.assert_saved(device, "a")

    def test_unplugged_at_each_step_of_stopping(self):
        device = self.plug()
        self.record("--start", "-o", "a")
        device.set("hold")
        for device.unplug_after in "kill", "kill", "RECV":
            device.set("hold", device.unplug_after == "kill")
            self.assertIn("phone was unplugged", self.record("--stop", status=1))
            self.assertEqual(list(self.tmp.glob("a*")), [])
            device.state = "device"
        device.set("short")
        self.assertIn("adb brought 20 of", self.record("--stop", status=1))
        device.set("short", False)
        self.record("--stop")
        self.assertEqual(device.log(), [*WHOLE_RUN[:3], "pull", "pull", "pull", "delete"])
        self.assert_saved(device, "a")

    def test_unplugged_before_the_id_is_heard_with_another_perfetto_there(self):
        device = self.plug()
        device.shell(FOREIGN)
        theirs = device.running()
        device.unplug_after = "--background"
        self.assertIn("phone was unplugged", self.record("--start", "-o", "a", status=1))
        device.state = "device"
        self.record("--stop")
        self.assertEqual(device.log(), [WHOLE_RUN[0], *WHOLE_RUN])
        self.assertEqual((device.running(), device.files()), (theirs, [device.traces / "theirs"]))
        self.assertEqual((self.tmp / "a").read_bytes(), TRACE.read_bytes())

    def test_an_id_that_has_passed_to_another_perfetto(self):
        device = self.plug()
        self.record("--start", "-o", "a")
        device.switch_off()
        self.wait_until(lambda: not device.running())
        device.shell(FOREIGN)
        theirs = device.running()
        [ticket] = self.tmp.glob("state/*/*")
        ticket.write_bytes(ticket.read_bytes() + b"pid\0%d\0" % theirs[0])
        self.assertIn("Perfetto had ended early", self.record("--stop"))
        self.assertNotIn("signal", device.log())
        self.assertEqual(device.running(), theirs)

    def test_a_trace_that_has_vanished_is_given_up(self):
        device = self.plug()
        self.record("--start")
        device.files()[0].unlink()
        self.assertIn("there is no trace on the device", self.record("--stop", status=1))
        self.assert_clear(device)

    def test_a_leftover_is_saved_and_a_live_recording_is_left(self):
        device = self.plug()
        process = self.begin("-o", "a")
        self.assertNotIn("left behind", self.record("-o", "b"))
        self.assertIn("no recording has been started", self.record("--stop", status=1))
        self.assertEqual(len(device.running()), 1)
        process.kill()
        process.wait()
        self.assertIn("left behind", self.record("-o", "a", "--force"))
        self.assert_saved(device, "tickline-*.pftrace")
        self.assert_saved(device, "a")


class Cleanup(AdbCase):
    def test_the_order(self):
        device = self.plug()
        self.assertIn("restarted the tracing daemons of phone", self.record("--cleanup"))
        self.assertEqual(device.log(), ["root", *RESTART, "unroot"])

    def test_root_is_given_up_whichever_step_fails(self):
        for step in RESTART:
            device = self.plug(step)
            device.set(f"fail {step}")
            self.assertIn(f"cannot {step}: Unable", self.record("--cleanup", "--serial", step, status=1))
            self.assertEqual(device.log(), ["root", *RESTART, "unroot"])

    def test_ctrl_c_does_not_cut_it_short(self):
        device = self.plug()
        process = self.spawn("--cleanup")
        self.wait_until(device.log)
        os.killpg(process.pid, signal.SIGINT)
        process.wait(20)
        self.assertEqual(device.log(), ["root", *RESTART, "unroot"])

    def test_a_device_that_drops_away_is_brought_back(self):
        device = self.plug("127.0.0.1:5555")
        device.unplug_after = "stop traced;"
        self.record("--cleanup")
        self.assertEqual(device.log(), ["root", "connect", *RESTART[:2], "connect", *RESTART[1:],
                                        "unroot", "connect"])
        device = self.plug()
        device.set("sticks")
        self.record("--cleanup", "--serial", "phone")
        self.assertEqual(device.log(), ["root", "reconnect", *RESTART, "unroot", "reconnect"])

    def test_a_production_build_and_one_that_is_root(self):
        device = self.plug()
        device.set("root")
        self.assertIn("root already", self.record("--cleanup"))
        self.assertEqual(device.log(), RESTART)
        device.set("root", False)
        device.debuggable = False
        self.assertIn("cannot run as root in production builds", self.record("--cleanup", status=1))
        self.assertEqual(device.log()[len(RESTART):], ["root", "unroot"])

    def test_leftovers_are_saved_first_and_others_need_force(self):
        device = self.plug()
        process = self.begin("-o", "a")
        process.kill()
        process.wait()
        self.record("--cleanup")
        self.assertEqual(device.log(), [*WHOLE_RUN, "root", *RESTART, "unroot"])
        self.assert_saved(device, "a")
        device.shell(FOREIGN)
        self.assertIn("Perfetto is recording on the device", self.record("--cleanup", status=1))
        self.assertEqual(device.log().count("root"), 1)
        self.record("--cleanup", "--force")
        self.assertEqual(device.log().count("root"), 2)


if __name__ == "__main__":
    main()
