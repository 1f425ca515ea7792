"""spark/tickline_each.py on a real master and two workers, all on loopback. Run by `make test-spark`."""

import ctypes
import importlib.util
import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from support import FIXTURES, ROOT, TICKLINE, Case, main

MISSING = [name for name in ("pyspark", "pyarrow") if not importlib.util.find_spec(name)]
MISSING += [] if shutil.which("java") else ["java"]
JOB = ROOT / "spark/tickline_each.py"
PATIENCE_S = 400
PR_SET_PDEATHSIG = 1
TRACE_COUNT = 24

# The columns from `number` on differ in type between traces.
QUERY = """
create view size as select count(*) as n from slice;
select ts, name, n, 9223372036854775807 - n as wide, n / 3.0 as real, null as absent,
       iif(n % 2, n, 0.5) as number, iif(n % 2, 9007199254740993, 0.5) as mixed, iif(n = 5, 7, null) as rare
from slice, size where name != 'fatal' or json(name)"""
TYPES = {"trace": "string", "ts": "int64", "name": "string", "n": "int64", "wide": "int64", "real": "double",
         "absent": "string", "number": "double", "mixed": "string", "rare": "int64"}


def die_with_parent():
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def kill(process):
    """With its executors, which are in its group. Their Python workers end with their input."""
    if process.returncode is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@unittest.skipIf(MISSING, f"missing: {', '.join(MISSING)}")
class Cluster(Case):
    def setUp(self):
        super().setUp()
        # Java cannot be trusted with the characters in the usual name.
        self.tmp = Path(tempfile.mkdtemp(prefix="tickline-spark-"))
        self.addCleanup(shutil.rmtree, self.tmp, ignore_errors=True)
        self.home = Path(importlib.util.find_spec("pyspark").origin).parent
        self.environment = {
            **os.environ, "SPARK_HOME": str(self.home), "SPARK_CONF_DIR": str(self.tmp), "TMPDIR": str(self.tmp),
            "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "127.0.0.1", "SPARK_LOCAL_DIRS": str(self.tmp),
            "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false", "PYSPARK_PYTHON": sys.executable,
            "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData "
                                 f"-Djava.io.tmpdir={self.tmp}"}
        (self.tmp / "log4j2.properties").write_text(
            "rootLogger.level=info\nrootLogger.appenderRef.all.ref=all\n"
            "appender.all.type=Console\nappender.all.name=all\nappender.all.target=SYSTEM_ERR\n")

    def start(self, name, program, *args):
        with open(self.tmp / f"{name}.log", "w") as log:
            process = subprocess.Popen([self.home / "bin" / program, *args], stdin=subprocess.DEVNULL, stdout=log,
                                       stderr=log, cwd=self.tmp, env=self.environment, start_new_session=True,
                                       preexec_fn=die_with_parent)
        process.log = self.tmp / f"{name}.log"
        self.addCleanup(kill, process)
        return process

    def daemon(self, name, main_class, *args):
        return self.start(name, "spark-class", f"org.apache.spark.deploy.{main_class}",
                          "--host", "127.0.0.1", "--port", "0", "--webui-port", "0", *args)

    def wait_for(self, process, pattern):
        deadline = time.monotonic() + PATIENCE_S
        while not (found := re.search(pattern, log := process.log.read_text(errors="replace"), re.DOTALL)):
            self.assertTrue(process.poll() is None and time.monotonic() < deadline, f"no {pattern}:\n{log[-6000:]}")
            time.sleep(0.02)
        return found

    def submit(self, url, output):
        settings = {"ui.enabled": "false", "driver.host": "127.0.0.1", "driver.bindAddress": "127.0.0.1",
                    "scheduler.minRegisteredResourcesRatio": 1, "cores.max": 2, "locality.wait": "0s",
                    "sql.files.minPartitionNum": 6}
        return self.start(output, "spark-submit", "--master", url,
                          *(f"--conf=spark.{key}={value}" for key, value in settings.items()),
                          JOB, "--tickline", TICKLINE, "-o", self.tmp / output,
                          QUERY, self.tmp / "traces")

    def make_traces(self):
        folder = self.tmp / "traces"
        (folder / "a 100%").mkdir(parents=True)

        def write(name, zones):
            (folder / name).write_text(json.dumps([
                {"ph": "X", "pid": 1, "tid": 1, "ts": 1798900000000001 + 2 * i, "dur": 1, "name": zone}
                for i, zone in enumerate(zones)]))

        for count in range(1, TRACE_COUNT):
            write(f"a 100%/{count}.json", [f'=é "{i}",\n\u2028' for i in range(count)])
        write("half-way.json", ["fine", "fatal"])
        (folder / "empty").touch()
        (folder / "notes.txt").write_text("no trace\n")
        shutil.copy(FIXTURES / "json/damaged.json", folder)
        shutil.copy(FIXTURES / "wrappers/known.zip", folder)  # needs a library that is loaded late
        return folder

    def check(self, driver, output, each):
        from pyarrow import parquet

        self.assertEqual(driver.wait(PATIENCE_S), 1)
        self.wait_for(driver, "traces that failed: 3;")
        rows, failed, warnings = (parquet.read_table(self.tmp / output / name) for name in ("rows", "failed", "warnings"))
        self.assertEqual({field.name: str(field.type) for field in rows.schema}, TYPES)
        expected = [{**row, "mixed": str(row["mixed"])} for row in json.loads(each.stdout)]
        self.assertGreater(len(expected), 300)
        self.assertCountEqual(rows.to_pylist(), expected)

        causes = {Path(row["trace"]).name: row["message"] for row in failed.to_pylist()}
        self.assertEqual(sorted(causes), ["empty", "half-way.json", "notes.txt"])
        for name in ("half-way.json", "notes.txt"):
            self.assertIn(f"{name}: {causes[name]}\n", each.err)
        self.assertEqual([f"tickline: warning: {row['trace']}: {row['message']}" for row in warnings.to_pylist()],
                         [line for line in each.err.split("\n") if "warning" in line])

    def test_a_bad_query_is_refused_before_spark_starts(self):
        for query, message in (("select nope from slice", "query: line 1, column 8: no such column: nope"),
                               ("select 1 as Trace", "distinct column names")):
            with self.assertRaisesRegex(SystemExit, message):
                runpy.run_path(JOB)["columns_of"](TICKLINE, [query])

    def test_the_shipped_program_uses_no_library_of_this_machine(self):
        runpy.run_path(JOB)["pack"](TICKLINE, self.tmp / "packed")
        subprocess.run(["tar", "xzf", "packed"], cwd=self.tmp, check=True)
        done = subprocess.run(["./loader", "--library-path", ".", "./tickline", "summary", FIXTURES / "wrappers/known.zip"],
                              cwd=self.tmp, env={"LD_DEBUG": "libs"}, capture_output=True, text=True, check=True)
        self.assertRegex(done.stderr, r"calling init: \./libzip")
        self.assertNotRegex(done.stderr, "calling init: /")

    def test_equals_each_with_and_without_a_killed_worker(self):
        each = self.tickline("sql", "--each", "--format=json", QUERY, self.make_traces(), status=1)
        url = self.wait_for(self.daemon("master", "master.Master"), r"master at (spark://127\.0\.0\.1:\d+)\n")[1]
        workers = [self.daemon(name, "worker.Worker", "--cores", "1", "--memory", "1g",
                               "--work-dir", self.tmp / name, url) for name in ("one", "two")]

        self.check(self.submit(url, "whole"), "whole", each)

        # It dies with some answers stored, and others still to come.
        driver = self.submit(url, "killed")
        executor = self.wait_for(driver, r"Finished task \S+ in stage 0\.0 [^\n]*\(executor (\d)\)")[1]
        port = self.wait_for(driver, rf"Executor added: \S+/{executor} on worker-\S+-(\d+) ")[1]
        [victim] = [worker for worker in workers if f"worker 127.0.0.1:{port} " in worker.log.read_text()]
        kill(victim)
        self.check(driver, "killed", each)
        self.wait_for(driver, rf"Lost executor {executor} .*Finished task")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))  # so that the clean-ups run
    signal.signal(signal.SIGINT, lambda *_: sys.exit("interrupted"))
    main()
