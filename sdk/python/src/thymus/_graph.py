"""What LangChain's agents and LangGraph's graphs share: a held call is an interrupt."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain_core.messages import BaseMessage, ToolCall, ToolMessage
from langgraph.config import get_config
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import interrupt

from ._errors import Pending, ThymusError
from ._frameworks import for_model, run_of, structured, text_of, to_make
from ._gate import Gate, Proposal

MAX_EVENT_ID = 64


def thread_of(gate: Gate) -> str:
    return run_of(gate, get_config().get("configurable", {}).get("thread_id"), "set configurable.thread_id")


def record_messages(gate: Gate, messages: Sequence[BaseMessage]) -> None:
    """Records those that are the user's. By its id, the node takes a message once."""
    run = thread_of(gate)
    for message in messages:
        if message.type == "human":
            once = {"event_id": message.id} if message.id and len(message.id.encode()) <= MAX_EVENT_ID else {}
            gate.note({"op": "message", "run": run, "role": "user", "text": text_of(message.content), **once})


def _proposal(gate: Gate, call: ToolCall) -> Proposal:
    return Proposal(thread_of(gate), call["id"] or call["name"], call["name"], call["args"])


def pause_while_held(gate: Gate, calls: Sequence[ToolCall]) -> set[str | None]:
    """Interrupts while any of the calls is held, before any is made. Returns the ids of those that may have been."""
    resumed = False
    while True:
        answers = [gate.hold(_proposal(gate, call)) for call in calls]
        pending = [answer for answer in answers if isinstance(answer, Pending)]
        if not pending:
            break
        interrupt(
            {"thymus": [{"ticket": p.ticket, "rule": p.decision.rule, "message": p.decision.message} for p in pending]}
        )
        resumed = True
    if any(answer != "free" for answer in answers):
        # This also uses up the value of the resumption, which was not meant for a tool's own interrupt.
        resumed = resumed or _was_resumed()
    held = ("answered", "unknown") if resumed else ("answered",)
    return {call["id"] for call, answer in zip(calls, answers, strict=True) if answer in held}


def _was_resumed() -> bool:
    try:
        interrupt(None)
    except GraphInterrupt:
        return False
    return True


def _admit(gate: Gate, call: Proposal, request: ToolCallRequest) -> ToolCallRequest | ToolMessage:
    try:
        return request.override(tool_call={**request.tool_call, "args": gate.admit(call)})
    except ThymusError as error:
        return ToolMessage(for_model(error), status="error", name=call.tool, tool_call_id=request.tool_call["id"])


def _conclude(gate: Gate, call: Proposal, result: object) -> None:
    if not isinstance(result, ToolMessage):
        gate.succeeded(call, result)
    elif result.status == "error":
        gate.failed(call, text_of(result.content))
    else:
        gate.succeeded(call, structured(result.content))


def make_call(gate: Gate, request: ToolCallRequest, was_held: bool, make: Callable[[ToolCallRequest], Any]) -> Any:
    """Makes a call if the gate lets it through, and otherwise answers it for the model."""
    call = to_make(_proposal(gate, request.tool_call), was_held)
    admitted = _admit(gate, call, request)
    if isinstance(admitted, ToolMessage):
        return admitted
    try:
        result = make(admitted)
    except Exception as error:
        gate.failed(call, error)
        raise
    _conclude(gate, call, result)
    return result


async def make_call_async(
    gate: Gate, request: ToolCallRequest, was_held: bool, make: Callable[[ToolCallRequest], Awaitable[Any]]
) -> Any:
    call = to_make(_proposal(gate, request.tool_call), was_held)
    admitted = await asyncio.to_thread(_admit, gate, call, request)
    if isinstance(admitted, ToolMessage):
        return admitted
    try:
        result = await make(admitted)
    except Exception as error:
        await asyncio.to_thread(gate.failed, call, error)
        raise
    await asyncio.to_thread(_conclude, gate, call, result)
    return result
