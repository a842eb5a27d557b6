"""Guards every tool of an agent of LangChain: create_agent(model, tools, middleware=[guard(client)])."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langgraph.prebuilt.tool_node import ToolCallRequest

from ._client import Client
from ._frameworks import trailing
from ._gate import Gate
from ._graph import make_call, make_call_async, pause_while_held, record_messages

__all__ = ["guard"]


def guard(client: Client) -> AgentMiddleware:
    """Returns middleware for create_agent. The run is the thread, and a held call interrupts it."""
    return Thymus(client._gate)


class Thymus(AgentMiddleware):
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def before_agent(self, state: Any, runtime: Any) -> None:
        record_messages(self._gate, trailing(state["messages"], lambda message: message.type == "human"))

    async def abefore_agent(self, state: Any, runtime: Any) -> None:
        await asyncio.to_thread(self.before_agent, state, runtime)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        held = pause_while_held(self._gate, [request.tool_call])
        return make_call(self._gate, request, bool(held), handler)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        held = await asyncio.to_thread(pause_while_held, self._gate, [request.tool_call])
        return await make_call_async(self._gate, request, bool(held), handler)
