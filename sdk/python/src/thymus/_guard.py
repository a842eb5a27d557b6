"""Wraps a tool function, so that each call goes through the gate."""

import asyncio
import functools
import inspect
import uuid
from collections.abc import Callable, Collection
from typing import Any

from ._errors import NotRepeated
from ._gate import Gate, Proposal
from ._plain import plain
from ._types import Decision, InFlight
from ._work import Step, Work


class Call:
    """One call's arguments by name, as rules see them."""

    def __init__(self, bound: inspect.BoundArguments, hidden: Collection[str]) -> None:
        self.bound = bound
        parameters = bound.signature.parameters.values()
        self._rest = next((p.name for p in parameters if p.kind is p.VAR_KEYWORD), "")
        named = {**bound.arguments, **bound.arguments.get(self._rest, {})}
        self.args = {k: plain(v) for k, v in named.items() if k not in hidden and v is not self._extras()}

    def _extras(self) -> dict[str, Any]:
        extras: dict[str, Any] = self.bound.arguments.setdefault(self._rest, {}) if self._rest else {}
        return extras

    def mend(self, decision: Decision) -> None:
        """Applies a patch. Arguments that it left alone stay the caller's own objects."""
        if decision.decision != "patch" or decision.event is None:
            return
        mended = decision.event.get("args", {})
        for name in self.args.keys() | mended.keys():
            declared = name in self.bound.signature.parameters and name != self._rest
            holder = self.bound.arguments if declared else self._extras()
            if name not in mended:
                del holder[name]
            elif name not in self.args or not _same(mended[name], self.args[name]):
                holder[name] = mended[name]
        self.bound.apply_defaults()


def _same(a: object, b: object) -> bool:
    return type(a) is type(b) and a == b


def _replay(earlier: InFlight) -> Any:
    if earlier.status != "ok":
        raise NotRepeated(earlier)
    return earlier.result


def guarded(
    gate: Gate, work: Work, function: Callable[..., Any], name: str | None, ignore: Collection[str]
) -> Callable[..., Any]:
    signature = inspect.signature(function)
    tool = name or getattr(function, "__name__", "")
    if not tool:
        raise TypeError(f"{function!r} has no name of its own; pass name=")
    hidden = {*ignore, *({"self", "cls"} & {*list(signature.parameters)[:1]})}

    def prepare(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Call, Proposal, InFlight]:
        call = Call(signature.bind(*args, **kwargs), hidden)
        ticket = gate.resuming.get()
        if ticket and ticket.tool == tool:
            sent = Proposal(ticket.run, ticket.call_id, tool, call.args, was_held=True, resumes=True)
        else:
            sent = Proposal(gate.run_name, uuid.uuid4().hex, tool, call.args)
        return call, sent, InFlight(sent.run, sent.call_id, tool, call.args)

    @functools.wraps(function)
    def blocking(*args: Any, **kwargs: Any) -> Any:
        call, sent, in_flight = prepare(args, kwargs)
        with Step(work, in_flight) as step:
            if step.earlier:
                return _replay(step.earlier)
            decision = gate.propose(sent)
            call.mend(sent.allowed(decision if sent.resumes else gate.settle(decision)))
            try:
                result = function(*call.bound.args, **call.bound.kwargs)
            except Exception as error:
                gate.failed(sent, error)
                raise
            gate.succeeded(sent, result)
            return result

    @functools.wraps(function)
    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        call, sent, in_flight = prepare(args, kwargs)
        async with Step(work, in_flight) as step:
            if step.earlier:
                return _replay(step.earlier)
            decision = await asyncio.to_thread(gate.propose, sent)
            call.mend(sent.allowed(decision if sent.resumes else await gate.settle_async(decision)))
            try:
                result = await function(*call.bound.args, **call.bound.kwargs)
            except Exception as error:
                await asyncio.to_thread(gate.failed, sent, error)
                raise
            await asyncio.to_thread(gate.succeeded, sent, result)
            return result

    is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
    return awaiting if is_async else blocking
