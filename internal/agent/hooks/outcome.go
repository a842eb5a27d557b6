package hooks

import (
	"cmp"
	"maps"
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/mcpresult"
)

// Hosts wrap a tool's answer, often in text that differs each time. Rules get it bare, so that equal outcomes are equal.

// outcome returns the result of a call that the host does not count as failed, or else why it has.
func (p payload) outcome() (result any, failure string) {
	result = p["tool_response"]
	if result == nil {
		result = p["tool_output"]
	}
	if result == nil {
		return p.copilotOutcome()
	}
	if isContent(result) {
		return mcpresult.Text(result), ""
	}
	if text, isText := result.(string); isText && p.text("tool_name") == "apply_patch" {
		return codexPatchHeader.ReplaceAllString(text, ""), ""
	}
	response, isObject := result.(object)
	if !isObject {
		return result, ""
	}
	if _, isGemini := response["llmContent"]; isGemini {
		return p.geminiOutcome(response)
	}
	if response["isError"] == true && !isContent(response["content"]) {
		return nil, cmp.Or(payload(response).text("content"), "failed")
	}
	if isContent(response["content"]) && response["agentId"] == nil || response["structuredContent"] != nil {
		return mcpresult.Outcome(response)
	}
	if content, found := jsonv.Get(response, "file", "content"); found {
		return content, ""
	}
	// Claude Code adds a copy of the whole file to each edit.
	response = maps.Clone(response)
	delete(response, "originalFile")
	return response, ""
}

// isContent reports whether a value is a list of MCP's content blocks.
func isContent(v any) bool {
	switch kind, _ := jsonv.Get(v, 0, "type"); kind {
	case "text", "image", "audio", "resource", "resource_link":
		return true
	}
	return false
}

// failure returns the error of a call that the host counts as failed.
func (p payload) failure() string {
	text := p.bareError(cmp.Or(p.text("error", "error_message", "failure_type"), "failed"))
	// These words mark a call that may have taken effect all the same.
	switch {
	case p["is_interrupt"] == true:
		return "interrupted: " + text
	case p["failure_type"] == "timeout":
		return "timeout: " + text
	}
	return text
}

func (p payload) bareError(text string) string {
	if _, failure := qwenCommand(text); failure != "" && p.isCommand() {
		return failure
	}
	if said := geminiMCPError(text); said != "" {
		return said
	}
	return cmp.Or(copilotMCPLead.ReplaceAllString(text, ""), text)
}

func (p payload) isCommand() bool {
	tool := p.text("tool_name")
	return alias.IsShell(tool) || tool == "powershell"
}

// commandOutcome words a failed command as Claude Code does. A command that has not failed has no status.
func commandOutcome(output, status string) (result any, failure string) {
	if status == "" {
		return output, ""
	}
	return nil, strings.TrimSpace(status + "\n" + output)
}

func exitStatus(code string) string {
	if code == "0" || code == "" {
		return ""
	}
	return "Exit code " + code
}

func signalStatus(signal string) string {
	if signal == "0" || signal == "" {
		return ""
	}
	return "Signal " + signal
}

// ownObjection matches the hook's own denial, which some hosts report back as the call's failure.
var ownObjection = regexp.MustCompile(`^[^\n]{0,80}Thymus (rule \S+:|cannot judge this call|could not judge this call)`)
