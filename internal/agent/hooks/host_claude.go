package hooks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/agent/hookclient"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

var claudeCode = &Host{
	Name: "claude-code", Title: "Claude Code", Program: "claude", Author: claudeAuthor,
	folder: ".claude", folderVar: "CLAUDE_CONFIG_DIR", userFile: "settings.json", projectFile: "settings.local.json",
	transcripts: "projects", serverFile: ".claude.json", serversAbove: true, servers: jsonServers{},
	events: []hostEvent{
		{"PreToolUse", beforeCall}, {"PostToolUse", afterCall}, {"PostToolUseFailure", afterFailure}, {"UserPromptSubmit", onPrompt},
		{"Stop", afterTurn}, {"SessionEnd", afterTurn},
	},
	timeoutUnit: time.Second, hooksSwitch: hooksSwitch{key: "disableAllHooks", off: true},
	ignores: claudeIgnores, dormant: offByVariable("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"), unreported: mayHaveFailedValidation,
	asks: true, attended: claudeAttended, canMend: staysObject, reply: claudeReply, notice: claudeNotice,
}

func claudeReply(action rules.Action, reason string, args any) object {
	output := object{"hookEventName": "PreToolUse"}
	if action == rules.Patch {
		output["updatedInput"] = args
		output["additionalContext"] = reason
	} else {
		output["permissionDecision"] = action
		output["permissionDecisionReason"] = reason
	}
	return object{"hookSpecificOutput": output}
}

func claudeNotice(event, forUser, forAgent string) object {
	reply := object{"systemMessage": forUser}
	if forAgent != "" {
		reply["hookSpecificOutput"] = object{"hookEventName": event, "additionalContext": forAgent}
	}
	return reply
}

func claudeAttended(s hookclient.Surroundings) bool { return s.Attended == "1" }

// mayHaveFailedValidation is for the calls that Claude Code turns down before any hook, such as an edit of text that is not there.
func mayHaveFailedValidation(call *event.Event) bool { return call.Error != "" }

// claudeKinds are the types of the settings that people most often edit. One wrong value, and the whole file is dropped.
var claudeKinds = map[string][]string{
	"string":  {"model", "outputStyle", "apiKeyHelper", "language", "permissions.defaultMode"},
	"number":  {"cleanupPeriodDays"},
	"boolean": {"includeCoAuthoredBy", "alwaysThinkingEnabled", "disableAllHooks", "enableAllProjectMcpServers", "sandbox.enabled"},
	"object":  {"env", "permissions", "statusLine", "enabledPlugins", "sandbox"},
	"array":   {"permissions.allow", "permissions.ask", "permissions.deny", "permissions.additionalDirectories"},
}

func claudeIgnores(settings *jsonObject) string {
	if why := ignoresComments(settings); why != "" {
		return why
	}
	for _, kind := range slices.Sorted(maps.Keys(claudeKinds)) {
		for _, name := range claudeKinds[kind] {
			if value, found := settings.At(strings.Split(name, ".")...); found && jsonv.Kind(value) != kind {
				return fmt.Sprintf("%s is not a JSON %s", name, kind)
			}
		}
	}
	return ""
}

func claudeAuthor(context.Context, string) ([]string, error) {
	return []string{"claude", "--print", "--tools", "", "--strict-mcp-config", "--safe-mode", "--no-session-persistence"}, nil
}
