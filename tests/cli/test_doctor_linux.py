"""`doctor` says what `record` then does."""

import os

import guest
from support import TICKLINE, Case, main


class Here(Case):
    def abilities(self, **environment):
        return {row["name"]: row["remedy"] for row in self.json("doctor", env={**os.environ, **environment})}

    def test_it_agrees_with_record(self):
        remedy = self.abilities(PATH="")["samples"]
        said = self.tickline("record", "-o", "t.tkl", "--", "true").err
        self.assertEqual(remedy is None, "recording without" not in said)

    def test_tools_are_looked_for(self):
        absent = self.abilities(PATH=str(self.tmp))
        self.assertEqual((absent["probe"], absent["attach"], absent["wakers"]),
                         (None, None, "unset TICKLINE_TRACEFS"))
        self.assertIn("lttng-tools", absent["lttng"])
        self.assertIn("platform tools", absent["android"])
        for tool in "adb", "lttng":
            (self.tmp / tool).symlink_to("/bin/true")
        present = self.abilities(PATH=str(self.tmp))
        self.assertEqual((present["lttng"], present["android"]), (None, None))


@guest.needs_guest
class InAGuest(Case):
    def test_each_remedy_allows_what_it_says(self):
        doctor = guest.Job("tickline doctor --format tsv", as_root=False)
        results = guest.run({
            "a": guest.Job("sysctl kernel.perf_event_paranoid=3; tickline doctor --format tsv"), "b": doctor,
            "c": guest.Job("sysctl kernel.perf_event_paranoid=2"), "d": doctor,
            "e": guest.Job("sysctl kernel.perf_event_paranoid=0"), "f": doctor,
            "g": guest.Job("mount -t tracefs none /sys/kernel/tracing; tickline doctor --format tsv"),
        }, programs=[TICKLINE])
        for job, line in [("a", "0\twakers\t.*mount -t tracefs"), ("b", "0\tsamples\t.*paranoid=2"),
                          ("d", "1\tsamples"), ("d", "0\tall\t.*paranoid=0"), ("f", "1\tall"),
                          ("f", "0\twakers\t.*root"), ("g", "1\twakers")]:
            self.assertRegex(results[job].out, line)


if __name__ == "__main__":
    main()
