"""Snapshots with a hand-over, and going on from one."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from ._errors import Refused
from ._gate import log
from ._http import Transport
from ._plain import plain
from ._signals import on_signal
from ._types import Handover, InFlight, Resumption, Snapshot, Trigger, load
from ._work import Stage, Work


class Handovers:
    def __init__(self, http: Transport, base: str, agent: str, work: Work, drain_wait: float) -> None:
        self._http, self._base, self._agent, self._work, self._drain_wait = http, base, agent, work, drain_wait

    def take(self, trigger: Trigger, handover: Callable[[], Handover], release: bool = False) -> Snapshot:
        # The calls are listed first, so that one which ends meanwhile is in the list or the memory.
        calls = [{"run": c.run, "call_id": c.call_id, "tool": c.tool, "args": c.args} for c in self._work.in_flight()]
        given = plain(handover())
        body = {
            "agent": self._agent,
            "trigger": trigger,
            "version": given.pop("version", None),
            "handover": {**given, "in_flight": calls},
            "release": plain(self._work.held()) if release else [],
        }
        return load(Snapshot, self._http.send("POST", f"{self._base}/snapshots", body))

    def quiesce(self, trigger: Trigger, handover: Callable[[], Handover]) -> Snapshot:
        with self._work.paused(self._drain_wait, then=Stage.WORKING):
            return self.take(trigger, handover)

    def shutdown(self, handover: Callable[[], Handover], then: Stage = Stage.SHUT_DOWN) -> Snapshot:
        with self._work.paused(self._drain_wait, then):
            return self.take("shutdown", handover, release=True)

    def shutdown_on_signal(self, handover: Callable[[], Handover]) -> Callable[[], None]:
        def finish() -> None:
            code = 0
            try:
                # Work stays frozen, so that nothing happens between the snapshot and the exit.
                self.shutdown(handover, then=Stage.FROZEN)
            except Exception as error:
                log.error("there is no final snapshot: %s", error)
                code = 1
            for stream in (sys.stdout, sys.stderr):
                with suppress(AttributeError, OSError, ValueError):
                    stream.flush()
            os._exit(code)

        return on_signal(finish)

    def resume(self) -> Resumption | None:
        try:
            answer = self._http.send("GET", f"{self._base}/handover?{urlencode({'agent': self._agent})}")
        except Refused as error:
            if error.status != 404:
                raise
            return None
        handed: dict[str, Any] = answer["handover"]
        calls = [load(InFlight, call) for call in handed.get("in_flight") or []]
        with self._work.changed:
            self._work.earlier = [call for call in calls if call.finished or call.uncertain]
        return load(Resumption, {**answer, **handed, "in_flight": calls})
