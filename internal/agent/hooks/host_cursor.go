package hooks

import (
	"time"

	"github.com/thymus-network/thymus/statecore/rules"
)

var cursor = &Host{
	Name: "cursor", Title: "Cursor", Program: "cursor-agent",
	folder: ".cursor", userFile: "hooks.json", projectFile: "hooks.json",
	serverFile: "mcp.json", servers: jsonServers{}, projectVar: "${workspaceFolder}",
	events: []hostEvent{
		{"preToolUse", beforeCall}, {"postToolUse", afterCall}, {"postToolUseFailure", afterFailure}, {"beforeSubmitPrompt", onPrompt},
	},
	flat: true, untyped: true, failsClosed: true, timeoutUnit: time.Second,
	marker: "cursor_version", noObjection: cursorNoObjection, canMend: staysObject, reply: cursorReply, notice: cursorNotice,
}

// cursorNoObjection is needed because Cursor takes silence for a broken hook.
func cursorNoObjection(at moment) object {
	if at == onPrompt {
		return object{"continue": true}
	}
	return object{}
}

func cursorReply(action rules.Action, reason string, args any) object {
	if action == rules.Patch {
		return object{"updated_input": args, "agent_message": reason}
	}
	return object{"permission": "deny", "user_message": reason, "agent_message": reason}
}

func cursorNotice(_, forUser, _ string) object { return object{"user_message": forUser} }
