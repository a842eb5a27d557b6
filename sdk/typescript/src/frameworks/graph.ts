// What LangChain's agents and LangGraph's graphs share: a held call is an interrupt.

import { type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { ToolCall } from "@langchain/core/messages/tool";
import { interrupt, isGraphInterrupt } from "@langchain/langgraph";
import { Pending } from "../errors.js";
import type { Call, Gate } from "../gate.js";
import { forModel, runOf, structured, textOf, toMake, trailing } from "./shared.js";

const maxEventID = 64;

export function threadOf(gate: Gate, config: { configurable?: { thread_id?: unknown } }): string {
  return runOf(gate, config.configurable?.thread_id, "set configurable.thread_id");
}

/** Records what the user has said since the last tool's result. By its id, the node takes a message once. */
export async function recordMessages(gate: Gate, run: string, messages: BaseMessage[]): Promise<void> {
  for (const { id, type, content } of trailing(messages, ({ type }) => type !== "tool")) {
    if (type !== "human") continue;
    const once = id && Buffer.byteLength(id) <= maxEventID && { event_id: id };
    await gate.note({ op: "message", run, role: "user", text: textOf(content), ...once });
  }
}

const callOf = (run: string, { id, name, args }: ToolCall): Call => ({ run, call_id: id || name, tool: name, args });

/** Interrupts while any of the calls is held, before any is made. It returns those that may have been held. */
export async function pauseWhileHeld(gate: Gate, run: string, calls: ToolCall[]): Promise<ToolCall[]> {
  for (let resumed = false; ; resumed = true) {
    const answers = await Promise.all(calls.map((call) => gate.hold(callOf(run, call))));
    const pending = answers.filter((answer) => answer instanceof Pending);
    if (pending.length === 0) {
      // This also uses up the value of the resumption, which was not meant for a tool's own interrupt.
      if (answers.some((answer) => answer !== "free")) resumed ||= wasResumed();
      return calls.filter((_, i) => answers[i] === "answered" || (answers[i] === "unknown" && resumed));
    }
    try {
      interrupt({ thymus: pending.map(({ ticket, decision: { rule, message } }) => ({ ticket, rule, message })) });
    } catch (error) {
      if (isGraphInterrupt(error)) throw error;
      // A graph with no checkpointer cannot pause, so the model is told that the call waits.
      return calls.filter((_, i) => answers[i] !== "free");
    }
  }
}

function wasResumed(): boolean {
  try {
    interrupt(null);
    return true;
  } catch {
    return false;
  }
}

/** Makes a call if the gate lets it through, and otherwise answers it for the model. */
export async function makeCall<Result>(
  gate: Gate,
  run: string,
  toolCall: ToolCall,
  wasHeld: boolean,
  make: (toolCall: ToolCall) => Result,
): Promise<Awaited<Result> | ToolMessage> {
  const call = toMake(callOf(run, toolCall), wasHeld);
  let args: ToolCall["args"];
  try {
    args = (await gate.admit(call)) as ToolCall["args"];
  } catch (error) {
    const content = forModel(gate, error);
    return new ToolMessage({ content, status: "error", name: toolCall.name, tool_call_id: toolCall.id ?? "" });
  }
  let result: Awaited<Result>;
  try {
    result = await make({ ...toolCall, args });
  } catch (error) {
    await gate.failed(call, error);
    throw error;
  }
  if (!ToolMessage.isInstance(result)) await gate.succeeded(call, result);
  else if (result.status === "error") await gate.failed(call, textOf(result.content));
  else await gate.succeeded(call, structured(result.content));
  return result;
}
