package event

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/timetext"
)

// fields reads an object's members and keeps the first error.
type fields struct {
	members map[string]any
	err     error
}

func newFields(v any, what string) (f fields, _ error) {
	object, isObject := v.(map[string]any)
	if !isObject {
		return f, fmt.Errorf("%s must be a JSON object, not %s", what, jsonv.Kind(v))
	}
	f.members = object
	for key := range object {
		if key != plainKey(key) {
			err := f.foldKeys(what)
			return f, err
		}
	}
	return f, nil
}

func (f *fields) foldKeys(what string) error {
	folded := make(map[string]any, len(f.members))
	for _, spelling := range jsonv.Keys(f.members) {
		key := plainKey(spelling)
		if _, twice := folded[key]; twice {
			return fmt.Errorf("%s has %.40q twice, in different letter case", what, key)
		}
		folded[key] = f.members[spelling]
	}
	f.members = folded
	return nil
}

func plainKey(key string) string { return strings.ToLower(strings.TrimSpace(key)) }

func (f *fields) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *fields) text(key string) string { return f.scalar(key, f.members[key]) }

// firstText reads a member that goes by several names. Passing over the others would
// leave each event alone in its run, where no rule about earlier calls can see it.
func (f *fields) firstText(keys ...string) string {
	for _, key := range keys {
		if text := f.text(key); text != "" {
			return text
		}
	}
	return ""
}

func (f *fields) word(key string) string { return plainKey(f.text(key)) }

func (f *fields) scalar(key string, v any) string {
	switch v := v.(type) {
	case nil:
	case string:
		return v
	case json.Number, bool:
		return fmt.Sprint(v)
	default:
		f.fail(fmt.Errorf("%.40q must be a string, not %s", key, jsonv.Kind(v)))
	}
	return ""
}

func (f *fields) time(key string) (t time.Time) {
	var err error
	if text := f.text(key); jsonv.IsNumber(text) {
		t, err = timetext.Unix(text)
	} else if text != "" {
		t, _, err = timetext.Parse(text)
	}
	if err != nil {
		f.fail(fmt.Errorf("%q: %w", key, err))
	}
	return t
}

func (f *fields) context() Context {
	c, err := ContextOf(f.members["context"])
	f.fail(err)
	return c
}

var otherArgsKeys = strings.Fields("arguments input tool_input parameters params arg kwargs tool_args toolargs toolinput")

// args refuses other formats' names for arguments: ignoring them would let the
// call past every rule unseen.
func (f *fields) args() any {
	args, found := f.members["args"]
	for _, other := range otherArgsKeys {
		if !found && f.members[other] != nil {
			f.fail(fmt.Errorf(`a call's arguments go under "args", not %q`, other))
		}
	}
	return args
}

func (f *fields) result() (result any, returned bool, failure string) {
	result, returned = f.members["result"]
	if text, ok := result.(string); ok {
		if parsed, ok := jsonv.Embedded(text); ok && jsonv.Depth(parsed) < jsonv.MaxDepth {
			result = parsed
		}
	}
	switch v := f.members["error"].(type) {
	case nil:
	case string:
		failure = v
	case bool:
		if v {
			failure = "error"
		}
	default:
		failure = string(jsonv.Encode(v))
	}
	return result, returned && (result != nil || failure == ""), failure
}

func (f *fields) tags() map[string]string {
	m, ok := f.members["tags"].(map[string]any)
	if !ok && f.members["tags"] != nil {
		f.fail(fmt.Errorf(`"tags" must be an object, not %s`, jsonv.Kind(f.members["tags"])))
	}
	if len(m) == 0 {
		return nil
	}
	tags := make(map[string]string, len(m))
	for _, key := range jsonv.Keys(m) {
		tags[key] = f.scalar("tags."+key, m[key])
	}
	return tags
}
