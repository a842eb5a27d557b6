"""Takes events to the gate. While the node does not answer, it stops asking, and keeps them for its return."""

import atexit
import datetime
import itertools
import logging
import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ._errors import Refused, ThymusError, Unavailable
from ._http import MAX_REQUEST, Transport, encode

log = logging.getLogger("thymus")

PROBE_PAUSE = 0.25
PROBE_WAIT = 1.0
EXIT_WAIT = 2.0
MAX_EVENTS = 10_000
MAX_BYTES = 32 << 20
BATCH_EVENTS = 1000
BATCH_BYTES = MAX_REQUEST - 1024
# Refusals that may pass: of the token, and of its rate.
PASSING = (401, 403, 429)


class Courier:
    def __init__(self, http: Transport, base: str, wait: float) -> None:
        self._http, self._base, self._wait = http, base, wait
        self._changed = threading.Condition()  # Guards all that follows.
        # Set from when the node has not answered until it has the backlog.
        self._silent = False
        self._backlog: deque[bytes] = deque()
        self._bytes = self._dropped = 0
        self._recovery: threading.Thread | None = None
        # While a node that has returned is given the backlog, new events wait for that, until this time.
        self._overdue = 0.0

    def ask(self, event: Mapping[str, Any]) -> Any:
        """Returns the gate's answer, or raises Unavailable."""
        self._catch_up()
        return self._send("POST", "/gate", event)

    def look_up(self, id: str) -> Any:
        """Returns an earlier answer as it stands now, or raises Unavailable."""
        self._catch_up()
        return self._send("GET", f"/gate/{id}")

    def tell(self, event: Mapping[str, Any]) -> None:
        """Records what has happened, now or once the node is back."""
        at = time.time()
        self._catch_up()
        if not self._backlog:
            with suppress(Unavailable):
                self._send("POST", "/gate", event)
                return
        self.keep(event, at)

    def keep(self, event: Mapping[str, Any], at: float, not_run: bool = False) -> None:
        """Adds an event to the backlog. A call that was given up is not_run."""
        late = {**event, "ts": datetime.datetime.fromtimestamp(at, datetime.timezone.utc).isoformat()}
        entry = encode({"event_id": late.pop("event_id"), "not_run": not_run, "event": late})
        if len(entry) > BATCH_BYTES:
            raise Refused("the request is larger than the limit of 4 MiB", 413)
        with self._changed:
            if len(self._backlog) < MAX_EVENTS and self._bytes + len(entry) <= MAX_BYTES:
                self._backlog.append(entry)
                self._bytes += len(entry)
            else:
                self._dropped += 1
                if self._dropped == 1:
                    log.warning("the backlog is full, so events are being dropped")
            self._recover()

    def flush(self, wait: float) -> int:
        """Waits a while for the backlog to be delivered, and returns how many events are left."""
        with self._changed:
            self._changed.wait_for(lambda: not self._silent and not self._backlog, wait)
            return len(self._backlog)

    def _catch_up(self) -> None:
        with self._changed:
            if self._silent:
                self._recover()  # A fork has left its thread behind.
                self._changed.wait_for(lambda: not self._silent or time.monotonic() >= self._overdue, self._wait)

    def _send(self, method: str, path: str, event: Mapping[str, Any] | None = None) -> Any:
        if self._silent:
            raise Unavailable("the Thymus node does not answer")
        try:
            return self._http.send(method, self._base + path, event, within=self._wait)
        except Unavailable as error:
            with self._changed:
                if not error.answered and not self._silent:
                    self._silent = True
                    log.warning("%s; it is not asked again until it is back", error)
                    self._recover()
            raise

    def _recover(self) -> None:
        if not (self._recovery and self._recovery.is_alive()):
            self._recovery = threading.Thread(target=self._keep_trying, name="thymus-backlog", daemon=True)
            atexit.register(self._last_chance)
            self._recovery.start()

    def _keep_trying(self) -> None:
        while True:
            time.sleep(PROBE_PAUSE)
            try:
                self._probe()
                self._deliver()
            except ThymusError as error:
                # A node that cannot store still denies, so it is asked.
                answers = not isinstance(error, Unavailable) or error.answered
                with self._changed:
                    self._silent = self._silent and not answers
            with self._changed:
                self._overdue = 0
                self._changed.notify_all()
                if not self._silent and not self._backlog:
                    self._recovery = None
                    atexit.unregister(self._last_chance)
                    return

    def _last_chance(self) -> None:
        if self._backlog and (left := self.flush(EXIT_WAIT)):
            log.warning("%d events never reached the Thymus node, and are lost with this process", left)

    def _probe(self) -> None:
        with suppress(Refused):
            empty = {"version": 1, "events": []}
            self._http.send("POST", self._base + "/backlog", empty, repeatable=False, within=PROBE_WAIT)

    def _deliver(self) -> None:
        gather = b"true"
        while True:
            with self._changed:
                batch, dropped = self._next_batch(), self._dropped
                if not batch:
                    self._silent = False
                    return
                self._overdue = time.monotonic() + self._wait
            self._post(b'{"version":1,"gather":%b,"dropped":%d,"events":[%b]}' % (gather, dropped, b",".join(batch)))
            gather = b"false"
            with self._changed:
                for _ in batch:
                    self._bytes -= len(self._backlog.popleft())
                self._dropped -= dropped

    def _next_batch(self) -> list[bytes]:
        batch: list[bytes] = []
        size = 0
        for entry in itertools.islice(self._backlog, BATCH_EVENTS):
            size += len(entry)
            if size + len(batch) > BATCH_BYTES:
                break
            batch.append(entry)
        return batch

    def _post(self, body: bytes) -> None:
        try:
            receipt = self._http.send("POST", self._base + "/backlog", body, repeatable=False)
        except Refused as error:
            if error.status in PASSING:
                raise
            log.warning("events of an outage were not recorded: %s", error)
            return
        for why in receipt["refused"]:
            log.warning("an event of an outage was not recorded: %s", why)
        for stop in receipt["would_stop"]:
            log.warning("%(tool)s ran unchecked in %(run)s, and the rule %(rule)s would have said %(decision)s", stop)
