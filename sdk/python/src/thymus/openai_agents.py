"""Guards every function tool of an agent of the OpenAI Agents SDK, those of MCP servers and hand-offs too.

runner = guard(client, agent)
result = await runner.run("Refund order A7.", session=session)
"""

import asyncio
import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from agents import Agent, FunctionTool, Handoff, RunContextWrapper, Runner, RunResult, RunResultStreaming, Tool
from agents.tool_context import ToolContext

from ._client import Client
from ._errors import Pending, ThymusError
from ._frameworks import for_model, run_of, structured, text_of, to_make, trailing
from ._gate import Gate, Proposal, log

__all__ = ["GuardedRunner", "guard"]

# The SDK gives the model this in place of what a tool has raised.
SWALLOWED = "An error occurred while running the tool."


@dataclass(frozen=True)
class _Turn:
    gate: Gate
    run: str
    on_pending: Callable[[Pending], object] | None


# The run that is under way. An agent may be shared with runners that are not guarded.
_turn: ContextVar[_Turn | None] = ContextVar("thymus.turn", default=None)


def guard(
    client: Client, agent: Agent[Any], *, conversation: str = "", on_pending: Callable[[Pending], object] | None = None
) -> "GuardedRunner":
    """Returns what runs the agent, guarded. Call this before loading a saved state.

    The run is the conversation, or else the conversation_id, the session's id or the group_id.
    A held call becomes an interruption, and on_pending is told of it.
    """
    _guard_agent(agent, set())
    return GuardedRunner(client._gate, agent, conversation, on_pending)


@dataclass(frozen=True)
class GuardedRunner:
    """Has Runner's methods, which take all but the agent."""

    _gate: Gate
    _agent: Agent[Any]
    _conversation: str
    _on_pending: Callable[[Pending], object] | None

    async def run(self, input: Any, **options: Any) -> RunResult:
        with self._running(options) as run:
            await asyncio.to_thread(self._record, run, input)
            return await Runner.run(self._agent, input, **options)

    def run_sync(self, input: Any, **options: Any) -> RunResult:
        with self._running(options) as run:
            self._record(run, input)
            return Runner.run_sync(self._agent, input, **options)

    async def run_streamed(self, input: Any, **options: Any) -> RunResultStreaming:
        """Unlike Runner's, it is awaited, as it records the user's message first."""
        with self._running(options) as run:
            await asyncio.to_thread(self._record, run, input)
            return Runner.run_streamed(self._agent, input, **options)

    @contextmanager
    def _running(self, options: Mapping[str, Any]) -> Iterator[str]:
        conversation = (
            self._conversation
            or options.get("conversation_id")
            or getattr(options.get("session"), "session_id", "")
            or getattr(options.get("run_config"), "group_id", "")
        )
        run = run_of(self._gate, conversation, "pass a session or a conversation_id")
        _guard_agent(self._agent, set())  # It may have gained hand-offs.
        token = _turn.set(_Turn(self._gate, run, self._on_pending))
        try:
            yield run
        finally:
            _turn.reset(token)

    def _record(self, run: str, input: object) -> None:
        said = [input] if isinstance(input, str) else []
        if isinstance(input, list):
            said = [text_of(item.get("content")) for item in trailing(input, lambda item: item.get("role") == "user")]
        for text in said:
            self._gate.note({"op": "message", "run": run, "role": "user", "text": text})


def _guard_agent(agent: Any, seen: set[int]) -> None:
    """Agents and tools are changed in place, since a saved state holds on to them."""
    if id(agent) in seen:
        return
    seen.add(id(agent))
    for target in agent.handoffs:
        _guard_agent(_agent_of(target) if isinstance(target, Handoff) else target, seen)
    for tool in agent.tools:
        _guard_tool(tool)
    if "get_all_tools" not in vars(agent):
        get_all_tools = agent.get_all_tools

        async def get_guarded_tools(*args: Any, **kwargs: Any) -> list[Tool]:
            return [_guard_tool(tool) for tool in await get_all_tools(*args, **kwargs)]

        agent.get_all_tools = get_guarded_tools


def _agent_of(handoff: Handoff[Any, Any]) -> Any:
    agent = handoff._agent_ref() if handoff._agent_ref else None
    if agent is None:
        raise TypeError(f"Thymus cannot find the agent behind {handoff.tool_name}; make it with agents.handoff()")
    return agent


_warned_of: set[str] = set()


def _guard_tool(tool: Tool) -> Tool:
    if not isinstance(tool, FunctionTool):
        if tool.name not in _warned_of:
            _warned_of.add(tool.name)
            log.warning("%s is not guarded, since it is no function tool", tool.name)
    elif not isinstance(tool.on_invoke_tool, _GuardedTool):
        guarded = _GuardedTool(tool.name, tool.on_invoke_tool, tool.needs_approval)
        tool.on_invoke_tool, tool.needs_approval = guarded, guarded.needs_approval
    return tool


@dataclass(frozen=True)
class _GuardedTool:
    name: str
    invoke: Callable[[ToolContext[Any], str], Any]
    own_approval: Any

    async def needs_approval(self, context: RunContextWrapper[Any], args: dict[str, Any], call_id: str) -> bool:
        # The SDK asks again on resuming, and heeds the application's rejection only if an approval is still needed.
        if context.is_tool_approved(self.name, call_id) is not None:
            return True
        if turn := _turn.get():
            held = await asyncio.to_thread(turn.gate.hold, Proposal(turn.run, call_id, self.name, args))
            if isinstance(held, Pending):
                if turn.on_pending:
                    await _awaited(turn.on_pending(held))
                return True
        own = self.own_approval
        return bool(await _awaited(own(context, args, call_id)) if callable(own) else own)

    async def __call__(self, context: ToolContext[Any], input: str) -> Any:
        turn = _turn.get()
        if not turn:
            return await self.invoke(context, input)
        proposed = Proposal(turn.run, context.tool_call_id, self.name, structured(input or "{}"))
        call = to_make(proposed, context.is_tool_approved(self.name, context.tool_call_id) is True)
        try:
            args = await asyncio.to_thread(turn.gate.admit, call)
        except ThymusError as error:
            return for_model(error)
        try:
            result = await self.invoke(context, input if args is call.args else json.dumps(args))
        except Exception as error:
            await asyncio.to_thread(turn.gate.failed, call, error)
            raise
        if isinstance(result, str) and result.startswith(SWALLOWED):
            await asyncio.to_thread(turn.gate.failed, call, result)
        else:
            await asyncio.to_thread(turn.gate.succeeded, call, structured(result))
        return result


async def _awaited(value: object) -> object:
    return await value if inspect.isawaitable(value) else value
