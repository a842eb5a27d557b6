// Guards every tool of an agent of the Claude Agent SDK, the built-in ones too.

import type {
  HookCallback,
  HookEvent,
  HookJSONOutput,
  Options,
  PreToolUseHookInput,
  PreToolUseHookSpecificOutput,
} from "@anthropic-ai/claude-agent-sdk";
import type { Client } from "../client.js";
import { Pending } from "../errors.js";
import { gateOf } from "../gate.js";
import { forModel, type GuardOptions, structured } from "./shared.js";

export type { GuardOptions };

const verdict = (said: Omit<PreToolUseHookSpecificOutput, "hookEventName">): HookJSONOutput => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", ...said },
});

/** Returns the options of one query, with hooks added. The run is the session, and a held call is deferred. */
export function guard(client: Client, options: Options = {}, { conversation, onPending }: GuardOptions = {}): Options {
  const gate = client[gateOf];
  // A call that comes before any prompt was deferred by an earlier process.
  let prompted = false;

  const judge = async (input: PreToolUseHookInput): Promise<HookJSONOutput> => {
    const { session_id, tool_use_id: call_id, tool_name: tool, tool_input: args, cwd } = input;
    try {
      const admitted = await gate.admit({
        run: conversation ?? session_id,
        call_id,
        tool,
        args,
        cwd,
        wasHeld: !prompted,
      });
      // With no decision of ours, the agent's own permissions still apply.
      return admitted === args ? {} : verdict({ updatedInput: admitted as Record<string, unknown> });
    } catch (error) {
      if (!(error instanceof Pending)) {
        return verdict({ permissionDecision: "deny", permissionDecisionReason: forModel(gate, error) });
      }
      try {
        await onPending?.(error);
      } catch (failure) {
        // A hook that throws would let the call run.
        gate.settings.warn(`onPending has failed: ${failure}`);
      }
      return verdict({ permissionDecision: "defer" });
    }
  };

  const hook: HookCallback = async (input) => {
    const run = conversation ?? input.session_id;
    switch (input.hook_event_name) {
      case "PreToolUse":
        return await judge(input);
      case "UserPromptSubmit":
        prompted = true;
        await gate.note({ op: "message", run, role: "user", text: input.prompt });
        break;
      case "PostToolUse":
        await gate.succeeded({ run, call_id: input.tool_use_id }, structured(input.tool_response));
        break;
      case "PostToolUseFailure":
        await gate.failed(
          { run, call_id: input.tool_use_id },
          `${input.is_interrupt ? "interrupted: " : ""}${input.error}`,
        );
    }
    return {};
  };

  const hooks = { ...options.hooks };
  for (const event of ["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"] satisfies HookEvent[]) {
    hooks[event] = [...(hooks[event] ?? []), { hooks: [hook] }];
  }
  return { ...options, hooks };
}
