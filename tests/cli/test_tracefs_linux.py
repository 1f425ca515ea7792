"""What `record` adds from tracefs, and what it leaves there. Only a guest's tracefs is used."""

import guest
from support import BUILD, TICKLINE, Case, main

PROGRAMS = [TICKLINE, BUILD / "tests/programs/rivals", BUILD / "tests/programs/marker_scenes"]
PRELUDE = """T=/sys/kernel/tracing
RECORD="tickline record --rate 1" # samples are slow under emulation
export TICKLINE_STATE=/tmp/state$(id -u) ASAN_OPTIONS=detect_leaks=0:symbolize=0
settings() {
    (cd $T; grep -r '' trace_clock tracing_on current_tracer set_event set_event_pid trace_options \
        buffer_size_kb; ls instances; ls $TICKLINE_STATE/tickline || :) 2>/dev/null
}
await() { for _ in $(seq 200); do eval "$1" && return; sleep 0.05; done; cat ./*.err >&2; false; }
begin() { # a recorder, as $recorder
    name=$1; shift
    $RECORD -o $name --duration 100s "$@" 2>$name.err & recorder=$!
    await "grep -qs 'recording for' $name.err"
}
end() { kill -${1:-TERM} $recorder; wait $recorder; }
"""
MARK = "TICKLINE_BACKEND=atrace marker_scenes game"


def watched(script, setup="", cleanup=""):
    return guest.Job(f"{PRELUDE}{setup}\nsettings >before\n{script}\nsettings >after\n{cleanup}")


JOBS = {
    "unmounted": guest.Job(PRELUDE + "mkdir -pm 1777 /dev/shm; $RECORD -o t -- true"),
    "off": watched("TICKLINE_TRACEFS=off $RECORD -o t -- ls $T/instances",
                   setup="mount -t tracefs none $T"),
    "first": guest.Job(PRELUDE + "cat $T/buffer_size_kb; $RECORD -o t -- true; cat $T/buffer_size_kb"),
    "user": guest.Job(PRELUDE + "$RECORD -o t -- rivals game 2", as_root=False),
    "container": watched("unshare -pf --mount-proc $RECORD -o t -- true"),
    "game": watched("""rivals hog & hog=$!
        tickline record -o t -- rivals game 20
        $RECORD -o all --all -- rivals game 5
        kill $hog"""),
    "markers": watched(f"""begin t; {MARK}; TICKLINE_BACKEND=gpuvis marker_scenes game
        rivals game 5; end INT""", setup="echo 0 >$T/tracing_on; echo global >$T/trace_clock",
                       cleanup="echo 1 >$T/tracing_on; echo local >$T/trace_clock"),
    "pid": watched("""TICKLINE_BACKEND=atrace rivals game 9999 & game=$!
        await '[ $(ls /proc/$game/task | wc -l) = 2 ]'
        begin t --pid $game; sleep 0.5; end; kill $game; wait $game || :""", cleanup="echo >$T/trace"),
    "background": watched("tickline record --start; rivals game 3; tickline record --stop -o t"),
    "flight": watched("tickline record --last 10s -o t -- rivals game 3"),
    "two": watched(f"""begin a; first=$recorder; {MARK}
        $RECORD -o b -- rivals game 5 2>b.err
        ls $T/instances >instances; {MARK}; recorder=$first; end"""),
    "killed": watched(f"""$RECORD -o t -- sh -c \
            'rivals game 20; sleep 1.5; kill -KILL $PPID; sleep 0.1; rivals game 3; {MARK}; : >done' || :
        await '[ -e done ]'; settings >left
        (cd /proc; $RECORD -o /tmp/kept -- true 2>&1) >refused; settings >still
        $RECORD -o next -- true; mv *-leftover.tkl leftover"""),
    "lost": watched("""begin t --all; echo 8 >$(echo $T/instances/*)/buffer_size_kb
        kill -STOP $recorder; TICKLINE_GROUP=apart rivals game 40; kill -CONT $recorder; sleep 0.2
        cat $T/instances/*/per_cpu/*/stats >stats; end"""),
    "in use": watched(
        "$RECORD -o t -- rivals game 3; cat $T/trace >top; cat $T/instances/theirs/trace >theirs",
        setup="""echo 1 >$T/events/task/task_rename/enable; echo precious >$T/trace_marker
            mkdir $T/instances/theirs; echo precious >$T/instances/theirs/trace_marker""",
        cleanup="echo 0 >$T/events/enable; rmdir $T/instances/theirs"),
    "unread": watched("$RECORD -o t -- true; cat $T/trace >top", cleanup="echo >$T/trace"),
    "taken": watched("""begin t; echo 1 >$T/events/task/task_rename/enable; sleep 0.2
        echo precious >$T/trace_marker; sleep 0.2; end; cat $T/trace >top"""),
}
if "TICKLINE_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text():
    # Each program then takes seconds to start.
    JOBS = {name: JOBS[name] for name in ("unmounted", "off", "first", "markers", "killed")}

STATES = ("select distinct name from thread_state join thread using (utid) order by 1")
WAKERS = ("select w.name, count(*) as n from thread_state s join thread t on t.utid = s.utid "
          "join thread w on w.utid = s.waker_utid where t.name = '{}' group by 1")
UPDATES = "select count(*) from slice where name = 'Update' and dur > 0"


@guest.needs_guest
class InKernel(Case):
    @classmethod
    def setUpClass(cls):
        cls.results = guest.run(JOBS, PROGRAMS)

    def job(self, name, restores=True):
        """Its files are then in self.tmp."""
        if name not in JOBS:
            self.skipTest("too slow under a sanitizer")
        result = self.results[name]
        self.assertEqual(result.status, 0, result.err)
        for file, content in result.files.items():
            (self.tmp / file).write_bytes(content)
        if restores and "before" in result.files:
            self.assertIn("trace_clock:", self.text("before"))
            self.assertEqual(self.text("before"), self.text("after"))
        return result

    def text(self, file):
        return (self.tmp / file).read_text()

    def with_states(self, trace):
        return {name for name, in self.sql(trace, STATES)}

    def wakers(self, trace, thread):
        return dict(self.sql(trace, WAKERS.format(thread)))

    def test_what_is_refused_takes_one_line(self):
        for name, remedy in (("unmounted", "mount -t tracefs"), ("user", "run as root"),
                             ("container", "outside this container")):
            [line] = [line for line in self.job(name).err.split("\n") if "recording without" in line]
            self.assertIn("wakers", line)
            if name != "user":  # who is told how to allow perf events
                self.assertIn(remedy, line)
        self.job("user")
        self.assertEqual(self.value("t", "select count(*) from slice where name = 'Work'"), 2)

    def test_off(self):
        result = self.job("off")
        self.assertEqual(result.out, "")
        self.assertNotIn("without", result.err)
        self.assertIn("expanded", self.text("after"))  # as it is until anything is traced

    def test_the_top_level_keeps_the_size_that_it_promised(self):
        before, after = self.job("first").out.splitlines()
        self.assertAlmostEqual(int(before.split()[-1].rstrip(")")), int(after), delta=8)

    def test_wakers_are_on_the_rows_and_the_clock_of_the_zones(self):
        self.assertNotIn("without", self.job("game").err)
        self.assertEqual(self.losses("t"), {})
        self.assertGreater(self.value("t", "select count(*) from perf_sample join thread_track using (utid) "
                                           "join thread using (utid) where thread.name = 'game'"), 0)
        self.assertEqual(self.value("t", """select count(distinct z.id) from slice z
            join thread_track t on t.id = z.track_id join thread_state s on s.utid = t.utid
            join thread w on w.utid = s.waker_utid
            where z.name = 'Wait' and w.name = 'loader' and s.ts between z.ts and z.ts + z.dur"""), 20)
        self.assertGreaterEqual(self.wakers("t", "loader")["swapper"], 20)  # its timer
        self.assertNotIn("hog", self.wakers("t", "loader"))

    def test_whoever_preempts_is_named_but_not_followed(self):
        self.job("game")
        self.assertEqual(self.with_states("t"), {"game", "loader", "helper"})
        self.assertGreaterEqual(self.value("t", """select count(*) from sched ours
            join thread g on g.utid = ours.utid and g.name = 'game'
            join sched theirs on theirs.cpu = ours.cpu and theirs.ts = ours.ts + ours.dur
            join thread h on h.utid = theirs.utid join process p on p.upid = h.upid
            where ours.end_state in ('R', 'R+') and h.name = 'hog' and p.name = 'hog'"""), 10)
        stays = self.sql("t", "select ts, dur from sched where cpu = 0 and dur > 0 order by ts")
        self.assertEqual([a for a, b in zip(stays, stays[1:]) if sum(a) > b[0]], [])
        self.assertEqual(self.value("t", "select count(distinct upid) from thread "
                                         "where name in ('game', 'loader')"), 1)

    def test_all(self):
        self.job("game")
        self.assertLessEqual({"game", "loader", "helper", "hog"}, self.with_states("all"))
        self.assertEqual(self.losses("all"), {})

    def test_bare_record_has_markers_and_ends_at_ctrl_c(self):
        self.job("markers")
        self.assertEqual(self.value("t", UPDATES), 6)
        self.assertEqual(self.value("t", "select count(*) from frame"), 6)
        self.assertEqual(self.with_states("t"), {"game", "loader", "helper"})
        self.assertEqual(self.value("t", "select max(ts) < (select min(ts) from slice where name = 'Work') "
                                         "from slice where name = 'Update'"), 1)

    def test_pid_follows_the_threads_that_were_there(self):
        self.job("pid")
        self.assertEqual(self.with_states("t"), {"game", "loader"})
        self.assertGreater(self.wakers("t", "game")["loader"], 3)

    def test_start_and_stop(self):
        self.job("background")
        self.assertGreaterEqual(self.wakers("t", "game")["loader"], 3)

    def test_flight_recorder(self):
        self.assertIn("without GPU events and markers", self.job("flight").err)
        self.assertGreaterEqual(self.wakers("t", "game")["loader"], 3)

    def test_two_recorders(self):
        self.job("two")
        self.assertEqual(self.text("instances").count("tickline-"), 1)
        self.assertIn("without markers", self.text("b.err"))
        self.assertEqual(self.value("a", UPDATES), 6)
        self.assertGreaterEqual(self.wakers("b", "game")["loader"], 5)

    def test_a_killed_recorder_is_saved_and_then_cleared(self):
        result = self.job("killed")
        self.assertGreaterEqual(self.wakers("t", "game")["loader"], 19)
        self.assertIn("[mono]", self.text("left"))
        self.assertIn("stays in tracefs", self.text("refused"))  # with nowhere to save it
        self.assertEqual(self.text("left"), self.text("still"))
        self.assertIn("-leftover.tkl", result.err)
        self.assertGreaterEqual(self.wakers("leftover", "game")["loader"], 3)
        self.assertEqual(self.value("leftover", UPDATES), 3)
        self.assertNotIn("tickline", self.with_states("leftover"))

    def test_lost_events_are_counted(self):
        self.job("lost")
        lost = sum(int(line.split()[1]) for line in self.text("stats").split("\n")
                   if line.startswith("overrun:"))
        self.assertGreater(lost, 0)
        self.assertGreaterEqual(self.losses("t")["ftrace_events_lost"], lost)
        self.assertLess(self.losses("t")["ftrace_events_lost"], 2 * lost)

    def test_someone_elses_tracing_is_left_alone(self):
        self.assertIn("without markers", self.job("in use").err)
        self.assertRegex(self.text("top"), "(?s)precious.*newcomm=loader")
        self.assertIn("precious", self.text("theirs"))
        self.assertGreaterEqual(self.wakers("t", "game")["loader"], 3)
        self.assertIn("without markers", self.job("unread").err)
        self.assertIn("precious", self.text("top"))

    def test_the_top_level_goes_to_whoever_wants_it(self):
        self.job("taken", restores=False)
        self.assertIn("precious", self.text("top"))
        self.assertNotIn("tickline-", self.text("after"))
        self.assertEqual(self.losses("t"), {"markers_cut_off": 1})
        self.assertEqual([gap[0] for gap in self.gaps("t")], ["markers_cut_off"])


if __name__ == "__main__":
    main()
