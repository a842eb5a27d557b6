package formats

import (
	"regexp"
	"strings"
)

var (
	toolUseError     = regexp.MustCompile(`(?s)^<tool_use_error>(.*)</tool_use_error>$`)
	trailingReminder = regexp.MustCompile(`(?s)\s*\n<system-reminder>.*</system-reminder>\s*$`)
)

// PlainResult returns a result without what a coding agent's host has wrapped it in.
func PlainResult(result any) any {
	o := objectOf(result)
	blocks, isBlocks := textBlocks(result)
	inner, holdsBlocks := textBlocks(o["content"])
	switch told, isText := result.(string); {
	case isText:
		return PlainText(told)
	case isBlocks:
		return PlainText(blocks)
	case holdsBlocks && (len(o) == 1 || o.first("iserror", "_meta", "structuredcontent", "agentid") != nil):
		return PlainText(inner)
	case o["stdout"] != nil && o["interrupted"] != nil:
		return join("\n", o.text("stdout"), o.text("stderr"))
	case o["structuredpatch"] != nil && o["filepath"] != nil:
		return o["filepath"] // the rest repeats the call
	}
	return result
}

// textBlocks joins a list that has nothing but blocks of text.
func textBlocks(v any) (joined string, ok bool) {
	blocks, _ := v.([]any)
	for _, item := range blocks {
		block := objectOf(item)
		if _, isText := block["text"].(string); !isText || len(block) > 1 && block.kind() != "text" {
			return "", false
		}
	}
	return partsText(v), len(blocks) > 0
}

// PlainText is [PlainResult] for text, such as an error. An exit code stays.
func PlainText(told string) string {
	told = trailingReminder.ReplaceAllString(told, "")
	told = toolUseError.ReplaceAllString(told, "$1")
	told = untrusted.ReplaceAllString(told, "$1")
	switch {
	case outputHeader.MatchString(told):
		return readOutput(told).text
	case strings.Contains(told, "\nProcess Group PGID: "):
		return shellOutcome(told).text
	}
	return exited(submatch(copilotExit, told), copilotExit.ReplaceAllString(told, "")).text
}
