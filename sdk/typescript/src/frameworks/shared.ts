// What the adapters have in common.

import { randomUUID } from "node:crypto";
import { Denied, Pending, ThymusError, Unavailable } from "../errors.js";
import type { Call, Gate } from "../gate.js";
import { decodeExactly } from "../json.js";

export interface GuardOptions {
  /** The run's name, in place of the framework's conversation id. */
  conversation?: string;
  /** Is told of each call that pauses. Its ticket says, by client.decision, when to resume. */
  onPending?: (pending: Pending) => unknown;
}

/** Returns a conversation's run, or else the one that the caller is in. */
export function runOf(gate: Gate, conversation: unknown, howToName: string): string {
  const name = String(conversation ?? "") || gate.current.getStore()?.name;
  if (!name) throw new TypeError(`Thymus needs to know the conversation: ${howToName}, or call this within client.run`);
  return name;
}

/** Some models use an id many times, so a call keeps its own only to get the answer to its question. */
export function toMake<Args>(call: Call<Args>, wasHeld: boolean): Call<Args> {
  return wasHeld ? { ...call, wasHeld } : { ...call, call_id: randomUUID() };
}

/** Reports whether a rule holds a call. */
export async function pauses(gate: Gate, call: Call, { onPending }: GuardOptions): Promise<boolean> {
  const held = await gate.hold(call);
  if (held instanceof Pending) await onPending?.(held);
  return held instanceof Pending;
}

/** Returns what to tell the model of a call that Thymus did not let through. */
export function forModel(gate: Gate, error: unknown): string {
  if (error instanceof Denied || error instanceof Unavailable) return error.message;
  gate.settings.warn(`a call was stopped, as it could not be judged: ${error}`);
  const advice =
    error instanceof ThymusError && "status" in error && error.status === 413 && "Send it in smaller parts.";
  return `This action was not carried out, because it could not be checked. ${advice || "Tell the user that it cannot be done at present."}`;
}

/** Returns the text of a message's content, which may be a list of parts. */
export function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.flatMap((part) => (typeof part === "string" ? part : (part?.text ?? []))).join("\n");
}

/** Frameworks turn a tool's result into text, and rules want its fields. */
export function structured(result: unknown): unknown {
  const parts = Array.isArray(result) ? result : [result];
  const isText = parts.length > 0 && parts.every((part) => typeof part === "string" || part?.type === "text");
  const text = isText && (parts.length === 1 || typeof parts[0] !== "string") ? textOf(parts) : "";
  try {
    return /^\s*[[{]/.test(text) ? decodeExactly(text) : result;
  } catch {
    return result;
  }
}

/** Returns the items at the end of a list that pass a test. */
export function trailing<T>(items: readonly T[], test: (item: T) => boolean): T[] {
  return items.slice(items.findLastIndex((item) => !test(item)) + 1);
}
