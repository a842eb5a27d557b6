package jsonv

import (
	"encoding/json"
	"strings"
)

// sharedText is the size up to which the strings of a value may be parts of one
// copy of its text. In a larger one, a name that is kept would keep too much.
const sharedText = 4 << 10

// A parser reads an event 2.7 times as fast as encoding/json, and 1.4 times as fast as
// jsontext; see docs/performance.md. It only accepts valid UTF-8: whatever it
// cannot read goes to encoding/json, for the wording of the error.
type parser struct {
	text string
	at   int
}

func parse(data []byte) (any, bool) {
	p := parser{text: string(data)}
	v, ok := p.value(MaxDepth)
	p.next()
	return v, ok && p.at == len(p.text)
}

// next skips white space, and returns the byte after it, or 0 at the end.
func (p *parser) next() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *parser) take(c byte) bool {
	found := p.next() == c
	if found {
		p.at++
	}
	return found
}

func (p *parser) word(word string) bool {
	found := strings.HasPrefix(p.text[p.at:], word)
	if found {
		p.at += len(word)
	}
	return found
}

func (p *parser) keep(part string) string {
	if len(p.text) > sharedText {
		return strings.Clone(part)
	}
	return part
}

func (p *parser) value(room int) (any, bool) {
	switch p.next() {
	case '"':
		return p.string()
	case '{':
		return p.object(room)
	case '[':
		return p.array(room)
	case 't':
		return true, p.word("true")
	case 'f':
		return false, p.word("false")
	case 'n':
		return nil, p.word("null")
	}
	start, n := p.at, numberLength(p.text[p.at:])
	p.at += n
	return json.Number(p.keep(p.text[start:p.at])), n > 0
}

func (p *parser) object(room int) (any, bool) {
	members := map[string]any{}
	for p.at++; room > 0 && !p.take('}'); {
		if len(members) > 0 && !p.take(',') || p.next() != '"' {
			return nil, false
		}
		key, ok := p.string()
		if !ok || !p.take(':') {
			return nil, false
		}
		if members[key], ok = p.value(room - 1); !ok {
			return nil, false
		}
	}
	return members, room > 0
}

func (p *parser) array(room int) (any, bool) {
	items := []any{}
	for p.at++; room > 0 && !p.take(']'); {
		if len(items) > 0 && !p.take(',') {
			return nil, false
		}
		item, ok := p.value(room - 1)
		if !ok {
			return nil, false
		}
		items = append(items, item)
	}
	return items, room > 0
}

func (p *parser) string() (string, bool) {
	start, escaped := p.at, false
	for i := start + 1; i < len(p.text); i++ {
		switch c := p.text[i]; {
		case c == '"':
			p.at = i + 1
			if escaped {
				return unescape(p.text[start:p.at])
			}
			return p.keep(p.text[start+1 : i]), true
		case c == '\\':
			i, escaped = i+1, true
		case c < ' ':
			return "", false
		}
	}
	return "", false
}

// unescape reads a quoted string. It leaves \u, with its surrogates, to encoding/json.
func unescape(quoted string) (string, bool) {
	var out strings.Builder
	out.Grow(len(quoted))
	for rest := quoted[1 : len(quoted)-1]; ; rest = rest[1:] {
		plain, after, found := strings.Cut(rest, `\`)
		out.WriteString(plain)
		if !found {
			return out.String(), true
		}
		which := strings.IndexByte(`"\/bfnrt`, after[0])
		if which < 0 {
			var s string
			err := json.Unmarshal([]byte(quoted), &s)
			return s, err == nil
		}
		out.WriteByte("\"\\/\b\f\n\r\t"[which])
		rest = after
	}
}

// numberLength measures the JSON number that s starts with. It is 0 if there is none, or it is cut short.
func numberLength(s string) (n int) {
	one := func(of string) bool {
		found := n < len(s) && strings.IndexByte(of, s[n]) >= 0
		if found {
			n++
		}
		return found
	}
	digits := func() bool {
		start := n
		for n < len(s) && '0' <= s[n] && s[n] <= '9' {
			n++
		}
		return n > start
	}
	one("-")
	if !one("0") && !digits() || one(".") && !digits() {
		return 0
	}
	if one("eE") {
		one("+-")
		if !digits() {
			return 0
		}
	}
	return n
}
