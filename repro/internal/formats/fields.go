package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/statecore/event"
)

// An object is a JSON object of a shape that is not fixed, with its keys in lower case.
type object map[string]any

// objectOf returns nil for anything but an object.
func objectOf(v any) object {
	members, ok := v.(map[string]any)
	if !ok {
		return nil
	}
	o := make(object, len(members))
	for _, key := range jsonv.Keys(members) {
		o[keyword(key)] = members[key]
	}
	return o
}

func (r record) object() (object, error) {
	v, err := jsonv.Decode(r.data)
	return objectOf(v), err
}

// first returns the first of these members that is set.
func (o object) first(keys ...string) any {
	for _, key := range keys {
		if o[key] != nil {
			return o[key]
		}
	}
	return nil
}

func (o object) text(keys ...string) string { return text(o.first(keys...)) }

func (o object) kind() string { return keyword(o.text("type")) }

func (o object) list(keys ...string) []any {
	items, _ := o.first(keys...).([]any)
	return items
}

// each visits a list's objects, and counts those that are of an unknown kind.
func each(items []any, visit func(object) error) error {
	var unknowns unknownRecords
	for _, item := range items {
		err := visit(objectOf(item))
		if n, isUnknown := errors.AsType[unknownRecords](err); isUnknown {
			unknowns += n
		} else if err != nil {
			return err
		}
	}
	return unknowns.orNil()
}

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
		block, _ := item.(map[string]any)
		switch keyword(text(block["type"])) {
		case "":
			return text(v)
		case "thinking", "redacted_thinking":
		default:
			parts = append(parts, text(block["content"])+text(block["text"]))
		}
	}
	return join("\n", parts...)
}

func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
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
	earned, err := strconv.ParseFloat(text(reward), 64)
	switch {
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

func runName(written string) string { return strings.Join(strings.Fields(written), "_") }

// parseTime reads a time in any spelling, and none as the zero time.
func parseTime(v any) (t time.Time, err error) {
	if stamp := text(v); jsonv.IsNumber(stamp) {
		t, err = timetext.Unix(stamp)
	} else if stamp != "" {
		t, _, err = timetext.Parse(stamp)
	}
	return t, err
}

// moment is [parseTime] for a time that is not worth losing a call for.
func moment(v any) time.Time {
	t, _ := parseTime(v)
	return t
}

// unwrapArgs unwraps arguments from their string. Broken JSON stays as it was
// sent, since it may be the failure.
func unwrapArgs(arguments any) any {
	if encoded, ok := arguments.(string); ok {
		if args, err := jsonv.Decode([]byte(encoded)); err == nil && jsonv.Depth(args) < jsonv.MaxDepth {
			return args
		}
	}
	return arguments
}
