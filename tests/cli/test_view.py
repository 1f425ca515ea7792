"""tickline view as a server: whom it answers, and how it starts and stops."""

import concurrent.futures
import os
import re
import shutil
import socket
import subprocess

from support import FIXTURES, Case, linux_only, main
from viewing import Viewer, until, view

TRACE = FIXTURES / "utrace/frames.utrace"
ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"
UI = "https://ui.perfetto.dev"


class Guards(Case):
    def setUp(self):
        super().setUp()
        self.viewer = view(self, TRACE)
        self.api = f"/api/catalog?token={self.viewer.token}"

    def tearDown(self):
        self.viewer.stop()

    def test_data_needs_the_token(self):
        viewer, token = self.viewer, self.viewer.token
        self.assertRegex(viewer.address, r"^http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}$")
        self.assertNotEqual(token, view(self, TRACE).token)
        for query in ["", "?token=", f"?token={token[:-1]}", f"?token={token}0", f"?token={'0' * 32}"]:
            for name in ["catalog", "status", "sql"]:
                self.assertEqual(viewer.get(f"/api/{name}{query}", b"select 1").status, 403)
        for query in ["?once=", f"?once={'0' * 32}"]:
            self.assertEqual(viewer.get("/" + query).status, 403)
        page = viewer.get("/")
        self.assertEqual(page.status, 200)
        self.assertNotIn(token.encode(), page.data)
        self.assertIn("default-src 'self'", page.headers["Content-Security-Policy"])
        self.assertEqual(page.headers["Referrer-Policy"], "no-referrer")

    def test_a_foreign_host_or_origin_is_refused_and_a_tunnel_is_not(self):
        get, port = self.viewer.get, self.viewer.port
        for host in ["example.com", f"example.com:{port}", "localhost.example.com", "127.0.0.1.example.com",
                     "localhost:1@example.com", "127.0.0.10"]:
            self.assertEqual([get(path, Host=host).status for path in (self.api, "/")], [403, 403], host)
        for origin in ["http://example.com", "null", "http://127.0.0.1:1", f"https://127.0.0.1:{port}", UI]:
            for method in ["GET", "POST", "OPTIONS"]:
                reply = get(self.api, method=method, Origin=origin, **{"Access-Control-Request-Method": "GET"})
                self.assertEqual(reply.status, 403, origin)
                self.assertNotIn("Access-Control-Allow-Origin", reply.headers)
        for host in [f"127.0.0.1:{port}", "localhost:8080", "[::1]:8080", "localhost"]:
            self.assertEqual(get(self.api, Host=host, Origin=f"http://{host}").status, 200, host)

    def test_only_the_page_is_served(self):
        (self.tmp / "secret.txt").write_text("secret")
        for path in ["/secret.txt", "/%2e%2e/secret.txt", "/timeline/", "/tsconfig.json"]:
            self.assertEqual(self.viewer.get(path).status, 404, path)

    def test_sql_touches_no_file(self):
        for query in ["attach 'made.db' as other", "vacuum into 'made.db'", "select load_extension('made')",
                      "select writefile('made', 'x')", "pragma temp_store_directory = '.'", "delete from slice"]:
            self.viewer.ask("sql", query, status=400)
        self.assertEqual(self.files(), [])

    def test_sql_can_be_cancelled_and_holds_nothing_up_meanwhile(self):
        ask = self.viewer.ask
        with concurrent.futures.ThreadPoolExecutor() as pool:
            running = pool.submit(ask, "sql", ENDLESS, status=400, job=7, serial=1)
            for other_job in range(8, 20):
                ask("cancel", job=other_job, serial=2)
                ask("timeline", start=0, to=100, shift=0, streams="z0")
                ask("losses")
            self.assertEqual(ask("sql", "select 1")["rows"], [[["1"]]])
            self.assertFalse(running.done())
            until(lambda: ask("cancel", job=7, serial=2) and running.done())
            self.assertRegex(running.result(), "interrupted|cancelled")

    def test_bad_requests_get_their_cause(self):
        ask = self.viewer.ask
        self.assertIn("no such question", ask("nothing", status=400))
        self.assertIn('"shift"', ask("timeline", start=0, to=1, shift=99, status=400))
        self.assertIn("32768 cells", ask("timeline", start=0, to=1 << 40, shift=0, status=400))
        self.assertIn("32768 cells", ask("timeline", start=1, to=0, shift=0, status=400))
        self.assertIn('"stream"', ask("row", stream="z999", ordinal=0, status=400))
        self.assertIn("1024 bytes", ask("matches", "x" * 1025, status=400))
        self.assertIn("no such column: x", ask("sql", "select x", status=400))
        self.assertIn("4 MiB", ask("sql", " " * ((4 << 20) + 1), status=413))


class Starting(Case):
    def test_a_chosen_port_and_one_that_is_taken(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            port = taken.getsockname()[1]
            refused = self.tickline("view", "--no-browser", "--port", port, TRACE, status=1)
        self.assertIn(f"cannot listen on 127.0.0.1:{port}", refused.err)
        self.assertEqual(refused.out, "")
        self.assertEqual(view(self, TRACE, "--port", port).port, port)
        self.tickline("view", "--port", 65536, TRACE, status=2)

    @linux_only("shell scripts")
    def test_the_browser_gets_an_address_that_works_once(self):
        script = self.tmp / "browser"
        script.write_text('#!/bin/sh\necho "$@" >opening && mv opening opened\n')
        script.chmod(0o755)
        viewer = Viewer(self, "view", TRACE, env={**os.environ, "BROWSER": str(script)})
        until((self.tmp / "opened").exists)
        opened = (self.tmp / "opened").read_text().strip()
        self.assertNotIn(viewer.token, opened)
        path = opened.removeprefix(f"http://127.0.0.1:{viewer.port}")
        self.assertEqual(viewer.get(path).headers["Location"], f"/?token={viewer.token}")
        self.assertEqual(viewer.get(path).status, 403)
        viewer.stop()

    @linux_only("xdg-open")
    def test_the_browser_is_the_desktops_unless_one_is_named(self):
        script = self.tmp / "xdg-open"
        script.write_text('#!/bin/sh\necho "$@" >opening && mv opening opened\n')
        script.chmod(0o755)
        viewer = Viewer(self, "view", TRACE, env={**os.environ, "BROWSER": "", "PATH": f"{self.tmp}:{os.environ['PATH']}"})
        until((self.tmp / "opened").exists)
        self.assertRegex((self.tmp / "opened").read_text(), rf"^http://127.0.0.1:{viewer.port}/\S+\n$")
        viewer.stop()

    def test_no_browser_is_no_failure(self):
        viewer = Viewer(self, "view", TRACE, env={**os.environ, "BROWSER": "no-such-browser"})
        until(lambda: "open the address yourself" in viewer.said())
        self.assertIn("frames", viewer.catalog())

    def test_what_cannot_be_read_is_an_error(self):
        missing = self.tickline("view", "--no-browser", "absent.tkl", status=1)
        self.assertEqual(missing.out, "")
        self.assertIn("absent.tkl", missing.err)
        (self.tmp / "notes.txt").write_text("no trace\n")
        self.assertIn("notes.txt", self.tickline("view", "--no-browser", "notes.txt", status=1).err)
        self.assertIn("no frames of series", self.tickline("view", "--no-browser", "--series", "x", TRACE, status=1).err)

    def test_progress_is_told_while_the_trace_is_read(self):
        viewer = Viewer(self, "view", "--no-browser", "-", stdin=subprocess.PIPE)
        event = b'{"ph":"X","name":"step","pid":1,"tid":1,"ts":%d,"dur":1},'
        viewer.process.stdin.write(b"[" + b"".join(event % (2 * i) for i in range(100_000)))
        viewer.process.stdin.flush()
        status = until(lambda: (status := viewer.ask("status"))["done"] and status)
        self.assertEqual((status["generation"], status["news"]), (0, "Reading standard input"))
        self.assertIn("no trace is open yet", viewer.ask("catalog", status=400))
        viewer.process.stdin.close()
        self.assertEqual(viewer.catalog()["zones"], 100_000)


class Perfetto(Case):
    def fetch(self, viewer, path):
        self.assertEqual(viewer.get("/status", b"", Origin=UI).status, 404)
        self.assertEqual(viewer.get(re.sub("[0-9a-f]{32}", "0" * 32, path), Origin=UI).status, 404)
        self.assertEqual(viewer.get(path, Origin="http://example.com").status, 403)
        self.assertEqual(viewer.get(path, method="OPTIONS", Origin=UI).data, b"")
        reply = viewer.get(path, Origin=UI)
        self.assertEqual(reply.headers["Access-Control-Allow-Origin"], UI)
        self.assertIn("no-cache", reply.headers["Cache-Control"])
        self.assertEqual(viewer.process.wait(60), 0)
        return reply.data

    def test_any_trace_is_converted_and_fetched_once(self):
        shutil.copy(TRACE, self.tmp / "my trace#1.utrace")
        viewer = Viewer(self, "view", "--perfetto", "--no-browser", "my trace#1.utrace")
        if viewer.port != 9001:
            self.skipTest("port 9001 is taken")
        self.assertRegex(viewer.address, rf"^{UI}/#!/\?url=http://127.0.0.1:9001/[0-9a-f]{{32}}/my_trace_1.utrace$")
        sent = self.fetch(viewer, viewer.address.split(":9001")[1])
        self.assertEqual(sent, self.tickline("convert", TRACE, "--format", "perfetto", "-o", "-").stdout)

    def test_one_of_perfettos_own_goes_as_it_is_and_from_any_port(self):
        trace = FIXTURES / "perfetto/tracks.pftrace"
        viewer = Viewer(self, "view", "--perfetto", "--no-browser", "--port", 0, trace)
        self.assertIn(b"handover.js", viewer.get("/handover.html").data)
        self.assertEqual(self.fetch(viewer, viewer.address.split("#")[1]), trace.read_bytes())


if __name__ == "__main__":
    main()
