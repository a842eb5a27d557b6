package formats

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// text returns a string as it is, null as "", and any other value as JSON.
func text(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	}
	return string(jsonv.Encode(v))
}

// id is [text] with one spelling for each number, so that 12.0 names task 12.
func id(v any) string {
	if n, ok := v.(json.Number); ok {
		return jsonv.Key(n)
	}
	return text(v)
}

// keyword forgives letter case and padding.
func keyword(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

// content is [text] for what a message says, which may be a list of typed
// blocks. A model's thinking is said to no one, so it is left out.
func content(v any) string {
	blocks, ok := v.([]any)
	if !ok {
		return text(v)
	}
	var parts []string
	for _, item := range blocks {
		switch block, _ := item.(map[string]any); keyword(text(block["type"])) {
		case "":
			return text(v)
		case "thinking", "redacted_thinking":
		default:
			parts = append(parts, text(block["content"])+text(block["text"]))
		}
	}
	return join("\n", parts...)
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, separator)
}

// trialName names a run of tau-bench or tau2-bench.
func trialName(task, trial any) string {
	if trial == nil {
		return "task-" + id(task)
	}
	return "task-" + id(task) + "-trial-" + id(trial)
}

// rewardOutcome passes a run that earned the full reward, give or take rounding.
func rewardOutcome(reward any) (event.Outcome, error) {
	switch earned, err := strconv.ParseFloat(text(reward), 64); {
	case reward == nil:
		return event.Unknown, nil
	case err != nil:
		return "", fmt.Errorf(`"reward" is %.40q, not a number`, text(reward))
	case earned >= 1-1e-6:
		return event.OK, nil
	}
	return event.Failed, nil
}

func errMissing(format, idKey, messagesKey string) error {
	return fmt.Errorf("each %s record needs %q and a list of %q", format, idKey, messagesKey)
}

// maxShared is the longest path on any system, and longer than any name.
const maxShared = 4096

// shared is [text] for a name or folder that a file gives once, for many events.
// It is cut short, or a small file could repeat it into gigabytes.
func shared(v any) string {
	s := text(v)
	return strings.ToValidUTF8(s[:min(len(s), maxShared)], "")
}
