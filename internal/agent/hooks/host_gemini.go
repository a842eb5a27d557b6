package hooks

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/mcpresult"
	"github.com/thymus-network/thymus/statecore/rules"
)

var geminiCLI = &Host{
	Name: "gemini-cli", Title: "Gemini CLI", Program: "gemini", Author: geminiAuthor,
	folder: ".gemini", homeVar: "GEMINI_CLI_HOME", userFile: "settings.json", projectFile: "settings.json",
	transcripts: "tmp/*/chats", serverFile: "settings.json", servers: jsonServers{},
	events:      []hostEvent{{"BeforeTool", beforeCall}, {"AfterTool", afterCall}, {"BeforeAgent", onPrompt}},
	orCarryOn:   " || exit 1",
	timeoutUnit: time.Millisecond, hooksSwitch: hooksSwitch{key: "hooksConfig", path: []any{"enabled"}, off: false},
	dormant: geminiDormant, commandVar: "GEMINI_CLI",
	canMend: dropsNothing, reply: geminiReply, notice: claudeNotice,
}

func geminiReply(action rules.Action, reason string, args any) object {
	if action == rules.Patch {
		return object{"hookSpecificOutput": object{"hookEventName": "BeforeTool", "tool_input": args}, "systemMessage": reason}
	}
	return object{"decision": "deny", "reason": reason}
}

var (
	geminiWrapping = regexp.MustCompile(`(?s)^<untrusted_context>\n(.*)\n</untrusted_context>$`)
	// geminiStatus matches the lines that follow a command's output.
	geminiStatus = regexp.MustCompile(`(?:\nExit Code: (-?\d+))?(?:\nSignal: (\w+))?` +
		`(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: \d+)?$`)
)

// geminiOutcome reads the results of Gemini CLI and of Qwen Code, which began as a copy of it.
func (p payload) geminiOutcome(response payload) (result any, failure string) {
	details, _ := response["error"].(object)
	failure = cmp.Or(payload(details).text("message"), response.text("error"))
	if failure != "" {
		return nil, p.bareError(failure)
	}
	text := geminiText(response["llmContent"])
	if !p.isCommand() {
		return text, ""
	}
	if result, failure = qwenCommand(text); result != nil || failure != "" {
		return result, failure
	}
	rest, ran := strings.CutPrefix(text, "Output: ")
	if !ran && strings.HasPrefix(text, "Command was ") { // it was cancelled, or took too long
		return nil, "interrupted: " + text
	}
	// The output may itself end in lines like Gemini's, so they are sought only after what the user was shown.
	shown, _ := response["returnDisplay"].(string)
	if !strings.HasPrefix(rest, shown) {
		shown = ""
	}
	status := geminiStatus.FindStringSubmatch(rest[len(shown):])
	output := strings.TrimSuffix(rest, status[0])
	if output == "(empty)" {
		output = ""
	}
	return commandOutcome(output, cmp.Or(exitStatus(status[1]), signalStatus(status[2])))
}

// geminiText joins what the model is given, which is text or a list of parts.
func geminiText(content any) string {
	parts, isList := content.([]any)
	if !isList {
		parts = []any{content}
	}
	var texts []string
	for _, part := range parts {
		text, isText := part.(string)
		if members, _ := part.(object); !isText {
			text = payload(members).text("text")
		}
		if inner := geminiWrapping.FindStringSubmatch(text); inner != nil {
			text = inner[1]
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "\n")
}

// geminiMCPError returns what an MCP tool has said, out of a report that also repeats the call. It is empty for any other error.
func geminiMCPError(report string) string {
	const lead = " with response: "
	i := strings.LastIndex(report, lead+`[{"functionResponse"`)
	if i < 0 || !strings.HasPrefix(report, "MCP tool '") {
		return ""
	}
	parts, _ := jsonv.Decode([]byte(report[i+len(lead):])) // what was cut short has no content
	content, _ := jsonv.Get(parts, 0, "functionResponse", "response", "content")
	return mcpresult.Text(content)
}

func geminiDormant(s site) hindrance {
	checksTrust := true
	for _, file := range s.files {
		listed, _ := file.At("hooksConfig", "disabled")
		if names, _ := listed.([]any); slices.Contains(names, any(cmp.Or(s.hook.Name, s.hook.Command))) {
			return hindrance{"the hook is listed under hooksConfig.disabled in " + file.path, "take it off that list"}
		}
		if enabled, _ := file.At("security", "folderTrust", "enabled"); enabled == false && filepath.Dir(file.path) == s.userFolder {
			checksTrust = false
		}
	}
	const consequence = ", and so runs no hook here"
	switch forced := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); {
	case forced == "false" || os.Getenv("GEMINI_RESTRICTED_MODE") == "true":
		return hindrance{"it is set to trust no folder" + consequence, "unset GEMINI_CLI_TRUST_WORKSPACE and GEMINI_RESTRICTED_MODE"}
	case forced == "true" || !checksTrust:
		return hindrance{}
	}
	list := cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(s.userFolder, "trustedFolders.json"))
	if distrusts(list, s.project) {
		return hindrance{"it does not trust this folder" + consequence, "change that with /permissions in Gemini CLI, or in " + list}
	}
	return hindrance{}
}

// distrusts reads a list of trusted folders, in which the longest entry that covers a folder decides.
// If none does, Gemini CLI asks before it starts.
func distrusts(list, folder string) bool {
	levels, _, err := readSettings(list)
	if err != nil {
		return false // it does not start
	}
	var longest string
	var decided any
	for _, entry := range levels.Keys() {
		level, _ := levels.At(entry)
		top := entry
		if level == "TRUST_PARENT" {
			top = filepath.Dir(entry)
		}
		if len(entry) > len(longest) && within(top, folder) {
			longest, decided = entry, level
		}
	}
	return decided == "DO_NOT_TRUST"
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
