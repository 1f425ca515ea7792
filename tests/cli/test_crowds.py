"""The ring under very many threads, processes, fibers and ids, and between users."""

import os
import resource
import shutil
import signal
import subprocess
import time
import unittest

from support import TICKLINE, main
from test_probe import PROGRAMS, ProbeCase

CROWDS = PROGRAMS / "crowds"


class Crowds(ProbeCase):
    def test_two_thousand_threads_at_once_lose_nothing(self):
        def as_users_have_it():
            resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

        self.record(CROWDS, "stampede", 10_000, preexec_fn=as_users_have_it)
        self.assertEqual(self.rows("select count(*) from slice where name = 'zone'"), [(20_000_000,)])

    def test_processes_that_fork_exec_and_crash_lose_nothing(self):
        self.record(CROWDS, "processes", 50_000)
        self.assertEqual(self.rows(
            "select zones, count(*) from (select count(*) as zones from slice s join track k on "
            "k.id = s.track_id where s.name = 'zone' and dur >= 0 group by upid) group by 1"),
            [(50_000, 64 + 16 + 16)])
        self.assertEqual(self.unfinished(), ["doomed"] * 16)

    def test_zones_follow_fibers_from_thread_to_thread(self):
        self.record(CROWDS, "fibers", 5000)
        self.assertEqual(self.tree(), {("scheduler", None): 3, ("task", None): 80_000,
                                       ("step", "task"): 80_000})
        self.assertEqual(self.rows(
            "select count(*) from slice s join track k on k.id = s.track_id "
            "where k.name = 'fiber ' || extract_arg(arg_set_id, 'fiber')"), [(80_000,)])

    def test_flows_waits_and_async_work_between_busy_threads(self):
        self.record(CROWDS, "relay", 20_000)
        self.assertEqual(self.rows(
            "select extract_arg(b.arg_set_id, 'number') - extract_arg(a.arg_set_id, 'number') as step, "
            "count(*) from flow join slice a on a.id = slice_out join slice b on b.id = slice_in "
            "where b.name = 'turn' group by 1"), [(1, 79_999)])
        self.assertEqual(self.rows("select count(*), sum(dur < 0), count(distinct track_id) < 4 as few "
                                   "from slice where name = 'request'"), [(80_000, 1, 1)])
        [(waits, woken, sound)] = self.rows(
            "select count(*), count(waker_utid), total(waker_utid != utid and signal_ts between ts "
            "and end_ts) from wait")
        self.assertEqual((waits, woken), (80_000, sound))
        self.assertEqual(self.rows("select count(*) from flow join slice on slice.id = slice_in "
                                   "where name = 'lock'"), [(woken,)])

    def test_spans_in_any_order_keep_their_times(self):
        self.record(CROWDS, "spans", 300_000, losses=True)
        self.assertEqual(self.rows("select count(*) from slice where name = ts || ' ' || dur"),
                         [(300_000,)])
        self.assertEqual(self.losses("t.tkl"), {"probe_spans_unsound": 1})

    def test_a_gap_that_hides_switches_of_fiber(self):
        with subprocess.Popen([TICKLINE, "record", "-o", "t.tkl", "--", CROWDS, "fiber-gap", "200000"],
                              cwd=self.tmp, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, bufsize=0) as recorder:
            recorder.stdout.readline()
            recorder.send_signal(signal.SIGSTOP)
            os.waitpid(recorder.pid, os.WUNTRACED)
            recorder.stdin.write(b"\n")
            recorder.stdout.readline()
            recorder.send_signal(signal.SIGCONT)
            while not (self.tmp / "t.tkl").exists() or not self.losses("t.tkl"):
                time.sleep(0.05)
            recorder.stdin.write(b"\n")
        self.assertEqual(self.rows(
            "select k.name as fiber, s.name, depth, dur >= 0 as ended from slice s join track k on "
            "k.id = s.track_id where k.type = 'fiber' order by ts"),
            [("fiber 1", "ends in the gap", 0, 0), ("fiber 2", "begins in the gap", 0, 1),
             ("fiber 1", "afterwards", 0, 1)])

    @unittest.skipUnless(os.geteuid() == 0, "only root can act as another user")
    def test_another_user_is_neither_read_nor_heard(self):
        self.tmp.chmod(0o755)
        shutil.copy(CROWDS, self.tmp)
        self.record("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                    self.tmp / "crowds", "zones", 1000, losses=True)
        self.assertEqual(self.tree(), {})
        self.assertRegex(self.done.err, r"belongs to another user.*: 1 \(")


if __name__ == "__main__":
    main()
