"""Requests and event streams, with timeouts and retries."""

import http.client
import json
import random
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlsplit

from ._errors import Refused, ThymusError, Unavailable, refusal

# The node sends something on a stream every 15 seconds.
STREAM_SILENCE = 45.0
MAX_REQUEST = 4 << 20
DOWN = (502, 503, 504)
RATE_LIMITED = 429


def segment(name: str) -> str:
    return quote(name, safe="").replace(".", "%2E")


def back_off(failures: int, first: float = 0.1) -> None:
    time.sleep(min(first * 2.0 ** min(failures, 10), 5.0) * random.uniform(0.5, 1.0))


class Transport:
    """Each request has a connection of its own, so threads and forks can share this."""

    def __init__(self, url: str, token: str, timeout: float, retries: int, tls: ssl.SSLContext | None) -> None:
        self._url = urlsplit(url)
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError(f"{url!r} is not a node's URL, such as http://127.0.0.1:8080")
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self._timeout, self._retries, self._tls = timeout, retries, tls

    def send(
        self, method: str, path: str, body: object = None, headers: Mapping[str, str] = {}, *, repeatable: bool = True
    ) -> Any:
        return self.exchange(method, path, body, headers, repeatable=repeatable)[0]

    def exchange(
        self, method: str, path: str, body: object = None, headers: Mapping[str, str] = {}, *, repeatable: bool = True
    ) -> tuple[Any, http.client.HTTPMessage]:
        data = b"" if body is None else json.dumps(body, allow_nan=False, ensure_ascii=False).encode(errors="replace")
        # The node would hang up on it, and that must not pass for being down.
        if len(data) > MAX_REQUEST:
            raise Refused("the request is larger than the limit of 4 MiB", 413)
        failures = 0
        while True:
            try:
                with self._open(method, path, data, headers, self._timeout) as response:
                    return self._decode(response.read() or b"null"), response.headers
            except (Unavailable, Refused) as error:
                passing = isinstance(error, Unavailable) or error.status == RATE_LIMITED
                if not (passing and repeatable and failures < self._retries):
                    raise
            back_off(failures)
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
        connection = (
            http.client.HTTPSConnection(self._url.netloc, timeout=timeout, context=self._tls)
            if self._url.scheme == "https"
            else http.client.HTTPConnection(self._url.netloc, timeout=timeout)
        )
        try:
            connection.request(method, self._url.path.rstrip("/") + path, data or None, {**self._headers, **headers})
            with connection.getresponse() as response:
                if response.status >= 300:
                    raise self._failure(response)
                yield response
        except (OSError, http.client.HTTPException) as error:
            raise Unavailable(f"the Thymus node at {self._url.geturl()} does not answer: {error}") from error
        finally:
            connection.close()

    def _failure(self, response: http.client.HTTPResponse) -> ThymusError:
        try:
            error = refusal(response.status, json.loads(response.read()))
        except (ValueError, KeyError, TypeError):
            error = ThymusError(f"{self._url.geturl()} answered {response.status}; is it a Thymus node?")
        return Unavailable(str(error)) if response.status in DOWN else error

    def _decode(self, data: bytes | str) -> Any:
        try:
            return json.loads(data)
        except ValueError as error:
            raise ThymusError(f"{self._url.geturl()} did not answer with JSON; is it a Thymus node?") from error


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
