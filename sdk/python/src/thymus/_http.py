"""Requests and event streams, with timeouts and retries."""

import http.client
import json
import math
import random
import ssl
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import SplitResult, quote, urlsplit

from ._errors import Refused, ThymusError, Unavailable, refusal

# The node sends something on a stream every 15 seconds.
STREAM_SILENCE = 45.0
MAX_REQUEST = 4 << 20
# With less time left than this, another try is not worth making.
LEAST_TRY = 0.05
DOWN = (502, 503, 504)
RATE_LIMITED = 429


def segment(name: str) -> str:
    return quote(name, safe="").replace(".", "%2E")


def encode(body: object) -> bytes:
    return json.dumps(body, allow_nan=False, ensure_ascii=False).encode(errors="replace")


def _pause_after(failures: int, first: float = 0.1) -> float:
    return min(first * 2.0 ** min(failures, 10), 5.0) * random.uniform(0.5, 1.0)


def back_off(failures: int, first: float = 0.1) -> None:
    time.sleep(_pause_after(failures, first))


class Transport:
    """Each request has a connection of its own, so threads and forks can share this."""

    def __init__(
        self, urls: Sequence[str], token: str, timeout: float, retries: int, tls: ssl.SSLContext | None
    ) -> None:
        self._urls = [urlsplit(url) for url in dict.fromkeys(urls)]
        for url in self._urls or [urlsplit("")]:
            if url.scheme not in ("http", "https") or not url.hostname:
                raise ValueError(f"{url.geturl()!r} is not a node's URL, such as http://127.0.0.1:8080")
        # The address in use, which changes when it does not answer.
        self._url = self._urls[0]
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self._timeout, self._retries, self._tls = timeout, retries, tls

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        headers: Mapping[str, str] = {},
        *,
        repeatable: bool = True,
        within: float = math.inf,
    ) -> Any:
        return self.exchange(method, path, body, headers, repeatable=repeatable, within=within)[0]

    def exchange(
        self,
        method: str,
        path: str,
        body: object = None,
        headers: Mapping[str, str] = {},
        *,
        repeatable: bool = True,
        within: float = math.inf,
    ) -> tuple[Any, http.client.HTTPMessage]:
        """Sends a body, or bytes that are JSON already. All tries together take at most `within` seconds."""
        data = b"" if body is None else body if isinstance(body, bytes) else encode(body)
        # The node would hang up on it, and that must not pass for being down.
        if len(data) > MAX_REQUEST:
            raise Refused("the request is larger than the limit of 4 MiB", 413)
        deadline = time.monotonic() + within
        tries = max(self._retries + 1, len(self._urls)) if repeatable else 1
        failures = 0
        while True:
            # An address that hangs must leave time for the others.
            untried = max(len(self._urls) - failures, 1) if repeatable else 1
            patience = min(self._timeout, max((deadline - time.monotonic()) / untried, 0.001))
            try:
                with self._open(method, path, data, headers, patience) as response:
                    return self._decode(response.read() or b"null"), response.headers
            except (Unavailable, Refused) as error:
                passing = isinstance(error, Unavailable) or error.status == RATE_LIMITED
                pause = 0 if untried > 1 else _pause_after(failures)
                if not passing or failures + 1 >= tries or time.monotonic() + pause + LEAST_TRY > deadline:
                    raise
            time.sleep(pause)
            failures += 1

    def events(self, path: str, after: int | None) -> Iterator[Any]:
        """Yields server-sent events. Once connected, it outlasts the node and misses nothing."""
        cursor, connected, failures = "" if after is None else str(after), False, 0
        while True:
            try:
                headers = {"Last-Event-ID": cursor} if cursor else {}
                with self._open("GET", path, b"", headers, STREAM_SILENCE) as response:
                    cursor, connected, failures = response.headers.get("Thymus-Cursor", cursor), True, 0
                    for frame in _frames(response):
                        cursor = frame["id"]
                        yield self._decode(frame["data"])
            except Unavailable:
                if not connected and failures >= self._retries:
                    raise
            back_off(failures)
            failures += 1

    @contextmanager
    def _open(
        self, method: str, path: str, data: bytes, headers: Mapping[str, str], timeout: float
    ) -> Iterator[http.client.HTTPResponse]:
        url = self._url
        connection = (
            http.client.HTTPSConnection(url.netloc, timeout=timeout, context=self._tls)
            if url.scheme == "https"
            else http.client.HTTPConnection(url.netloc, timeout=timeout)
        )
        try:
            connection.request(method, url.path.rstrip("/") + path, data or None, {**self._headers, **headers})
            with connection.getresponse() as response:
                if response.status in DOWN:
                    self._leave(url)
                if response.status >= 300:
                    raise _failure(url, response)
                yield response
        except (OSError, http.client.HTTPException) as error:
            self._leave(url)
            raise Unavailable(f"the Thymus node at {url.geturl()} does not answer: {error}") from error
        finally:
            connection.close()

    def _leave(self, url: SplitResult) -> None:
        """Moves on to the next address, unless another request has done so."""
        if url == self._url:
            self._url = self._urls[(self._urls.index(url) + 1) % len(self._urls)]

    def _decode(self, data: bytes | str) -> Any:
        try:
            return json.loads(data)
        except ValueError as error:
            raise ThymusError(f"{self._url.geturl()} did not answer with JSON; is it a Thymus node?") from error


def _failure(url: SplitResult, response: http.client.HTTPResponse) -> ThymusError:
    try:
        error, answered = refusal(response.status, json.loads(response.read())), True
    except (ValueError, KeyError, TypeError):
        error, answered = ThymusError(f"{url.geturl()} answered {response.status}; is it a Thymus node?"), False
    return Unavailable(str(error), answered) if response.status in DOWN else error


def _frames(response: http.client.HTTPResponse) -> Iterator[dict[str, str]]:
    frame: dict[str, str] = {}
    for line in response:
        if not line.endswith(b"\n"):
            return
        if line.strip():
            name, _, value = line.decode().partition(":")
            frame[name] = value.strip()
            continue
        if "data" in frame:
            yield frame
        frame = {}
