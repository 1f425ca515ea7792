"""A running `tickline view`, and the requests that its page would make."""

import http.client
import itertools
import json
import re
import signal
import subprocess
import tempfile
import time
import urllib.parse

from support import TICKLINE, WINDOWS

PATIENCE_S = 120


def until(check):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := check()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return result


def parse(data):
    """Gives each sketch its `runs`: first and last cell, lane, count, label, longest and busy."""
    text, _, tail = data.partition(b"\0")
    answer = json.loads(text)
    numbers = (sum((byte & 127) << 7 * i for i, byte in enumerate(varint))
               for varint in re.findall(rb"[\x80-\xff]*[\x00-\x7f]", tail))
    for sketch in answer.get("sketches", []):
        sketch["runs"], first = [], 0
        for _ in range(sketch.get("count", 0)):
            step, cells, *rest = itertools.islice(numbers, 7)
            first += step >> 1 ^ -(step & 1)
            sketch["runs"] += [first, first + cells, *rest]
    assert next(numbers, None) is None
    return answer


class Viewer:
    def __init__(self, case, *args, program=TICKLINE, **options):
        self.case = case
        self.messages = tempfile.TemporaryFile()
        self.process = subprocess.Popen([program, *map(str, args)], cwd=case.tmp, stdout=subprocess.PIPE,
                                        stderr=self.messages, **{"stdin": subprocess.DEVNULL, **options})
        for cleanup in (self.messages.close, self.process.stdout.close, self.process.wait, self.process.kill):
            case.addCleanup(cleanup)
        self.address = self.process.stdout.readline().decode().strip()
        case.assertTrue(self.address, self.said())
        parts = urllib.parse.urlsplit(self.address.split("?url=")[-1])
        case.assertEqual(parts.hostname, "127.0.0.1")
        self.port, self.token = parts.port, parts.query.removeprefix("token=")

    def said(self):
        self.messages.seek(0)
        return self.messages.read().decode()

    def get(self, path, body=None, method=None, **headers):
        """The reply, with its `data`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        try:
            connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
            reply = connection.getresponse()
            reply.data = reply.read()
            return reply
        finally:
            connection.close()

    def ask(self, name, text=None, /, status=200, **parameters):
        """JSON, or the text of a refusal. Write `start` for the parameter "from"."""
        query = "".join(f"&{'from' if key == 'start' else key}={value}" for key, value in parameters.items())
        reply = self.get(f"/api/{name}?token={self.token}{query}", text and text.encode())
        self.case.assertEqual(reply.status, status, reply.data)
        return parse(reply.data) if status == 200 else reply.data.decode()

    def catalog(self):
        until(lambda: self.ask("status")["generation"])
        return self.ask("catalog")

    def stop(self, status=0):
        if WINDOWS:  # where a signal would reach Wine's launcher
            return
        self.process.send_signal(signal.SIGINT)
        self.case.assertEqual(self.process.wait(PATIENCE_S), status, self.said())


def view(case, trace, *args):
    viewer = Viewer(case, "view", "--no-browser", trace, *args)
    viewer.catalog()
    return viewer
