// Guards every function tool of an agent of the OpenAI Agents SDK, those of MCP servers and hand-offs too.

import { AsyncLocalStorage } from "node:async_hooks";
import {
  Agent,
  type AgentInputItem,
  type FunctionTool,
  type NonStreamRunOptions,
  type RunContext,
  Runner,
  type RunResult,
  type RunState,
  type StreamedRunResult,
  type StreamRunOptions,
  type Tool,
} from "@openai/agents";
import type { Client } from "../client.js";
import { type Call, type Gate, gateOf } from "../gate.js";
import { encode } from "../json.js";
import { forModel, type GuardOptions, pauses, runOf, structured, textOf, toMake, trailing } from "./shared.js";

export type { GuardOptions };

/** The SDK gives the model this in place of what a tool has thrown. */
const swallowed = "An error occurred while running the tool.";

/** The run that is under way. An agent may be shared with runners that are not guarded. */
const current = new AsyncLocalStorage<{ gate: Gate; run: string; options: GuardOptions }>();
const guarded = new WeakSet<object>();

/** Runs a guarded agent, as a runner's run does. */
export interface GuardedRun<A extends AnyAgent, Context> {
  (input: Input<A, Context>, options?: NonStreamRunOptions<Context, A>): Promise<RunResult<Context, A>>;
  (input: Input<A, Context>, options?: StreamRunOptions<Context, A>): Promise<StreamedRunResult<Context, A>>;
}

// biome-ignore lint/suspicious/noExplicitAny: the SDK's own bound
type AnyAgent = Agent<any, any>;
type Input<A extends AnyAgent, Context> = string | AgentInputItem[] | RunState<Context, A>;

/**
 * Returns what runs the agent, guarded. Call this before loading a saved state. The run is the conversationId,
 * the session's id or the runner's groupId. A held call becomes an interruption.
 */
export function guard<A extends AnyAgent, Context = undefined>(
  client: Client,
  agent: A,
  { runner = new Runner(), ...options }: GuardOptions & { runner?: Runner } = {},
): GuardedRun<A, Context> {
  const gate = client[gateOf];
  guardAgent(gate, agent);
  const run = async (input: Input<A, Context>, given?: NonStreamRunOptions<Context, A>) => {
    const conversation =
      options.conversation ?? given?.conversationId ?? (await given?.session?.getSessionId()) ?? runner.config.groupId;
    const run = runOf(gate, conversation, "pass a session or a conversationId");
    guardAgent(gate, agent); // It may have gained hand-offs.
    for (const text of saidIn(input)) await gate.note({ op: "message", run, role: "user", text });
    return await current.run({ gate, run, options }, () => runner.run(agent, input, given));
  };
  return run as GuardedRun<A, Context>;
}

function saidIn(input: unknown): string[] {
  if (!Array.isArray(input)) return typeof input === "string" ? [input] : [];
  const said = trailing<AgentInputItem>(input, (item) => "role" in item && item.role === "user");
  return said.map((item) => textOf("content" in item && item.content));
}

/** Agents and tools are changed in place, since a saved state holds on to them. */
function guardAgent(gate: Gate, agent: AnyAgent, seen = new Set<AnyAgent>()): void {
  if (seen.has(agent)) return;
  seen.add(agent);
  for (const next of agent.handoffs) guardAgent(gate, next instanceof Agent ? next : next.agent, seen);
  for (const tool of agent.tools) guardOnce(gate, tool);
  if (guarded.has(agent)) return;
  guarded.add(agent);
  const getAllTools = agent.getAllTools.bind(agent);
  const value: Agent["getAllTools"] = async (...args) =>
    (await getAllTools(...args)).map((tool) => guardOnce(gate, tool));
  // It is not enumerable, so that a clone does not take it along.
  Object.defineProperty(agent, "getAllTools", { value, configurable: true, writable: true });
}

function guardOnce(gate: Gate, tool: Tool): Tool {
  if (guarded.has(tool)) return tool;
  guarded.add(tool);
  if (tool.type === "function") return Object.assign(tool, guardedParts({ ...tool }));
  gate.settings.warn(`${tool.name} is not guarded, since it is no function tool`);
  return tool;
}

function guardedParts(tool: FunctionTool): Pick<FunctionTool, "needsApproval" | "invoke"> {
  const wasHeld = (context: RunContext, callId: string): boolean =>
    context.isToolApproved({ toolName: tool.name, callId }) === true;
  return {
    needsApproval: async (context, args, call_id = "") => {
      const at = current.getStore();
      const held = at && (await pauses(at.gate, { run: at.run, call_id, tool: tool.name, args }, at.options));
      return held || (await tool.needsApproval(context, args, call_id));
    },
    invoke: async (context, input, details) => {
      const at = current.getStore();
      if (!at) return await tool.invoke(context, input, details);
      const { gate, run } = at;
      const call_id = details?.toolCall?.callId ?? "";
      const call: Call = toMake({ run, call_id, tool: tool.name, args: structured(input) }, wasHeld(context, call_id));
      let args: unknown;
      try {
        args = await gate.admit(call);
      } catch (error) {
        return forModel(gate, error);
      }
      const result = await tool
        .invoke(context, args === call.args ? input : encode(args), details)
        .catch(async (error: unknown) => {
          await gate.failed(call, error);
          throw error;
        });
      if (typeof result === "string" && result.startsWith(swallowed)) await gate.failed(call, result);
      else await gate.succeeded(call, structured(result));
      return result;
    },
  };
}
