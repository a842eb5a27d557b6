"""Guards every tool of an agent of the Claude Agent SDK, the built-in ones too.

query(prompt=prompt, options=guard(client, options))
"""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ._client import Client
from ._errors import Pending
from ._frameworks import for_model, structured
from ._gate import Gate, Proposal, log

__all__ = ["guard"]


def guard(
    client: Client, options: Any, *, conversation: str = "", on_pending: Callable[[Pending], object] | None = None
) -> Any:
    """Returns the ClaudeAgentOptions of one query, with hooks added.

    The run is the session, and a held call is deferred.
    """
    from claude_agent_sdk import HookMatcher

    hook, hooks = Hook(client._gate, conversation, on_pending), dict(options.hooks or {})
    for event in ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"):
        hooks[event] = [*hooks.get(event, []), HookMatcher(hooks=[hook])]
    return replace(options, hooks=hooks)


@dataclass
class Hook:
    gate: Gate
    conversation: str
    on_pending: Callable[[Pending], object] | None
    # A call that comes before any prompt was deferred by an earlier process.
    prompted: bool = False

    async def __call__(self, input: Mapping[str, Any], tool_use_id: str | None, context: object) -> dict[str, Any]:
        return await asyncio.to_thread(self._answer, input, tool_use_id or input.get("tool_use_id", ""))

    def _answer(self, input: Mapping[str, Any], call_id: str) -> dict[str, Any]:
        run = self.conversation or input["session_id"]
        call = Proposal(
            run, call_id, input.get("tool_name", ""), input.get("tool_input"), input.get("cwd", ""), not self.prompted
        )
        match input["hook_event_name"]:
            case "PreToolUse":
                verdict = self._judge(call)
                return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}} if verdict else {}
            case "UserPromptSubmit":
                self.prompted = True
                self.gate.note({"op": "message", "run": run, "role": "user", "text": input["prompt"]})
            case "PostToolUse":
                self.gate.succeeded(call, structured(input["tool_response"]))
            case "PostToolUseFailure":
                self.gate.failed(call, ("interrupted: " if input.get("is_interrupt") else "") + input["error"])
        return {}

    def _judge(self, call: Proposal) -> dict[str, Any]:
        """A hook that raises would let the call run, so this never does."""
        try:
            args = self.gate.admit(call)
        except Pending as pending:
            try:
                if self.on_pending:
                    self.on_pending(pending)
            except Exception:
                log.exception("on_pending has failed")
            return {"permissionDecision": "defer"}
        except Exception as error:
            return {"permissionDecision": "deny", "permissionDecisionReason": for_model(error)}
        # With no decision of ours, the agent's own permissions still apply.
        return {} if args is call.args else {"updatedInput": args}
