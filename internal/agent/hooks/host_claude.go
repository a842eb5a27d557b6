package hooks

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/statecore/rules"
)

var claudeCode = &Host{
	Name: "claude-code", Title: "Claude Code", Program: "claude", Author: claudeAuthor,
	folder: ".claude", folderVar: "CLAUDE_CONFIG_DIR", userFile: "settings.json", projectFile: "settings.local.json",
	transcripts: "projects", serverFile: ".claude.json", serversAbove: true, servers: jsonServers{},
	events: []hostEvent{
		{"PreToolUse", beforeCall}, {"PostToolUse", afterCall}, {"PostToolUseFailure", afterFailure}, {"UserPromptSubmit", onPrompt},
	},
	timeoutUnit: time.Second, hooksSwitch: hooksSwitch{key: "disableAllHooks", off: true},
	asks: true, canMend: staysObject, reply: claudeReply,
}

func claudeReply(action rules.Action, reason string, args any) object {
	output := object{"hookEventName": "PreToolUse"}
	switch action {
	case rules.Allow:
		return object{"systemMessage": reason}
	case rules.Patch:
		output["updatedInput"] = args
		output["additionalContext"] = reason
	default:
		output["permissionDecision"] = action
		output["permissionDecisionReason"] = reason
	}
	return object{"hookSpecificOutput": output}
}

func claudeAuthor(context.Context, string) ([]string, error) {
	return []string{"claude", "--print", "--tools", "", "--strict-mcp-config", "--safe-mode", "--no-session-persistence"}, nil
}
