"""What programs/marks.c becomes, whichever back end carried it: for each topic, a query and its rows."""

# Each zone's place: its thread's name, else its track's.
ZONES = """(select s.*, p.name as parent, k.type, coalesce(t.name, k.name) as place from slice s
    join track k on k.id = s.track_id left join thread t on t.utid = k.utid
    left join slice p on p.id = s.parent_id where s.name != 'tickline: stall')"""


def zones(condition):
    return (f"select place, name, parent, count(*) from {ZONES} where dur >= 0 and {condition} "
            "group by 1, 2, 3 order by 1, 2")


TOPICS = {
    "zones": (zones("type = 'thread_execution'"), [
        ("Main", "finish", None, 1), ("Main", "level 1", "tick", 3), ("Main", "moment", "level 1", 3),
        ("Main", "submit", None, 1), ("Main", "tick", None, 3), ("Worker", "job", None, 1)]),
    "categories": ("select name, category from slice where category is not null order by 1",
                   [("finish", "wait"), ("job", "jobs")]),
    "arguments": ("select s.name, key, coalesce(int_value, real_value, string_value) as v, count(*) "
                  "from slice s join args using (arg_set_id) group by 1, 2, 3 order by 1, 2, 3", [
        ("level 1", "map", "docks", 3), ("level 1", "ratio", 0.25, 3), ("tick", "number", -1, 1),
        ("tick", "number", 0, 1), ("tick", "number", 1, 1)]),
    "counters": ("select name, value from counter c join counter_track k on k.id = c.track_id "
                 "order by ts", [("load", 0.5), ("load", 1.5), ("load", 2.5)]),
    "frames": ("select series, number, (select count(*) from slice s where name = 'tick' and "
               "s.ts >= f.ts and s.end_ts <= f.end_ts) as ticks from frame f order by ts",
               [("game", number, 1) for number in range(3)]),
    "logs": ("select t.name, level, message from log join thread t using (utid) order by ts",
             [("Main", "warning", "low on memory"), ("Main", "40", "a level of its own")]),
    "async": (f"select name, depth, count(distinct track_id) from {ZONES} where type = 'async' "
              "and dur > 0 group by 1, 2", [("download", 0, 2)]),
    "flows": ("select a.name as source, b.name as target from flow join slice a on a.id = slice_out "
              "join slice b on b.id = slice_in order by 1", [("job", "finish"), ("submit", "job")]),
    "waits": ("select w.name, a.name as waiter, b.name as waker, signal_ts between w.ts and w.end_ts "
              "as within from wait w join thread a using (utid) join thread b on b.utid = waker_utid",
              [("finish", "Main", "Worker", 1)]),
    "fibers": (zones("type = 'fiber'"),
               [("fiber 1", "resumed", "script", 1), ("fiber 1", "script", None, 1)]),
    "spans": (f"select place, name, parent, dur from {ZONES} where type like '%spans' order by 1, ts", [
        ("GPU", "scene", None, 500_000), ("GPU", "shadows", "scene", 200_000),
        ("GPU", "copy", None, 300_000), ("Main", "earlier", None, 50_000)]),
    # They were reported just before the first log, a millisecond after the first one's start.
    "span clock": ("select (select min(ts) from log) - ts between 900000 and 1000000000 from slice "
                   "where name = 'scene'", [(1,)]),
}


def check_marks(case, trace, topics=TOPICS):
    for topic in topics:
        query, rows = TOPICS[topic]
        with case.subTest(topic):
            case.assertEqual(case.sql(trace, query), rows)
