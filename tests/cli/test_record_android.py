"""What `record --android` says before it needs a device. adb is kept off PATH."""

from support import Case, main


class WithoutAdb(Case):
    def record(self, *args, status):
        env = {"PATH": str(self.tmp), "TICKLINE_STATE": str(self.tmp)}
        return self.tickline("record", *args, status=status, env=env).err

    def test_usage_errors(self):
        for line, message in [
            ("--cleanup", "--cleanup goes with --android"),
            ("--serial a", "--serial goes with --android"),
            ("--app a", "--app goes with --android"),
            ("--config a", "--config goes with --android"),
            ("--android --cleanup --start", "--cleanup does not go with --start"),
            ("--android --cleanup --stop", "--cleanup does not go with --stop"),
            ("--android --cleanup -- game", "--cleanup does not go with a program to run"),
            ("--android --cleanup -o a", "--cleanup does not go with --output"),
            ("--android --start --stop", "--start does not go with --stop"),
            ("--android --stop --app a", "--app does not go with --stop"),
            ("--android --config a --app b", "--app does not go with --config"),
            ("--android --pid 1", "--android does not go with --pid"),
            ("--android --rate 10", "does not go with"),
            ("--android --serial=", "--serial is empty"),
            *((f"--android --app={app}", "--app takes package names")
              for app in ("", "a,", 'a"}', "a;b", "$(a)")),
        ]:
            with self.subTest(line):
                self.assertIn(message, self.record(*line.split(), status=2))

    def test_adb_is_named_and_nothing_is_left(self):
        for mode in [], ["--start"], ["--cleanup"]:
            self.assertIn("adb is not on PATH", self.record("--android", *mode, status=1))
        self.assertEqual([path for path in self.tmp.rglob("*") if path.is_file()], [])

    def test_a_config_must_be_text(self):
        for data, message in [(b"", "c: the config is empty"),
                              (b"\n\x04\x08", "c: byte 1: found a control character"),
                              (b" " * (2 << 20), "c: the config is larger than 1 MiB")]:
            (self.tmp / "c").write_bytes(data)
            self.assertIn(message, self.record("--android", "--config", "c", status=1))
        self.assertIn("absent: cannot open", self.record("--android", "--config", "absent", status=1))


if __name__ == "__main__":
    main()
