"""A real node for the tests, and relays that lose its answers."""

import http.client
import json
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
import unittest
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import thymus

ROOT = Path(__file__).resolve().parents[3]


class Node:
    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.url = "http://127.0.0.1:0"
        self.do("rule", "add", ROOT / "sdk/testdata/rules.yaml")
        self.start()

    def command(self, *args):
        return ["thymus", *map(str, args), "--json", "--data", self.folder.name]

    def do(self, *args):
        return json.loads(subprocess.run(self.command(*args), check=True, stdout=subprocess.PIPE).stdout)

    def start(self):
        command = self.command("node", "--listen", urlsplit(self.url).netloc)
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.url = json.loads(self.process.stdout.readline())["api"]

    def stop(self):
        self.process.kill()
        self.process.communicate()

    def close(self):
        self.stop()
        self.folder.cleanup()

    def answer(self, verb):
        """Approves or denies the next question, in the background."""

        def reply():
            deadline = time.monotonic() + 60
            while not (pending := self.do("pending")) and time.monotonic() < deadline:
                pass
            self.do(verb, "{ns}/{seq}".format(**pending[0]))

        thread = threading.Thread(target=reply)
        thread.start()
        return thread


class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.node = Node()
        cls.addClassCleanup(cls.node.close)

    def setUp(self):
        self.client = self.connect()
        self.made = []

    def connect(self, url=None, **options):
        return thymus.Client(
            url or self.node.url,
            **{"when_down": "deny", "ask_wait": 60, "gate_wait": 60, "namespace": self._testMethodName, **options},
        )

    def tool(self, name, client=None):
        def make(order="A7"):
            self.made.append(order)
            return {"order": order}

        return (client or self.client).guard(make, name=name)


class Line(ThreadingHTTPServer):
    """Passes requests on to the node. While it is cut it refuses them, after passing them on if it is deaf too."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.do_POST()

        def do_POST(self):
            line, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
            cut, status, answer = line.cut, 502, b""
            line.asked += self.path.endswith("/gate")
            if not cut or line.deaf:
                with closing(http.client.HTTPConnection(line.target)) as node:
                    node.request(self.command, self.path, body)
                    response = node.getresponse()
                    status, answer = (status, answer) if cut else (response.status, response.read())
            self.send_response_only(status)
            self.end_headers()
            self.wfile.write(answer)

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.target, self.cut, self.deaf, self.asked = urlsplit(url).netloc, False, False, 0
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class LossyRelay(socketserver.TCPServer):
    """Delivers every request, and hangs up in place of every other answer."""

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), None)
        self.target, self.requests = urlsplit(url), 0
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, request, _):
        self.requests += 1
        with (
            request.makefile("rb") as source,
            socket.create_connection((self.target.hostname, self.target.port)) as node,
        ):
            head = list(iter(source.readline, b"\r\n"))
            length = sum(int(line.split(b":")[1]) for line in head if line.startswith(b"Content-Length"))
            node.sendall(b"".join(head) + b"Connection: close\r\n\r\n" + source.read(length))
            answer = b"".join(iter(lambda: node.recv(65536), b""))
        if self.requests % 2 == 0:
            request.sendall(answer)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
