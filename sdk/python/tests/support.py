"""A real node for the tests, and a relay that loses its answers."""

import json
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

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
