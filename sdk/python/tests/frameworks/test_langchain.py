import asyncio
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from promises import Promises
from support import Case

import thymus.langchain
import thymus.langgraph


class ScriptedChat(BaseChatModel):
    script: Any

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, *_, **__):
        return self

    def _generate(self, messages, *_, **__):
        calls = self.script.next({m.tool_call_id: m.content for m in messages if m.type == "tool"})
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


class LangChain(Promises, Case):
    def build(self, client, checkpointer):
        middleware = [thymus.langchain.guard(client)]
        return create_agent(
            ScriptedChat(script=self.script), self.functions(), middleware=middleware, checkpointer=checkpointer
        )

    def invoke(self, graph, input, config):
        return graph.invoke(input, config)

    def turn(self, client, thread, input, checkpointer):
        state = self.invoke(self.build(client, checkpointer), input, {"configurable": {"thread_id": thread}})
        self.tickets += [held["ticket"] for pause in state.get("__interrupt__", []) for held in pause.value["thymus"]]
        return checkpointer

    def say(self, client, thread, text):
        return self.turn(client, thread, {"messages": [("user", text)]}, InMemorySaver())

    def resume(self, client, thread, checkpointer):
        return self.turn(client, thread, Command(resume=True), checkpointer)


class LangGraph(LangChain):
    def build(self, client, checkpointer):
        graph = StateGraph(MessagesState)
        graph.add_node(
            "model", lambda state: {"messages": [ScriptedChat(script=self.script).invoke(state["messages"])]}
        )
        graph.add_node("tools", thymus.langgraph.guard(client, self.functions()))
        graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
        return graph.compile(checkpointer)


class Awaited:
    def invoke(self, graph, input, config):
        return asyncio.run(graph.ainvoke(input, config))


class AsyncLangChain(Awaited, LangChain):
    pass


class AsyncLangGraph(Awaited, LangGraph):
    pass


class Spans(Case):
    def test_a_decision_is_a_span_under_the_agents_own(self):
        exporter, provider = InMemorySpanExporter(), TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        tracer = provider.get_tracer("agent")
        client = self.connect(tracer=tracer)
        with tracer.start_as_current_span("turn"), client.conversation("chat"):
            self.assertRaises(thymus.Denied, self.tool("ship", client), "B1")
        span, turn = exporter.get_finished_spans()
        self.assertEqual((span.name, span.parent.span_id), ("thymus.gate ship", turn.context.span_id))
        self.assertEqual(list(span.attributes.values()), ["chat", "ship", "deny", "only-what-was-looked-up"])
