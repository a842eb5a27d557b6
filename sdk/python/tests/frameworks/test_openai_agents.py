import asyncio
import json

from agents import Agent, Model, ModelResponse, RunConfig, RunState, Usage, function_tool, handoff
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText
from promises import Promises, call
from support import Case

from thymus.openai_agents import guard


class ScriptedModel(Model):
    def __init__(self, script):
        self.script = script

    async def get_response(self, system_instructions, input, *_, **__):
        results = {item["call_id"]: item["output"] for item in input if item.get("type") == "function_call_output"}
        output = [
            ResponseFunctionToolCall(
                type="function_call", call_id=c["id"], name=c["name"], arguments=json.dumps(c["args"])
            )
            for c in self.script.next(results)
        ]
        text = ResponseOutputText(type="output_text", text="Done.", annotations=[])
        done = ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[text])
        return ModelResponse(output or [done], Usage(), None)

    def stream_response(self, *_, **__):
        raise NotImplementedError


class OpenAIAgents(Promises, Case):
    def agent(self):
        return Agent("shop", model=ScriptedModel(self.script), tools=[function_tool(f) for f in self.functions()])

    async def turn(self, client, conversation, agent, text=None, saved=None):
        runner = guard(client, agent, on_pending=lambda pending: self.tickets.append(pending.ticket))
        state = saved and await RunState.from_string(agent, saved)
        for interruption in state.get_interruptions() if state else []:
            state.approve(interruption)
        result = await runner.run(state or text, run_config=RunConfig(group_id=conversation, tracing_disabled=True))
        return result.to_state().to_string()

    def say(self, client, conversation, text):
        return asyncio.run(self.turn(client, conversation, self.agent(), text))

    def resume(self, client, conversation, saved):
        return asyncio.run(self.turn(client, conversation, self.agent(), saved=saved))

    def test_the_tools_behind_a_handoff_are_guarded(self):
        desk = Agent("desk", model=ScriptedModel(self.script), handoffs=[handoff(self.agent())])
        self.script.steps = [[("transfer_to_shop", {})], [call("ship", "B1")]]
        asyncio.run(self.turn(self.client, self.conversation, desk, "Hello."))
        self.assertEqual((self.made, self.script.told[-1]), ([], "Look the order up first."))
