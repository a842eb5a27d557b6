// Guards every tool of a graph of LangGraph.

import { AIMessage, type BaseMessage, type ToolMessage } from "@langchain/core/messages";
import type { ToolCall } from "@langchain/core/messages/tool";
import type { Command, LangGraphRunnableConfig } from "@langchain/langgraph";
import { ToolNode, type ToolNodeOptions } from "@langchain/langgraph/prebuilt";
import type { Client } from "../client.js";
import { type Gate, gateOf } from "../gate.js";
import { makeCall, pauseWhileHeld, recordMessages, threadOf } from "./graph.js";

type Tools = ConstructorParameters<typeof ToolNode>[0];
type Input = BaseMessage[] | { messages?: BaseMessage[]; lg_tool_call?: ToolCall };

/** Returns a ToolNode for the tools. The run is the thread, and a held call interrupts it. */
export function guard(client: Client, tools: Tools, options?: ToolNodeOptions): ToolNode {
  return new GuardedNode(client[gateOf], tools, options);
}

class GuardedNode extends ToolNode {
  readonly #held = new WeakSet<ToolCall>();

  constructor(
    private readonly gate: Gate,
    tools: Tools,
    options?: ToolNodeOptions,
  ) {
    super(tools, options);
  }

  // A resumed node starts again, so it pauses before it makes any of its calls.
  protected override async run(input: unknown, config: LangGraphRunnableConfig): Promise<unknown> {
    const given = input as Input;
    const { messages = [], lg_tool_call: sent } = Array.isArray(given) ? { messages: given } : given;
    const run = threadOf(this.gate, config);
    await recordMessages(this.gate, run, messages);
    const calls = sent ? [sent] : (messages.findLast((message) => AIMessage.isInstance(message))?.tool_calls ?? []);
    for (const call of await pauseWhileHeld(this.gate, run, calls)) this.#held.add(call);
    return await super.run(input, config);
  }

  protected override runTool(
    call: ToolCall,
    config: LangGraphRunnableConfig,
    state: unknown,
  ): Promise<ToolMessage | Command> {
    const make = (admitted: ToolCall): Promise<ToolMessage | Command> => super.runTool(admitted, config, state);
    return makeCall(this.gate, threadOf(this.gate, config), call, this.#held.has(call), make);
  }
}
