"""tickline record --view."""

import re
import socket

from support import BUILD, FIXTURES, WINDOWS, Case, linux_only, main
from viewing import Viewer, until

SWARM = BUILD / ("examples/swarm.exe" if WINDOWS else "examples/swarm")


class Live(Case):
    def zones_drawn(self, viewer, catalog):
        start, end = int(catalog["start"]), int(catalog["end"])
        streams = [stream for group in catalog["groups"] for row in group["rows"] for stream in row["streams"]]
        reply = until(lambda: (reply := viewer.ask(
            "timeline", start=start, to=end, shift=((end - start) >> 10).bit_length(),
            streams=",".join(stream for stream in streams if stream[0] == "z"))["sketches"])
            and not any("pending" in sketch for sketch in reply) and reply)
        return sum(count or 1 for sketch in reply for count in sketch["runs"][3::7])

    def test_a_program_is_followed_as_it_runs_and_can_be_seen_after(self):
        viewer = Viewer(self, "record", "--view", "--no-browser", "--no-system", "-o", "run.tkl", "--", SWARM, 1200)
        first = viewer.catalog()
        later = until(lambda: (catalog := viewer.ask("catalog"))["zones"] > first["zones"] and catalog)
        self.assertTrue(first["live"])
        self.assertGreater(int(later["end"]), int(first["end"]))
        self.assertGreaterEqual(self.zones_drawn(viewer, later), later["zones"])
        self.assertEqual(viewer.ask("losses")["losses"], [])
        last = until(lambda: not (catalog := viewer.ask("catalog"))["live"] and catalog)
        self.assertEqual(last["frames"]["count"], 1200)
        self.assertEqual(self.zones_drawn(viewer, last), self.value("run.tkl", "select count(*) from slice"))
        until(lambda: "still open" in viewer.said())
        viewer.stop()

    @linux_only("signals")
    def test_ctrl_c_ends_the_program_and_the_viewer(self):
        viewer = Viewer(self, "record", "--view", "--no-browser", "--no-system", "-o", "run.tkl", "--",
                        SWARM, 1_000_000)
        viewer.catalog()
        viewer.stop(status=128 + 2)
        self.assertIn("saved run.tkl", viewer.said())

    def test_an_unreal_connection_is_followed_and_then_the_next(self):
        viewer = Viewer(self, "record", "--unreal", "--port", 0, "--view", "--no-browser", "-o", "game.utrace")
        port = int(until(lambda: re.search(r"listening on 127.0.0.1:(\d+)", viewer.said()))[1])
        self.assertEqual(viewer.ask("status")["generation"], 0)
        for trace in [FIXTURES / "utrace/coroutine.utrace", FIXTURES / "utrace/scoped.utrace"]:
            zones, title = self.value(trace, "select count(*) from slice"), viewer.ask("status")["title"]
            with socket.create_connection(("127.0.0.1", port)) as game:
                game.sendall(trace.read_bytes() + b"\x40")  # and the start of a packet
                until(lambda: viewer.ask("status")["title"] != title)
                until(lambda: viewer.ask("catalog")["zones"] == zones)
                self.assertTrue(viewer.ask("catalog")["live"])
                self.assertNotIn("truncated_bytes", [loss["name"] for loss in viewer.ask("losses")["losses"]])
            until(lambda: not viewer.ask("catalog")["live"])
        viewer.stop()

    def test_what_it_does_not_go_with(self):
        self.assertIn("--view does not go with --last", self.tickline("record", "--view", "--last", "1s", status=2).err)
        self.assertIn("--no-browser goes with --view", self.tickline("record", "--no-browser", status=2).err)


if __name__ == "__main__":
    main()
