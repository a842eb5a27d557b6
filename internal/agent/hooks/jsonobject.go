package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// A jsonObject is the text of a JSON object that people also edit. Changing a member leaves
// every other byte as it was: order, layout and comments.
type jsonObject struct {
	root hujson.Value
	*hujson.Object
}

const jsonSpace = " \t\r\n"

// parseObject reads an object, which may have comments. Blank text is an empty one.
func parseObject(text []byte) (*jsonObject, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	// hujson wants a newline after a comment, even the last.
	root, err := hujson.Parse(slices.Concat(text, []byte("\n")))
	if err != nil {
		line, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ",")
		return nil, fmt.Errorf("%s is not valid JSON: %w", line, errors.Unwrap(err))
	}
	root.AfterExtra = root.AfterExtra[:len(root.AfterExtra)-1]
	for v := range root.All() {
		if endsInComma(v) { // hujson allows it, but a host would ignore the file, and our hook with it
			line := 1 + bytes.Count(text[:v.EndOffset], []byte("\n"))
			return nil, fmt.Errorf("line %d is not valid JSON: a comma comes before the closing bracket", line)
		}
	}
	object, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	return &jsonObject{root, object}, nil
}

// parseSection also returns the object under a key, which may be missing or null.
func parseSection(text []byte, key string) (whole, section *jsonObject, err error) {
	if whole, err = parseObject(text); err != nil {
		return nil, nil, err
	}
	if section, err = parseObject(bytes.TrimPrefix(whole.Get(key), []byte("null"))); err != nil {
		return nil, nil, fmt.Errorf("%q: %w", key, err)
	}
	return whole, section, nil
}

func endsInComma(v *hujson.Value) bool {
	switch v := v.Value.(type) {
	case *hujson.Object:
		return len(v.Members) > 0 && v.Members[len(v.Members)-1].Value.AfterExtra != nil
	case *hujson.Array:
		return len(v.Elements) > 0 && v.Elements[len(v.Elements)-1].AfterExtra != nil
	}
	return false
}

func (o *jsonObject) Bytes() []byte { return o.root.Pack() }

func (o *jsonObject) Keys() (keys []string) {
	for _, m := range o.Members {
		keys = append(keys, m.Name.Value.(hujson.Literal).String())
	}
	return keys
}

// index goes by the last of several members with one key, as JavaScript does.
func (o *jsonObject) index(key string) int {
	for i, k := range slices.Backward(o.Keys()) {
		if k == key {
			return i
		}
	}
	return -1
}

// Get returns a member's value without comments, or nil.
func (o *jsonObject) Get(key string) json.RawMessage {
	i := o.index(key)
	if i < 0 {
		return nil
	}
	value := o.Members[i].Value.Clone()
	value.Standardize()
	return bytes.TrimSpace(value.Pack())
}

// At returns the decoded value that some keys lead to.
func (o *jsonObject) At(keys ...string) (value any, found bool) {
	value, err := jsonv.Decode(o.Get(keys[0]))
	found = err == nil
	for _, key := range keys[1:] {
		value, found = jsonv.Get(value, key)
	}
	return value, found
}

func (o *jsonObject) HasComments() bool { return !o.root.IsStandard() }

// Set gives a member a value, which must be valid JSON, laid out like the text around it.
func (o *jsonObject) Set(key string, value json.RawMessage) {
	indent, newline := o.layout()
	var indented bytes.Buffer
	if err := json.Indent(&indented, bytes.TrimSpace(value), indent, indent); err != nil {
		panic(err)
	}
	parsed, _ := hujson.Parse(bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte(newline))) // Indent has checked it
	if i := o.index(key); i >= 0 {
		o.Members[i].Value.Value = parsed.Value
		return
	}
	// A comment after the last member stays beside it.
	comments := bytes.TrimRight(o.AfterExtra, jsonSpace)
	o.AfterExtra = o.AfterExtra[len(comments):]
	if len(o.Members) == 0 {
		o.AfterExtra = []byte(newline)
	}
	parsed.BeforeExtra = []byte(" ")
	name := hujson.Value{BeforeExtra: slices.Concat(comments, []byte(newline+indent)), Value: hujson.String(key)}
	o.Members = append(o.Members, hujson.ObjectMember{Name: name, Value: parsed})
}

// Delete removes a member but not the comments around it, and undoes a Set that added it.
func (o *jsonObject) Delete(key string) {
	i := o.index(key)
	if i < 0 {
		return
	}
	before, after := o.Members[i].Name.BeforeExtra, o.Members[i].Value.AfterExtra
	o.Members = slices.Delete(o.Members, i, i+1)
	if i < len(o.Members) {
		next := &o.Members[i].Name
		next.BeforeExtra = slices.Concat(before, after, bytes.TrimLeft(next.BeforeExtra, jsonSpace))
		return
	}
	comments := bytes.TrimRight(before, jsonSpace)
	switch {
	case len(comments) == 0 && i == 0:
		o.AfterExtra = bytes.TrimLeft(o.AfterExtra, jsonSpace)
	case len(comments) > 0 && !bytes.HasPrefix(bytes.TrimLeft(o.AfterExtra, " \t\r"), []byte("\n")):
		o.AfterExtra = slices.Concat(before, o.AfterExtra) // the line break may be all that ends a comment
	default:
		o.AfterExtra = slices.Concat(comments, o.AfterExtra)
	}
	if i > 0 { // space after the last value would stand for a comma
		last := &o.Members[i-1].Value
		o.AfterExtra = slices.Concat(last.AfterExtra, o.AfterExtra)
		last.AfterExtra = nil
	}
}

func (o *jsonObject) layout() (indent, newline string) {
	indent, newline = "  ", "\n"
	if bytes.Contains(o.Bytes(), []byte("\r\n")) {
		newline = "\r\n"
	}
	if len(o.Members) > 0 {
		lines := strings.Split(string(o.Members[0].Name.BeforeExtra), "\n")
		if last := lines[len(lines)-1]; len(lines) > 1 && last != "" && strings.TrimSpace(last) == "" {
			indent = last
		}
	}
	return indent, newline
}
