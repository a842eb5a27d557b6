"""Puts events through the gate, and waits for people."""

import asyncio
import logging
import os
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._errors import Conflict, Denied, Refused, Unavailable
from ._http import Transport
from ._plain import plain
from ._types import Decision, InFlight, Outcome, load

log = logging.getLogger("thymus")

MAX_ERROR = 64 << 10


@dataclass
class Run:
    """One task of an agent. Rules see the earlier calls of the same run."""

    name: str = field(default_factory=lambda: f"run-{uuid.uuid4().hex[:16]}")
    #: Set this to overrule what the end of the `with` block would record.
    outcome: Outcome | None = None


class Gate:
    def __init__(self, http: Transport, base: str, agent: str, fail_open: bool, ask_wait: float) -> None:
        self._http, self._path, self._agent = http, base + "/gate", agent
        self._fail_open, self._ask_wait = fail_open, ask_wait
        self.current: ContextVar[Run] = ContextVar("thymus.run")
        self._fallback = Run()

    @property
    def run(self) -> Run:
        return self.current.get(self._fallback)

    def judge(self, event: Mapping[str, Any]) -> Decision:
        sent = {"run": self.run.name, "agent": self._agent, **event}
        if sent.get("op") == "call":
            # With an id, the node gives a retry its first answer.
            sent = {"call_id": uuid.uuid4().hex, "context": _place(), **sent}
        repeatable = sent.get("op") in ("call", "end")
        return load(Decision, self._http.send("POST", self._path, plain(sent), repeatable=repeatable))

    def propose(self, call: InFlight) -> Decision:
        try:
            return self.judge({"op": "call", "tool": call.tool, "args": call.args, "call_id": call.call_id})
        except Unavailable as error:
            if not self._fail_open:
                raise
            log.warning("%s runs unchecked: %s", call.tool, error)
            return Decision("allow")

    def note(self, event: Mapping[str, Any]) -> None:
        with self._recording():
            self.judge(event)

    def settle(self, decision: Decision) -> Decision:
        """Returns a decision to go ahead, waiting for a person if need be, or raises Denied."""
        for pause in self._pauses():
            if decision.decision != "ask":
                break
            time.sleep(pause)
            decision = self._poll(decision)
        return _allowed(decision)

    async def settle_async(self, decision: Decision) -> Decision:
        for pause in self._pauses():
            if decision.decision != "ask":
                break
            await asyncio.sleep(pause)
            decision = await asyncio.to_thread(self._poll, decision)
        return _allowed(decision)

    def _pauses(self) -> Iterator[float]:
        deadline, pause = time.monotonic() + self._ask_wait, 0.05
        while (left := deadline - time.monotonic()) > 0:
            yield min(pause, left)
            pause = min(2 * pause, 1.0)

    def _poll(self, held: Decision) -> Decision:
        # A call that a rule has held stays held while the node is down.
        with suppress(Unavailable):
            return load(Decision, self._http.send("GET", f"{self._path}/{held.id}"))
        return held

    def succeeded(self, call: Decision, result: object) -> None:
        with self._recording():
            try:
                self._report(call, {"result": plain(result)})
            except (Refused, ValueError) as error:
                self._report(call, {"result": f"(not recorded: {error})"})

    def failed(self, call: Decision, error: Exception) -> None:
        with self._recording():
            self._report(call, {"error": f"{type(error).__name__}: {error}"[:MAX_ERROR]})

    def _report(self, call: Decision, how: Mapping[str, Any]) -> None:
        if call.id:
            with suppress(Conflict):  # An earlier try got through.
                self._http.send("POST", f"{self._path}/{call.id}/result", how)

    @contextmanager
    def _recording(self) -> Iterator[None]:
        """What has happened stands, so a failure to record it is only logged."""
        try:
            yield
        except Exception as error:
            log.warning("an event of %s was not recorded: %s", self.run.name, error)


def _allowed(decision: Decision) -> Decision:
    if not decision.allowed:
        raise Denied(decision)
    return decision


def _place() -> dict[str, str]:
    with suppress(OSError, RuntimeError):
        return {"cwd": os.fspath(Path.cwd()), "home": os.fspath(Path.home())}
    return {}
