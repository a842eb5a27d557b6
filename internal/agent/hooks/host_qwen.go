package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
)

var qwenCode = &Host{
	Name: "qwen-code", Title: "Qwen Code", Program: "qwen",
	folder: ".qwen", folderVar: "QWEN_HOME", userFile: "settings.json", projectFile: "settings.json",
	transcripts: "projects/*/chats", turns: qwenTurns, serverFile: "settings.json", servers: jsonServers{},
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

func qwenTurns(tail []byte) (events []event.Event) {
	for line := range bytes.Lines(tail) {
		var record struct {
			Type, Cwd string
			Timestamp time.Time
			Message   struct{ Parts []any }
		}
		_ = json.Unmarshal(line, &record) // a damaged line has no type
		e := event.Event{Time: record.Timestamp, Context: event.Context{Cwd: record.Cwd}}
		switch record.Type {
		case "user":
			e.Op, e.Role, e.Text = event.Message, "user", geminiText(record.Message.Parts)
		case "tool_result":
			e.Op = event.Call
		default:
			continue
		}
		events = append(events, e)
	}
	return events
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
