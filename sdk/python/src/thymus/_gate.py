"""Puts calls through the gate, and waits for people."""

import asyncio
import logging
import os
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ._courier import Courier
from ._errors import Denied, Pending, ThymusError, Unavailable
from ._http import Transport
from ._plain import plain
from ._ticket import Ticket
from ._types import Decision, Outcome, Tracer, load

log = logging.getLogger("thymus")

MAX_ERROR = 64 << 10

NOT_CHECKED = (
    "This action was not carried out, because a safety check that it needs is unavailable just now. "
    "Try it once more in a moment. If that fails too, tell the user that it cannot be done at present."
)


@dataclass
class Run:
    """One task of an agent. Rules see the earlier calls of the same run."""

    name: str = field(default_factory=lambda: f"run-{uuid.uuid4().hex[:16]}")
    #: Set this to overrule what the end of the `with` block would record.
    outcome: Outcome | None = None


@dataclass(frozen=True)
class Proposal:
    """A call that is yet to be made."""

    run: str
    call_id: str
    tool: str
    args: Any
    #: Where it acts, if not in this process's working directory.
    cwd: str = ""
    #: Set if it may have been held before. It then never runs unchecked.
    was_held: bool = False
    #: Set if it surely was, so that it is never taken for a new call.
    resumes: bool = False

    def event(self) -> dict[str, Any]:
        call = {"op": "call", "run": self.run, "call_id": self.call_id, "tool": self.tool, "args": self.args}
        return {**call, "context": _place(self.cwd)}

    def pending(self, decision: Decision) -> Pending:
        return Pending(decision, Ticket(self.run, self.call_id, self.tool, decision.id).write())

    def allowed(self, decision: Decision) -> Decision:
        """Returns a decision to go ahead, or raises."""
        if decision.decision == "ask":
            raise self.pending(decision)
        if not decision.allowed:
            raise Denied(decision)
        return decision


class Gate:
    def __init__(
        self,
        http: Transport,
        base: str,
        *,
        agent: str,
        fail_open: bool,
        gate_wait: float,
        ask_wait: float,
        tracer: Tracer | None,
    ) -> None:
        self._agent, self._tracer = agent, tracer
        self._fail_open, self._ask_wait = fail_open, ask_wait
        self.current: ContextVar[Run | None] = ContextVar("thymus.run", default=None)
        self.resuming: ContextVar[Ticket | None] = ContextVar("thymus.resuming", default=None)
        self.courier = Courier(http, base, gate_wait)

    @property
    def run_name(self) -> str:
        """Outside a run, each event has one of its own."""
        return (self.current.get() or Run()).name

    def _complete(self, event: Mapping[str, Any]) -> dict[str, Any]:
        # With an id, the node gives a retry its first answer.
        sent: dict[str, Any] = {"run": self.run_name, "agent": self._agent, "event_id": uuid.uuid4().hex}
        if event.get("op") == "call":
            sent |= {"call_id": uuid.uuid4().hex, "context": _place()}
        return {**sent, **plain(event)}

    def judge(self, event: Mapping[str, Any]) -> Decision:
        return load(Decision, self.courier.ask(self._complete(event)))

    def note(self, event: Mapping[str, Any]) -> None:
        """What has happened stands, so a failure to record it is only logged."""
        try:
            self.courier.tell(self._complete(event))
        except Exception as error:
            log.warning("an event of %s was not recorded: %s", event.get("run") or self.run_name, error)

    def propose(self, call: Proposal) -> Decision:
        """Returns the gate's decision or, if there is none, allows the call or raises Unavailable."""
        sent, started = self._complete(call.event()), time.time()
        try:
            decision = load(Decision, self.courier.ask({**sent, "resumes": True} if call.resumes else sent))
        except Unavailable as error:
            runs = self._fail_open and not call.was_held
            self.courier.keep(sent, started, not_run=not runs)
            self._trace(call, started, "unchecked" if runs else "unavailable")
            if not runs:
                raise Unavailable(NOT_CHECKED) from error
            log.warning("%s runs unchecked: %s", call.tool, error)
            return Decision("allow")
        self._trace(call, started, decision.decision, decision.rule)
        return decision

    def admit(self, call: Proposal) -> Any:
        """Returns the arguments to make a call with, or raises. It waits for nobody."""
        decision = call.allowed(self.propose(call))
        return decision.event.get("args", {}) if decision.decision == "patch" and decision.event else call.args

    def hold(self, call: Proposal) -> Pending | Literal["free", "answered", "unknown"]:
        """Says whether a call must pause, and records it only if so. A call that is "answered" was held before."""
        started = time.time()
        try:
            decision = self.judge({**call.event(), "hold_only": True})
        except (ThymusError, ValueError):
            return "unknown"  # The trouble is met again when the call is made.
        if decision.decision != "ask":
            return "free" if decision.id == "0" else "answered"
        self._trace(call, started, decision.decision, decision.rule)
        return call.pending(decision)

    def succeeded(self, call: Proposal, result: object) -> None:
        event = {"op": "result", "run": call.run, "call_id": call.call_id}
        try:
            self.courier.tell(self._complete({**event, "result": result}))
        except Exception as error:
            self.note({**event, "result": f"(not recorded: {error})"})

    def failed(self, call: Proposal, error: Exception | str) -> None:
        text = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
        self.note({"op": "result", "run": call.run, "call_id": call.call_id, "error": text[:MAX_ERROR] or "error"})

    def poll(self, id: str) -> Decision:
        try:
            return load(Decision, self.courier.look_up(id))
        except Unavailable as error:
            raise Unavailable(NOT_CHECKED) from error

    def settle(self, decision: Decision) -> Decision:
        """Waits a while for a person, and returns the decision as it then stands."""
        for pause in self._pauses():
            if decision.decision != "ask":
                break
            time.sleep(pause)
            decision = self._refresh(decision)
        return decision

    async def settle_async(self, decision: Decision) -> Decision:
        for pause in self._pauses():
            if decision.decision != "ask":
                break
            await asyncio.sleep(pause)
            decision = await asyncio.to_thread(self._refresh, decision)
        return decision

    def _pauses(self) -> Iterator[float]:
        deadline, pause = time.monotonic() + self._ask_wait, 0.05
        while (left := deadline - time.monotonic()) > 0:
            yield min(pause, left)
            pause = min(2 * pause, 1.0)

    def _refresh(self, held: Decision) -> Decision:
        # A call that a rule has held stays held while the node is down.
        with suppress(Unavailable):
            return self.poll(held.id)
        return held

    def _trace(self, call: Proposal, started: float, decision: str, rule: str = "") -> None:
        if self._tracer:
            about = {"thymus.run": call.run, "thymus.tool": call.tool, "thymus.decision": decision, "thymus.rule": rule}
            self._tracer.start_span(f"thymus.gate {call.tool}", start_time=int(started * 1e9), attributes=about).end()


def _place(cwd: str = "") -> dict[str, str]:
    with suppress(OSError, RuntimeError):
        return {"cwd": cwd or os.fspath(Path.cwd()), "home": os.fspath(Path.home())}
    return {}
