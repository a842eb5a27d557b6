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
const miniAction = "```bash\\s*\\n(.*?)\\n```"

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
	for i, item := range r.list("messages") {
		m := objectOf(item)
		if awaited && keyword(m.text("role")) == "user" {
			m["role"] = "tool"
		}
		awaited = convertCommand(m, action)
		// A turn of another role, such as the closing "exit", is none of the agent's doing.
		if err := t.addItem(m, time.Time{}); err != nil && !errors.Is(err, errUnknownRecord) {
			return event.Run{}, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	if len(t.events) == 0 {
		return event.Run{}, noRuns("mini-swe-agent")
	}
	return t.runs()[0], nil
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
