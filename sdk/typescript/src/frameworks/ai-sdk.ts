// Guards every tool of an agent of the AI SDK.

import type { ModelMessage, PrepareStepFunction, Tool, ToolExecutionOptions, ToolSet } from "ai";
import type { Client } from "../client.js";
import { ThymusError } from "../errors.js";
import { type Call, type Gate, gateOf } from "../gate.js";
import { forModel, type GuardOptions, pauses, runOf, structured, textOf, toMake, trailing } from "./shared.js";

export type { GuardOptions };

/** What generateText, streamText and ToolLoopAgent take, as far as it is changed here. */
interface Settings {
  tools?: ToolSet;
  prepareStep?: PrepareStepFunction;
  prepareCall?: (call: never) => Settings | PromiseLike<Settings>;
}

const guarded = new WeakSet<object>();
const warnedOf = new Set<string>();

/**
 * Returns the settings with all their tools guarded, and the user's messages recorded. The run is the
 * conversation in the options, or else the chatId in experimental_context. A held call becomes an approval request.
 */
export function guard<S extends object>(client: Client, settings: S, options: GuardOptions = {}): S {
  const gate = client[gateOf];
  const { tools = {}, prepareStep, prepareCall } = settings as Settings;
  const runIn = (context: unknown): string =>
    runOf(gate, options.conversation ?? (context as { chatId?: unknown } | undefined)?.chatId, "pass a conversation");

  const recordMessages: PrepareStepFunction = async (step) => {
    const run = runIn(step.experimental_context);
    for (const { content } of step.stepNumber === 0 ? trailing(step.messages, ({ role }) => role === "user") : []) {
      await gate.note({ op: "message", run, role: "user", text: textOf(content) });
    }
    return await prepareStep?.(step);
  };
  guarded.add(recordMessages);
  const entries = Object.entries(tools).map(([name, tool]) => [name, guardTool(gate, name, tool, runIn, options)]);
  return {
    ...settings,
    tools: Object.fromEntries(entries),
    prepareStep: prepareStep && guarded.has(prepareStep) ? prepareStep : recordMessages,
    // An agent may choose other tools for each call.
    ...(prepareCall && { prepareCall: async (call: never) => guard(client, await prepareCall(call), options) }),
  };
}

function guardTool(
  gate: Gate,
  name: string,
  tool: Tool,
  runIn: (context: unknown) => string,
  options: GuardOptions,
): Tool {
  const { execute, needsApproval } = tool;
  if (guarded.has(tool)) return tool;
  if (!execute) {
    if (!warnedOf.has(name)) gate.settings.warn(`${name} is not guarded, since it does not run in this process`);
    warnedOf.add(name);
    return tool;
  }
  const callOf = (args: unknown, at: ToolExecutionOptions): Call => {
    return { run: runIn(at.experimental_context), call_id: at.toolCallId, tool: name, args };
  };

  async function* outputs(input: unknown, at: ToolExecutionOptions): AsyncGenerator<unknown> {
    const call = toMake(callOf(input, at), isResumed(at.messages, at.toolCallId));
    const args = await gate.admit(call).catch((cause: unknown) => {
      const text = forModel(gate, cause);
      throw cause instanceof ThymusError && cause.message === text ? cause : new ThymusError(text, { cause });
    });
    let last: unknown;
    try {
      const result = execute?.call(tool, args, at);
      for await (last of result?.[Symbol.asyncIterator] ? result : [result]) yield last;
    } catch (error) {
      await gate.failed(call, error);
      throw error;
    }
    await gate.succeeded(call, structured(last));
  }

  async function lastOutput(input: unknown, at: ToolExecutionOptions): Promise<unknown> {
    let last: unknown;
    for await (const output of outputs(input, at)) last = output;
    return last;
  }

  const copy = {
    ...tool,
    execute: execute.constructor.name === "AsyncGeneratorFunction" ? outputs : lastOutput,
    // The SDK asks again on resuming, and refuses an approval that is no longer needed.
    needsApproval: async (input: unknown, at: ToolExecutionOptions): Promise<boolean> =>
      isResumed(at.messages, at.toolCallId) ||
      (await pauses(gate, callOf(input, at), options)) ||
      Boolean(typeof needsApproval === "function" ? await needsApproval(input, at) : needsApproval),
  } as Tool;
  guarded.add(copy);
  return copy;
}

/** Reports whether the messages end with the response to a call's approval request. */
function isResumed(messages: ModelMessage[], toolCallId: string): boolean {
  const last = messages.at(-1);
  if (last?.role !== "tool") return false;
  const answered = last.content.flatMap((part) => (part.type === "tool-approval-response" ? part.approvalId : []));
  return messages
    .flatMap(({ role, content }) => (role === "assistant" && Array.isArray(content) ? content : []))
    .some(
      (part) =>
        part.type === "tool-approval-request" && part.toolCallId === toolCallId && answered.includes(part.approvalId),
    );
}
