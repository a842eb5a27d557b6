package hooks

import "github.com/thymus-network/thymus/statecore/rules"

// No reply ever says allow, which would skip the host's own permission prompt.
// The action Allow stands for a warning to the user.

func claudeReply(action rules.Action, reason string, args any) object {
	output := object{"hookEventName": "PreToolUse"}
	switch action {
	case rules.Allow:
		return object{"systemMessage": reason}
	case rules.Patch:
		output["updatedInput"], output["additionalContext"] = args, reason
	default:
		output["permissionDecision"], output["permissionDecisionReason"] = action, reason
	}
	return object{"hookSpecificOutput": output}
}

func geminiReply(action rules.Action, reason string, args any) object {
	switch action {
	case rules.Allow:
		return object{"systemMessage": reason}
	case rules.Patch:
		return object{"hookSpecificOutput": object{"hookEventName": "BeforeTool", "tool_input": args}, "systemMessage": reason}
	}
	return object{"decision": "deny", "reason": reason}
}

func cursorReply(action rules.Action, reason string, args any) object {
	switch action {
	case rules.Allow:
		return object{"user_message": reason}
	case rules.Patch:
		return object{"updated_input": args, "agent_message": reason}
	}
	return object{"permission": "deny", "user_message": reason, "agent_message": reason}
}

func staysObject(_, mended any) bool {
	_, ok := mended.(object)
	return ok
}

// dropsNothing is for a host that merges new arguments over the old.
func dropsNothing(sent, mended any) bool {
	before, _ := sent.(object)
	after, ok := mended.(object)
	for key := range before {
		if _, kept := after[key]; !kept {
			return false
		}
	}
	return ok
}
