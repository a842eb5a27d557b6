package jsonv

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Encode returns the one encoding of v that Thymus hashes and signs: no
// whitespace, keys in byte order, numbers as written, and no escapes but \",
// \\, \n, \r, \t and \u00xx for the other control characters. It is spelled out
// here because encoding/json does not promise the same bytes in every release.
func Encode(v any) []byte { return Append(nil, v) }

func Append(b []byte, v any) []byte { return appendValue(b, v, json.Number.String) }

// Key returns a string that two values share exactly when they are [Equal].
func Key(v any) string { return string(appendValue(nil, v, normalNumber)) }

// Marshal is json.Marshal that leaves <, > and & alone, so that the text can be
// read and searched.
func Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// From converts any marshallable Go value to a JSON value.
func From(v any) (any, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

func appendValue(b []byte, v any, number func(json.Number) string) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...)
	case bool:
		return strconv.AppendBool(b, v)
	case json.Number:
		return append(b, number(v)...)
	case string:
		return AppendString(b, v)
	case []any:
		b = append(b, '[')
		for i, item := range v {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendValue(b, item, number)
		}
		return append(b, ']')
	case map[string]any:
		b = append(b, '{')
		keys := make([]string, 0, 8) // so few stay on the stack
		for key := range v {
			keys = append(keys, key)
		}
		slices.Sort(keys)
		for i, key := range keys {
			if i > 0 {
				b = append(b, ',')
			}
			b = append(AppendString(b, key), ':')
			b = appendValue(b, v[key], number)
		}
		return append(b, '}')
	}
	panic(fmt.Sprintf("jsonv: %T is not a JSON value", v))
}

func AppendString(b []byte, s string) []byte {
	plain := 0
	for plain < len(s) && s[plain]-' ' < utf8.RuneSelf-' ' && s[plain] != '"' && s[plain] != '\\' {
		plain++
	}
	b = append(append(b, '"'), s[:plain]...)
	for _, r := range s[plain:] {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case r == '\r':
			b = append(b, `\r`...)
		case r == '\t':
			b = append(b, `\t`...)
		case r < ' ':
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, '"')
}

// AppendTexts is [Append] for an object whose members are all strings.
func AppendTexts(b []byte, texts map[string]string) []byte {
	b = append(b, '{')
	for i, key := range Keys(texts) {
		if i > 0 {
			b = append(b, ',')
		}
		b = AppendString(append(AppendString(b, key), ':'), texts[key])
	}
	return append(b, '}')
}
