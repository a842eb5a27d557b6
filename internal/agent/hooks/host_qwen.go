package hooks

import (
	"cmp"
	"regexp"
	"time"
)

var qwenCode = &Host{
	Name: "qwen-code", Title: "Qwen Code", Program: "qwen",
	folder: ".qwen", folderVar: "QWEN_HOME", userFile: "settings.json", projectFile: "settings.json",
	transcripts: "projects/*/chats", serverFile: "settings.json", servers: jsonServers{},
	events: []hostEvent{
		{"PreToolUse", beforeCall}, {"PostToolUse", afterCall}, {"PostToolUseFailure", afterFailure}, {"UserPromptSubmit", onPrompt},
	},
	timeoutUnit: time.Second, hooksSwitch: hooksSwitch{key: "disableAllHooks", off: true},
	dormant: offByVariable("QWEN_CODE_SIMPLE", "QWEN_CODE_SAFE_MODE"), translate: qwenTranslate,
	asks: true, reply: claudeReply, notice: claudeNotice,
	canMend: cannotMend, // it documents updatedInput, and then runs the call as it was
}

// qwenTranslate drops the empty prompt that Qwen Code announces each time that it sends the model a result.
func qwenTranslate(_ *Host, p payload) payload {
	if p.eventName() == "UserPromptSubmit" && p.text("prompt") == "" {
		return payload{"hook_event_name": "Continuation"}
	}
	return p
}

var qwenReport = regexp.MustCompile(`(?s)^Command: .*?\nDirectory: [^\n]*\nOutput: (.*)` +
	`\nError: (.*)\nExit Code: (\S+)\nSignal: (\S+)\nProcess Group PGID: `)

// qwenCommand reads Qwen Code's report of a command. Any other text has neither a result nor a failure.
func qwenCommand(text string) (result any, failure string) {
	fields := qwenReport.FindStringSubmatch(text)
	if fields == nil {
		return nil, ""
	}
	for i, field := range fields {
		if field == "(none)" || field == "(empty)" {
			fields[i] = ""
		}
	}
	return commandOutcome(fields[1], cmp.Or(exitStatus(fields[3]), signalStatus(fields[4]), fields[2]))
}
