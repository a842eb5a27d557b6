// Package jsonv works on decoded JSON values: nil, bool, string, json.Number,
// []any and map[string]any. Numbers stay as written, so integers keep every
// digit. Values are treated as immutable; the editing functions return copies.
package jsonv

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// MaxDepth is how deeply arrays and objects may nest in any input.
const MaxDepth = 128

// ErrTooDeep reports input nested beyond [MaxDepth].
var ErrTooDeep = fmt.Errorf("nested more than %d levels deep", MaxDepth)

// MaxValues is how many values any input may hold. An event has no room for so
// many, and in a larger text each three bytes could take a hundred once decoded.
const MaxValues = 4_000_000

// CheckValues refuses text that holds more than [MaxValues].
func CheckValues(data []byte) error {
	if len(data) > 2*MaxValues && CountValues(data) > MaxValues {
		return fmt.Errorf("it holds more than the limit of %d values", MaxValues)
	}
	return nil
}

// Decode reads exactly one JSON value.
func Decode(data []byte) (any, error) {
	// encoding/json would replace the bad bytes, making different ids equal.
	if !utf8.Valid(data) {
		return nil, errors.New("the text is not UTF-8")
	}
	if err := CheckValues(data); err != nil {
		return nil, err
	}
	if v, ok := parse(data); ok {
		return v, nil
	}
	if nesting(data) > MaxDepth {
		return nil, ErrTooDeep
	}
	var v any
	if err := Unmarshal(data, &v); err != nil {
		return nil, err
	}
	return v, nil
}

// Unmarshal is json.Unmarshal, except that numbers bound for an interface
// value become json.Number.
func Unmarshal(data []byte, into any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if err := dec.Decode(into); err != nil {
		if errors.Is(err, io.EOF) {
			return errors.New("empty where JSON was expected")
		}
		return err
	}
	if rest := bytes.TrimSpace(data[dec.InputOffset():]); len(rest) > 0 {
		return errors.New("text follows the JSON value")
	}
	return nil
}

// Embedded returns the object or array that s holds as JSON text, if it does.
// A string such as "42" or "true" is more likely an id or a word, so it stays.
func Embedded(s string) (any, bool) {
	text := bytes.TrimSpace([]byte(s))
	if len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return nil, false
	}
	v, err := Decode(text)
	return v, err == nil
}

// nesting measures depth before anything is allocated for it.
func nesting(data []byte) int {
	depth, deepest, quoted := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}

// CountValues counts those of a JSON text, at every level, without decoding it.
func CountValues(data []byte) int {
	values, quoted, opened := 1, false, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case quoted && c == '\\':
			i++
		case quoted:
			quoted = c != '"'
		case c > ' ':
			if c == ',' || opened && c != ']' && c != '}' {
				values++
			}
			quoted, opened = c == '"', c == '[' || c == '{'
		}
	}
	return values
}
