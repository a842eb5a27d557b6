package hooks

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/thymus-network/thymus/statecore/rules"
)

var geminiCLI = &Host{
	Name: "gemini-cli", Title: "Gemini CLI", Program: "gemini", Author: geminiAuthor,
	folder: ".gemini", homeVar: "GEMINI_CLI_HOME", userFile: "settings.json", projectFile: "settings.json",
	serverFile: "settings.json", servers: jsonServers{},
	events:      []hostEvent{{"BeforeTool", beforeCall}, {"AfterTool", afterCall}, {"BeforeAgent", onPrompt}},
	timeoutUnit: time.Millisecond, hooksSwitch: hooksSwitch{key: "hooksConfig", path: []any{"enabled"}, off: false},
	canMend: dropsNothing, reply: geminiReply,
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

func geminiAuthor(_ context.Context, dir string) ([]string, error) {
	const (
		settings = `{"tools": {"core": []}, "hooksConfig": {"enabled": false}, "skills": {"enabled": false}}`
		denyAll  = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n"
	)
	folder := filepath.Join(dir, ".gemini")
	policy := filepath.Join(folder, "no-tools.toml")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(folder, "settings.json"), []byte(settings), 0o600); err != nil {
		return nil, err
	}
	if err := os.WriteFile(policy, []byte(denyAll), 0o600); err != nil {
		return nil, err
	}
	// The policy is given twice, as Gemini ignores an admin's on the command line where the system has one.
	return []string{
		"gemini", "--skip-trust", "--extensions", "none", "--allowed-mcp-server-names", "thymus-allows-none",
		"--admin-policy", policy, "--policy", policy, "--prompt", "Answer as the text above asks.",
	}, nil
}
