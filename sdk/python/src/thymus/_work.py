"""What a client has under way, so that it can be paused for a snapshot."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from dataclasses import dataclass, field
from enum import IntEnum

from ._errors import ShutDown
from ._types import InFlight, Lease

# How many leases a snapshot can release. Any more run out by themselves.
MAX_LEASES = 1000


class Stage(IntEnum):
    WORKING = 0
    DRAINING = 1  # No step starts.
    FROZEN = 2  # No call starts, even within a step.
    SHUT_DOWN = 3


@dataclass(eq=False)
class _Open:
    calls: list[InFlight] = field(default_factory=list)
    #: Set for a lone call that is done, and whose caller has yet to learn so.
    parked: bool = False


@dataclass(frozen=True)
class _Place:
    step: _Open | None = None
    in_call: bool = False


class Work:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.stage = Stage.WORKING
        self.steps: set[_Open] = set()
        self.place: ContextVar[_Place] = ContextVar("thymus.place")
        #: The calls of the last hand-over that have not come up again.
        self.earlier: list[InFlight] = []
        self._leases: dict[str, tuple[Lease, float]] = {}
        self._pausing = threading.Lock()

    def wait(self, done: Callable[[], bool], timeout: float | None = None) -> None:
        with self.changed:
            self.changed.wait_for(done, timeout)

    async def wait_async(self, done: Callable[[], bool]) -> None:
        # Waiting in threads would use up those that the calls under way need in order to end.
        while True:
            with self.changed:
                if done():
                    return
            await asyncio.sleep(0.01)

    def _move(self, stage: Stage) -> None:
        with self.changed:
            self.stage = stage
            self.changed.notify_all()

    @contextmanager
    def paused(self, patience: float, then: Stage) -> Iterator[None]:
        """Stops all work, after waiting a while for the steps under way, but for the caller's."""
        own = self.place.get(_Place()).step
        with self._pausing:
            before = self.stage
            try:
                self._move(max(before, Stage.DRAINING))
                self.wait(lambda: all(step.parked or step is own for step in self.steps), patience)
                self._move(max(before, Stage.FROZEN))
                yield
            finally:
                self._move(max(before, then))

    def in_flight(self) -> list[InFlight]:
        with self.changed:
            return [*self.earlier, *(call for step in self.steps for call in step.calls)]

    def hold(self, lease: Lease, ttl_seconds: int) -> Lease:
        with self.changed:
            now = time.monotonic()
            if len(self._leases) >= MAX_LEASES:
                self._leases = {key: held for key, held in self._leases.items() if held[1] > now}
            if len(self._leases) < MAX_LEASES:
                self._leases[lease.key] = lease, now + ttl_seconds
        return lease

    def drop(self, lease: Lease) -> None:
        with self.changed:
            if lease.key in self._leases and self._leases[lease.key][0].token == lease.token:
                del self._leases[lease.key]

    def held(self) -> list[Lease]:
        with self.changed:
            return [lease for lease, _ in self._leases.values()]


class Step:
    """Work that a snapshot does not cut in two. Use it once, in `with` or `async with`."""

    def __init__(self, work: Work, call: InFlight | None = None) -> None:
        self._work, self._call = work, call
        self._own: _Open | None = None
        self._token: Token[_Place]
        #: The same call from before a restart, if there was one.
        self.earlier: InFlight | None = None

    def _enter(self) -> bool:
        work, call = self._work, self._call
        place = work.place.get(_Place())
        step = place.step if place.step in work.steps else None
        if work.stage == Stage.SHUT_DOWN:
            raise ShutDown("the client has shut down")
        if work.stage == Stage.FROZEN or (work.stage == Stage.DRAINING and not step):
            return False
        if not step:
            step = self._own = _Open()
            work.steps.add(step)
            place = _Place(step)
        if call and not place.in_call:
            self.earlier = next((c for c in work.earlier if (c.tool, c.args) == (call.tool, call.args)), None)
            if self.earlier:
                work.earlier.remove(self.earlier)
            step.calls.append(self.earlier or call)
            place = _Place(step, in_call=True)
        self._token = work.place.set(place)
        return True

    def _leave(self) -> bool:
        """A pause holds a lone call's result back. The memory then surely lacks it, and the hand-over has it."""
        work, own = self._work, self._own
        if own and not own.parked:
            own.parked = True
            work.changed.notify_all()
        return not own or work.stage in (Stage.WORKING, Stage.SHUT_DOWN)

    def _forget(self) -> None:
        self._work.place.reset(self._token)
        with self._work.changed:
            if self._own:
                self._work.steps.remove(self._own)
                self._work.changed.notify_all()

    def __enter__(self) -> "Step":
        self._work.wait(self._enter)
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._call:
                self._work.wait(self._leave)
        finally:
            self._forget()

    async def __aenter__(self) -> "Step":
        await self._work.wait_async(self._enter)
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            if self._call:
                await self._work.wait_async(self._leave)
        finally:
            self._forget()
