// Package jsonedit changes one member of a JSON object in a file that people
// also edit. Every other byte stays as it was: order, layout and comments.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// An Object is the text of a JSON object, which may have comments.
type Object struct {
	text    []byte
	plain   []byte // text with its comments blanked
	members []member
	close   int // where the closing brace is
}

type member struct {
	key               string
	start, value, end int // where its key starts, and its value starts and ends
}

var stringOrComment = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*.*?\*/`)

// Parse reads an object. Blank text is an empty one.
func Parse(text []byte) (*Object, error) {
	o := &Object{text: text, plain: stringOrComment.ReplaceAllFunc(text, func(found []byte) []byte {
		if found[0] == '"' {
			return found
		}
		return bytes.Repeat([]byte(" "), len(found))
	})}
	if len(bytes.TrimSpace(text)) == 0 {
		return Parse([]byte("{}\n"))
	}
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(o.plain, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(text[:max(bad.Offset-1, 0)], []byte("\n")), bad)
	}
	// The text is valid, so decoding cannot fail.
	dec := json.NewDecoder(bytes.NewReader(o.plain))
	if open, _ := dec.Token(); open != json.Delim('{') {
		return nil, errors.New("it is not a JSON object")
	}
	for dec.More() {
		before := int(dec.InputOffset())
		key, _ := dec.Token()
		var value json.RawMessage
		_ = dec.Decode(&value)
		end := int(dec.InputOffset())
		o.members = append(o.members, member{key.(string), before + bytes.IndexByte(o.plain[before:], '"'), end - len(value), end})
	}
	o.close = bytes.LastIndexByte(o.plain, '}')
	return o, nil
}

// Bytes returns the text.
func (o *Object) Bytes() []byte { return o.text }

// Keys lists the members in order.
func (o *Object) Keys() (keys []string) {
	for _, m := range o.members {
		keys = append(keys, m.key)
	}
	return keys
}

// find goes by the last of several members with one key, as JavaScript does.
func (o *Object) find(key string) int {
	for i, m := range slices.Backward(o.members) {
		if m.key == key {
			return i
		}
	}
	return -1
}

// Get returns a member's value without comments, or nil.
func (o *Object) Get(key string) json.RawMessage {
	if i := o.find(key); i >= 0 {
		return o.plain[o.members[i].value:o.members[i].end]
	}
	return nil
}

// Set gives a member a value, which must be valid JSON, laid out like the text around it.
func (o *Object) Set(key string, value json.RawMessage) {
	indent, newline := o.layout()
	var pretty bytes.Buffer
	_ = json.Indent(&pretty, bytes.TrimSpace(value), indent, indent) // splice finds out if it is not valid
	laidOut := bytes.ReplaceAll(pretty.Bytes(), []byte("\n"), []byte(newline))
	if i := o.find(key); i >= 0 {
		o.splice(o.text[:o.members[i].value], laidOut, o.text[o.members[i].end:])
		return
	}
	name, _ := json.Marshal(key) // a string always encodes
	added := fmt.Appendf(nil, "%s%s%s: %s", newline, indent, name, laidOut)
	// A comment after the last member stays beside it.
	tail := len(bytes.TrimRight(o.text[:o.close], " \t\r\n"))
	if len(o.members) == 0 {
		o.splice(o.text[:tail], added, []byte(newline), o.text[o.close:])
		return
	}
	last := o.members[len(o.members)-1].end
	o.splice(o.text[:last], []byte(","), o.text[last:tail], added, o.text[tail:])
}

// Delete removes a member, and undoes a Set that added it.
func (o *Object) Delete(key string) {
	i := o.find(key)
	if i < 0 {
		return
	}
	m := o.members[i]
	switch lead := len(bytes.TrimRight(o.text[:m.start], " \t\r\n")); {
	case i < len(o.members)-1:
		comma := m.end + bytes.IndexByte(o.plain[m.end:], ',')
		o.splice(o.text[:m.start], o.text[m.end:comma], bytes.TrimLeft(o.text[comma+1:], " \t\r\n"))
	case i > 0:
		comma := bytes.LastIndexByte(o.plain[:m.start], ',')
		o.splice(o.text[:comma], o.text[comma+1:o.keptUpTo(lead, m)], o.text[m.end:])
	case o.text[lead-1] == '{' && o.plain[lead-1] == '{':
		o.splice(o.text[:lead], bytes.TrimLeft(o.text[m.end:], " \t\r\n"))
	default:
		o.splice(o.text[:o.keptUpTo(lead, m)], o.text[m.end:])
	}
}

// keptUpTo keeps the line break before a member if it is all that ends a comment.
func (o *Object) keptUpTo(lead int, m member) int {
	afterComment := o.text[lead-1] != o.plain[lead-1]
	if afterComment && !bytes.HasPrefix(bytes.TrimLeft(o.text[m.end:], " \t\r"), []byte("\n")) {
		return m.start
	}
	return lead
}

func (o *Object) layout() (indent, newline string) {
	indent, newline = "  ", "\n"
	if bytes.Contains(o.text, []byte("\r\n")) {
		newline = "\r\n"
	}
	if len(o.members) > 0 {
		before := o.text[:o.members[0].start]
		if line := before[bytes.LastIndexByte(before, '\n')+1:]; len(line) > 0 && len(bytes.TrimSpace(line)) == 0 {
			indent = string(line)
		}
	}
	return indent, newline
}

func (o *Object) splice(parts ...[]byte) {
	edited, err := Parse(slices.Concat(parts...))
	if err != nil {
		panic(fmt.Sprintf("jsonedit: an edit broke the text: %v", err))
	}
	*o = *edited
}
