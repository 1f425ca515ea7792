"""What is peculiar to recording on Windows."""

import os
import pty
import re
import shutil
import subprocess

from support import BUILD, ROOT, TICKLINE, main
from test_probe import OWNED, PLUGIN, PROGRAMS, SCENES, ProbeCase, native, pairs
from test_record import RunningCase

CONTROL_C_EXIT = 0x3a  # all that Wine passes on of 0xc000013a


class Starting(ProbeCase):
    def assert_arguments_arrive(self, command, words):
        self.record(*command, *words)
        self.assertEqual(self.done.out.split("\0"), [*words, ""])

    def test_arguments_arrive_as_they_were_given(self):
        self.assert_arguments_arrive([SCENES, "arguments"], [
            "", "two words", 'a"b', '"', "\\", "a b\\", 'a\\\\"b', "a\\\\b c", "\t", "a\nb", "*",
            "%PATH%", "a&b", "é日本😀"])

    def test_a_program_whose_name_is_not_ascii(self):
        (self.tmp / "ü ber").mkdir()
        shutil.copy(SCENES, self.tmp / "ü ber/ゲーム 1.0.exe")
        for name in "ü ber/ゲーム 1.0", "ü ber\\ゲーム 1.0.exe":
            self.record(name, "pairs", 1, "😀")
            self.assertEqual(self.tree(), pairs(1))
            [(process, line)] = self.rows("select name, cmdline from process where pid > 0")
            self.assertEqual(process, "ゲーム 1.0.exe")
            self.assertTrue(line.endswith("\\ü ber\\ゲーム 1.0.exe pairs 1 😀"), line)

    def test_a_batch_file_takes_its_arguments_as_text(self):
        (self.tmp / "my game.cmd").write_text(f"@{native(SCENES)} arguments %*\r\n")
        self.assert_arguments_arrive(["my game"], ["a b", "", "a&b", "x>y", "(", "c d\\"])
        for word in 'a"b', "%PATH%", "a\nb":
            done = self.tickline("record", "--", "my game", word, status=1)
            self.assertIn("cmd.exe would act on", done.err)
        self.assertEqual(self.files(), ["my game.cmd", "t.tkl"])

    def test_the_whole_exit_code_is_passed_on(self):
        self.record(SCENES, "print-full-status", native(TICKLINE) + ".exe")
        self.assertEqual(self.done.out, "c0000005\n")


class Probe(ProbeCase):
    def test_programs_killed_before_the_recorder_has_seen_them(self):
        self.record(SCENES, "unseen", 5)
        self.assertEqual(self.tree(), pairs(500, "open"))
        self.assertEqual(self.unfinished(), ["open"] * 5)

    def test_libraries_come_and_go_in_a_program_with_no_probe(self):
        for name in "first.dll", "second.dll":
            shutil.copy(PLUGIN, self.tmp / name)
        self.record(PROGRAMS / "plugin_host", ".\\first.dll", ".\\second.dll")
        self.assertEqual(self.rows(f"select count(*) from {OWNED} group by utid"), [(3,), (3,)])
        self.assertEqual(self.rows(f"select count(distinct upid) from {OWNED}"), [(1,)])

    def test_terminated_threads(self):
        self.record(SCENES, "terminate-threads", 50)
        self.assertEqual(self.tree(), {("outer", "open"): 500, ("outer", None): 50,
                                       ("inner", "outer"): 550})
        # The name is cut between characters.
        self.assertEqual(self.rows(f"select t.name, count(distinct utid) from {OWNED} "
                                   "where s.name = 'open' group by 1"), [("1234567890日", 50)])

    def test_the_last_error_is_kept(self):
        self.record(SCENES, "last-error")
        self.assertEqual(self.tree(), pairs(200_000))

    def test_the_one_file_needs_no_flags_and_only_the_systems_libraries(self):
        subprocess.run(["x86_64-w64-mingw32-gcc-win32", "-Werror", "-DTICKLINE_ENABLE", "-shared",
                        f"-I{ROOT}/include", ROOT / "tests/programs/plugin.c",
                        BUILD / "tickline-probe.c", "-o", "one.dll"], cwd=self.tmp, check=True)
        self.record(SCENES, "plugin", ".\\one.dll")
        self.assertEqual(self.tree()[("plugin", "host")], 2)
        headers = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", "one.dll"],
                                          cwd=self.tmp, text=True)
        self.assertEqual(set(re.findall(r"dll name: (\S+)", headers.lower())),
                         {"kernel32.dll", "advapi32.dll", "msvcrt.dll"})


class Mailbox(ProbeCase):
    """Wine has one user, so these check what Windows is told, and what the probe makes of it."""

    def test_it_admits_this_user_alone(self):
        self.record(SCENES, "security")
        user, mailbox, bell = self.done.out.split()
        for security in mailbox, bell:
            self.assertRegex(security, rf"^O:{user}D:\(A;;\w+;;;{user}\)$")

    def test_another_users_gets_nothing(self):
        for owner, letters in ("us", "2\n"), ("S-1-5-21-1-2-3-4", "0\n"):
            self.record(SCENES, "mailbox-of", owner)
            self.assertEqual(self.done.out, letters)

    def test_bad_letters_are_counted(self):
        self.record(SCENES, "bad-letters", 20_000, losses=True)
        self.assertEqual(self.losses("t.tkl"), {"probe_connections_failed": 20_000})
        self.assertEqual(self.tree(), pairs(1))


class CtrlC(RunningCase):
    def test_a_program_on_our_console_decides_for_itself(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        done = subprocess.run([TICKLINE, "record", "-o", "t.tkl", "--", SCENES, "press-ctrl-c"],
                              cwd=self.tmp, stdin=terminal, stdout=terminal, stderr=terminal,
                              start_new_session=True, timeout=120)
        self.assertEqual((done.returncode, self.tree(), self.losses("t.tkl")), (5, pairs(2), {}))

    def test_a_program_with_no_console_or_window_is_ended(self):
        self.start(SCENES, "burst", 0)
        self.interrupt()
        self.assertEqual(self.recorder.wait(), CONTROL_C_EXIT)
        self.assertEqual((self.tree(), self.losses("t.tkl")), (pairs(1), {}))


if __name__ == "__main__":
    main()
