package formats

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// miniAction is how mini-swe-agent finds a command, unless its configuration says otherwise.
const miniAction = "```(?:bash|mswea_bash_command)\\s*\\n(.*?)\\n```"

// miniRun reads a trajectory of mini-swe-agent. Unless the model calls tools, it writes
// each command in its text, and the command's output comes back as the user's next turn.
func miniRun(rec record) (event.Run, error) {
	r, err := rec.object()
	if err != nil {
		return event.Run{}, err
	}
	config := objectOf(objectOf(r["info"])["config"])
	action, err := miniPattern(config)
	if err != nil {
		return event.Run{}, err
	}

	t := transcript{
		run: runName(shared(r["instance_id"])),
		cwd: shared(objectOf(config["environment"])["cwd"]),
	}
	awaited := false
	for i, item := range miniMessages(r) {
		m := objectOf(item)
		var err error
		switch role := keyword(m.text("role")); {
		case role == "tool" || m.kind() == "function_call_output" || awaited && role == "user":
			awaited = false
			err = t.result(m.text("tool_call_id", "call_id"), miniOutcome(content(m.first("content", "output"))))
		case role != "exit":
			awaited = convertCommand(m, action)
			err = t.addItem(m, time.Time{})
		}
		if errors.Is(err, errUnknownRecord) {
			t.unread++
		} else if err != nil {
			return event.Run{}, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	if len(t.events) == 0 {
		return event.Run{}, noRuns("mini-swe-agent")
	}
	return t.runs()[0], nil
}

// miniMessages lists the items of a whole response in its place.
func miniMessages(r object) (all []any) {
	for _, item := range r.list("messages") {
		if m := objectOf(item); m.text("object") == "response" {
			all = append(all, m.list("output")...)
		} else {
			all = append(all, item)
		}
	}
	return all
}

var (
	miniReport  = regexp.MustCompile(`(?s)^<returncode>(-?\d+)</returncode>\s*(?:<output>\n(.*)</output>\s*|(.*))$`)
	miniTimeout = regexp.MustCompile(`(?s)^(The last command <command>.*</command> timed out|<exception>)`)
)

func miniOutcome(told string) outcome {
	if report := miniReport.FindStringSubmatch(told); report != nil {
		return exited(report[1], report[2]+report[3])
	}
	embedded, _ := jsonv.Embedded(told)
	if report := objectOf(embedded); report["returncode"] != nil && report["output"] != nil {
		return exited(report.text("returncode"), report.text("output"))
	}
	return outcome{text: told, failed: miniTimeout.MatchString(told)}
}

func miniPattern(config object) (*regexp.Regexp, error) {
	written := cmp.Or(objectOf(config["agent"]).text("action_regex"), objectOf(config["model"]).text("action_regex"), miniAction)
	if len(written) > maxShared {
		return nil, fmt.Errorf(`"action_regex" is longer than the limit of %d bytes`, maxShared)
	}
	pattern, err := regexp.Compile("(?s)" + written)
	if err != nil {
		return nil, fmt.Errorf(`the commands cannot be found, as "action_regex" cannot be read: %w`, err)
	}
	if pattern.NumSubexp() != 1 {
		return nil, errors.New(`the commands cannot be found, as "action_regex" does not have exactly one group`)
	}
	return pattern, nil
}

// convertCommand turns the command in an assistant's text into a tool call, and reports whether there was one.
func convertCommand(m object, action *regexp.Regexp) bool {
	if keyword(m.text("role")) != "assistant" || len(m.list("tool_calls")) > 0 {
		return false
	}
	// Of a turn with several commands, the agent runs none.
	found := action.FindAllStringSubmatch(content(m["content"]), 2)
	if len(found) != 1 {
		return false
	}
	args := jsonv.Encode(map[string]any{"command": strings.TrimSpace(found[0][1])})
	m["tool_calls"] = []any{map[string]any{"function": map[string]any{"name": "bash", "arguments": string(args)}}}
	return true
}
