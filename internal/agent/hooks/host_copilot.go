package hooks

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/statecore/rules"
)

var copilotCLI = &Host{
	Name: "copilot-cli", Title: "GitHub Copilot CLI", Program: "copilot",
	folder: ".copilot", folderVar: "COPILOT_HOME", projectFolder: ".github",
	userFile: "hooks/thymus.json", projectFile: "hooks/thymus.json",
	transcripts: "session-state", serverFile: "mcp-config.json", servers: jsonServers{},
	events: []hostEvent{
		{"preToolUse", beforeCall}, {"postToolUse", afterCall}, {"postToolUseFailure", afterFailure}, {"userPromptSubmitted", onPrompt},
	},
	flat: true, orCarryOn: " || exit 0", timeoutUnit: time.Second,
	hooksSwitch: hooksSwitch{key: "disableAllHooks", off: true}, ignores: ignoresComments, dormant: copilotDormant,
	translate: copilotTranslate, hidesStderr: true,
	asks: true, canMend: copilotCanMend, reply: copilotReply, notice: copilotNotice,
}

func copilotDormant(s site) hindrance {
	project, trusted := filepath.Join(s.project, ".github", "copilot"), os.Getenv("COPILOT_ALLOW_ALL") == "true"
	for _, file := range []string{
		filepath.Join(s.userFolder, "config.json"), filepath.Join(s.userFolder, "settings.json"),
		filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json"),
	} {
		settings, _, err := readSettings(file)
		if err != nil {
			continue
		}
		if off, _ := settings.At("disableAllHooks"); off == true {
			return switchedOffIn(file)
		}
		var folders []string
		_ = json.Unmarshal(settings.Get("trustedFolders"), &folders) // most have none
		covers := func(folder string) bool { return within(folder, s.project) }
		trusted = trusted || filepath.Dir(file) == s.userFolder && slices.ContainsFunc(folders, covers)
	}
	if !trusted && !within(s.userFolder, s.hook.file) {
		return hindrance{"it runs a project's hook only in a folder that you trust", "start it here, and trust the folder for good"}
	}
	return hindrance{}
}

// copilotTranslate names the event, which Copilot does not, and renames the members.
// Copilot can also send Claude Code's form, but it then gives its tools the names of others.
func copilotTranslate(h *Host, own payload) payload {
	if own["sessionId"] == nil {
		return own
	}
	p := payload{
		"session_id": cmp.Or(own.text("parentAgentId"), own.text("sessionId")), "cwd": own["cwd"], "prompt": own["prompt"],
		"tool_name": own["toolName"], "tool_input": own["toolArgs"], "tool_result": own["toolResult"], "error": own["error"],
	}
	if own["parentAgentId"] != nil {
		p["agent_id"] = own["agentId"]
	}
	switch {
	case own["toolName"] == nil && own["prompt"] != nil:
		p["hook_event_name"] = "userPromptSubmitted"
	case own["toolResult"] != nil:
		p["hook_event_name"] = "postToolUse"
	case own["error"] != nil:
		p["hook_event_name"] = "postToolUseFailure"
	default:
		p["hook_event_name"] = "preToolUse"
	}
	if isPatch(own["toolArgs"]) {
		p["tool_input"] = object{"command": own["toolArgs"]} // as Codex sends it
	}
	if tool := own.text("toolName"); strings.Contains(tool, "-") {
		p["mcp_context"] = object{"server_name": copilotServer(h, tool, own.text("cwd"))}
	}
	return p
}

func isPatch(v any) bool {
	text, _ := v.(string)
	return strings.HasPrefix(strings.TrimSpace(text), "*** Begin Patch")
}

// copilotServer finds the server in a name of the form SERVER-TOOL, either of which may have hyphens.
// For a server that no settings list, the name is cut at the last of them.
func copilotServer(h *Host, tool, project string) string {
	folder, _ := h.userFolder() // the project's files are still worth reading
	known := []string{"github-mcp-server"}
	files := []string{h.serversFile(folder), filepath.Join(project, ".mcp.json"), filepath.Join(project, ".github", "mcp.json")}
	for _, file := range files {
		text, _ := textfile.Read(file, maxSettings)
		if _, servers, err := parseSection(text, jsonServersKey); err == nil {
			known = append(known, servers.Keys()...)
		}
	}
	var longest string
	for _, name := range known {
		if len(name) > len(longest) && strings.HasPrefix(tool, name+"-") {
			longest = name
		}
	}
	return cmp.Or(longest, tool[:strings.LastIndex(tool, "-")])
}

var (
	copilotExit    = regexp.MustCompile(`\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>$`)
	copilotMCPLead = regexp.MustCompile(`^MCP server '[^']*': `)
)

// copilotOutcome reads a result in Copilot's own form, or as it gives one to the hooks in Claude Code's settings.
func (p payload) copilotOutcome() (result any, failure string) {
	members, found := p["tool_result"].(object)
	if !found {
		return nil, ""
	}
	text := payload(members).text("textResultForLlm", "text_result_for_llm")
	if kind := payload(members).text("resultType", "result_type"); kind != "success" && kind != "" {
		return nil, p.bareError(cmp.Or(text, kind))
	}
	if exit := copilotExit.FindStringSubmatch(text); exit != nil && p.isCommand() {
		return commandOutcome(strings.TrimSuffix(text, exit[0]), exitStatus(exit[1]))
	}
	return text, ""
}

// copilotCanMend leaves out a patch, which the tool takes as text.
func copilotCanMend(sent, mended any) bool {
	args, _ := sent.(object)
	return !isPatch(args["command"]) && staysObject(sent, mended)
}

func copilotReply(action rules.Action, reason string, args any) object {
	if action == rules.Patch {
		return object{"modifiedArgs": args, "additionalContext": reason}
	}
	return object{"permissionDecision": action, "permissionDecisionReason": reason}
}

func copilotNotice(_, _, forAgent string) object { return object{"additionalContext": forAgent} }
