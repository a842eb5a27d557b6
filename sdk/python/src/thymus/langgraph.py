"""Guards every tool of a graph of LangGraph: graph.add_node("tools", guard(client, tools))."""

import asyncio
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.prebuilt import ToolNode

from ._client import Client
from ._frameworks import trailing
from ._graph import make_call, make_call_async, pause_while_held, record_messages

__all__ = ["guard"]

_held: ContextVar[set[str | None]] = ContextVar("thymus.held")


def guard(
    client: Client, tools: Sequence[Any], *, messages_key: str = "messages", **options: Any
) -> Runnable[Any, Any]:
    """Returns what takes the place of ToolNode(tools, **options).

    The run is the thread, and a held call interrupts it.
    """
    gate = client._gate
    node = ToolNode(
        tools,
        messages_key=messages_key,
        wrap_tool_call=lambda request, make: make_call(gate, request, request.tool_call["id"] in _held.get(), make),
        awrap_tool_call=lambda request, make: make_call_async(
            gate, request, request.tool_call["id"] in _held.get(), make
        ),
        **options,
    )

    # A resumed node starts again, so it pauses before it makes any of its calls.
    def pause(state: Any) -> set[str | None]:
        if isinstance(state, list):
            messages = state
        else:
            messages = state[messages_key] if isinstance(state, Mapping) else getattr(state, messages_key)
        record_messages(gate, trailing(messages, lambda message: message.type != "tool"))
        calls: list[Any] = next(
            (message.tool_calls for message in reversed(messages) if isinstance(message, AIMessage)), []
        )
        return pause_while_held(gate, calls)

    def run(state: Any, config: RunnableConfig) -> Any:
        _held.set(pause(state))
        return node.invoke(state, config)

    async def run_async(state: Any, config: RunnableConfig) -> Any:
        _held.set(await asyncio.to_thread(pause, state))
        return await node.ainvoke(state, config)

    return RunnableLambda(run, run_async, name=node.name)
