package event

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/timetext"
)

// fields reads an object's members and keeps the first error.
type fields struct {
	members []member
	err     error
}

type member struct {
	Key   string
	Value any
}

func newFields(v any, what string) (f fields, _ error) {
	switch v := v.(type) {
	case map[string]any:
		f.members = make([]member, 0, len(v))
		for key, value := range v {
			f.members = append(f.members, member{Key: key, Value: value})
		}
	default:
		return f, fmt.Errorf("%s must be a JSON object, not %s", what, jsonv.Kind(v))
	}
	if !slices.ContainsFunc(f.members, func(m member) bool { return m.Key != plainKey(m.Key) }) {
		return f, nil
	}
	spelling := make(map[string]string, len(f.members))
	for i, m := range f.members {
		key := plainKey(m.Key)
		if earlier, twice := spelling[key]; twice && earlier != m.Key {
			return f, fmt.Errorf("%s has %.40q twice, in different letter case", what, key)
		}
		spelling[key] = m.Key
		f.members[i].Key = key
	}
	return f, nil
}

func (f *fields) lookUp(key string) (_ any, found bool) {
	for _, m := range f.members {
		if m.Key == key {
			return m.Value, true
		}
	}
	return nil, false
}

func (f *fields) value(key string) any {
	v, _ := f.lookUp(key)
	return v
}

func plainKey(key string) string { return strings.ToLower(strings.TrimSpace(key)) }

func (f *fields) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *fields) text(key string) string { return f.scalar(key, f.value(key)) }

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
	if f.value("context") == nil {
		return Context{}
	}
	inner, err := newFields(f.value("context"), `"context"`)
	if err != nil {
		f.fail(err)
		return Context{}
	}
	c := Context{Cwd: inner.text("cwd"), Home: inner.text("home")}
	f.fail(inner.err)
	return c
}

var otherArgsKeys = strings.Fields("arguments input tool_input parameters params arg kwargs tool_args toolargs toolinput")

// args refuses other formats' names for arguments: ignoring them would let the
// call past every rule unseen.
func (f *fields) args() any {
	args, found := f.lookUp("args")
	for _, other := range otherArgsKeys {
		if !found && f.value(other) != nil {
			f.fail(fmt.Errorf(`a call's arguments go under "args", not %q`, other))
		}
	}
	return args
}

func (f *fields) result() (result any, returned bool, failure string) {
	result, returned = f.lookUp("result")
	if text, ok := result.(string); ok {
		if parsed, ok := jsonv.Embedded(text); ok && jsonv.Depth(parsed) < jsonv.MaxDepth {
			result = parsed
		}
	}
	switch v := f.value("error").(type) {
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
	m, ok := f.value("tags").(map[string]any)
	if !ok && f.value("tags") != nil {
		f.fail(fmt.Errorf(`"tags" must be an object, not %s`, jsonv.Kind(f.value("tags"))))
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
