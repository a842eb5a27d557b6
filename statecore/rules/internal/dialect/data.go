package dialect

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/secrets"
)

// These functions take a value of any shape, for rules that must fit agents
// whose data their author has never seen.

func textOf(s *scope, args []ref.Val) ref.Val {
	room := event.MaxSize
	if len(args) > 1 {
		n, ok := wholeNumber(args[1])
		if !ok {
			return nil
		}
		room = min(room, int(n))
	}
	var lines []string
	var gather func(ref.Val)
	gather = func(v ref.Val) {
		s.spend(1)
		switch v := v.(type) {
		case types.String:
			line := string(v)
			if len(line) > room {
				line = strings.ToValidUTF8(line[:max(room, 0)], "")
			}
			s.spend(len(line) / bytesPerUnit)
			lines = append(lines, line)
			room -= len(v)
		case traits.Lister:
			for i := 0; i < length(v) && room > 0; i++ {
				gather(v.Get(types.Int(i)))
			}
		case *object:
			for _, key := range s.keys(v) {
				if room > 0 {
					gather(s.wrap(v.fields[key]))
				}
			}
		}
		room-- // the line break; it also bounds the walk through a list of numbers
	}
	gather(args[0])
	joined := strings.Join(lines, "\n")
	if len(lines) > 1 {
		s.allocate(len(joined))
	}
	return types.String(joined)
}

func pick(s *scope, args []ref.Val) ref.Val {
	names, ok := args[1].(traits.Lister)
	if !ok {
		return nil
	}
	from, ok := args[0].(*object)
	if !ok {
		return types.NullValue
	}
	for _, name := range s.elements(names) {
		wanted, ok := name.(types.String)
		if !ok {
			return nil
		}
		v, found := from.Find(name)
		if !found {
			s.spend(len(from.fields) * (1 + len(wanted)/bytesPerUnit))
			v = s.wrap(spelledLike(from.fields, string(wanted)))
		}
		if v != types.NullValue {
			return v
		}
	}
	return types.NullValue
}

// spelledLike returns the field called name in any case style: call_id, callId
// or Call-ID. Of several, it is the first in key order.
func spelledLike(fields map[string]any, name string) (value any) {
	var first string
	for key, field := range fields {
		if field != nil && sameName(key, name) && (value == nil || key < first) {
			first, value = key, field
		}
	}
	return value
}

func sameName(a, b string) bool {
	if len(a) > 2*len(b) {
		return false
	}
	for {
		a, b = withoutSeparator(a), withoutSeparator(b)
		if a == "" || b == "" || lowerByte(a[0]) != lowerByte(b[0]) {
			return a == "" && b == ""
		}
		a, b = a[1:], b[1:]
	}
}

func withoutSeparator(name string) string {
	if name != "" && (name[0] == '_' || name[0] == '-') {
		return name[1:]
	}
	return name
}

func lowerByte(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func lists(s *scope, args []ref.Val) ref.Val {
	var members []any
	s.eachList(args[0], nil, func(path jsonv.Path, items ref.Val) {
		member := s.member(path, items)
		member["kind"] = "array"
		members = append(members, member)
	})
	return s.wrap(members)
}

func (s *scope) eachList(v ref.Val, path jsonv.Path, visit func(jsonv.Path, ref.Val)) {
	switch v := v.(type) {
	case traits.Lister:
		visit(path, v)
	case *object:
		for _, key := range s.keys(v) {
			s.eachList(s.wrap(v.fields[key]), append(path, key), visit)
		}
	}
}

// try gives null in place of an error. It cannot hide a spent budget, which
// ends the whole evaluation.
func try(_ *scope, args []ref.Val) ref.Val {
	if types.IsError(args[0]) {
		return types.NullValue
	}
	return args[0]
}

func (s *scope) member(path jsonv.Path, value any) map[string]any {
	text := path.String()
	s.spend(10)
	s.allocate(len(text))
	return map[string]any{"path": text, "key": path.Key(), "value": value, "kind": jsonv.Kind(value)}
}

func walk(s *scope, args []ref.Val) ref.Val {
	var members []any
	for path, value := range jsonv.Walk(s.plain(args[0])) {
		if len(path) > 0 {
			members = append(members, s.member(path, value))
		}
	}
	return s.wrap(members)
}

func blank(s *scope, args []ref.Val) ref.Val { return types.Bool(jsonv.Blank(s.plain(args[0]))) }

func same(s *scope, args []ref.Val) ref.Val {
	if len(args) == 2 {
		return types.Bool(s.equal(args[0], args[1]))
	}
	ignored, ok := s.plain(args[2]).([]any)
	if !ok {
		return nil
	}
	return types.Bool(s.sameBut(ignored, args[0], args[1]))
}

func (s *scope) sameBut(ignored []any, a, b ref.Val) bool {
	if x, ok := a.(*list); ok {
		y, ok := b.(*list)
		return ok && x.size == y.size &&
			slices.EqualFunc(s.elements(x), s.elements(y), func(a, b ref.Val) bool { return s.sameBut(ignored, a, b) })
	}
	x, xOK := a.(*object)
	y, yOK := b.(*object)
	if !xOK || !yOK {
		return s.equal(a, b)
	}
	kept := func(o *object) []string {
		s.spend(len(o.fields) * len(ignored))
		return slices.DeleteFunc(s.keys(o), func(key string) bool { return slices.Contains(ignored, any(key)) })
	}
	return slices.EqualFunc(kept(x), kept(y), func(p, q string) bool {
		return p == q && s.sameBut(ignored, s.wrap(x.fields[p]), s.wrap(y.fields[q]))
	})
}

// parse reads JSON or YAML text. Data is returned as it is, and text that holds
// no object or list gives null.
func parse(s *scope, args []ref.Val) ref.Val {
	text, ok := args[0].(types.String)
	if !ok {
		return args[0]
	}
	s.spend(lookupCost + len(text))
	v, ok := jsonv.Embedded(string(text))
	if !ok && strings.ContainsAny(string(text), ":-[{") {
		if strings.Contains(string(text), "&") && strings.Contains(string(text), "*") {
			s.spend(yamlv.MaxAliased)
		}
		v, _ = yamlv.Decode([]byte(text))
	}
	if kind := jsonv.Kind(v); kind != "object" && kind != "array" {
		return types.NullValue
	}
	return s.wrap(v)
}

func findSecrets(s *scope, args []ref.Val) ref.Val {
	v := s.plain(args[0])
	encoded := jsonv.Encode(v)
	s.spend(lookupCost + len(encoded))
	return s.wrap(each(s.Memo.scan(v, encoded), func(f secrets.Finding) any {
		return map[string]any{"path": f.Path, "kind": f.Kind, "value": f.Secret}
	}))
}

func mistyped(s *scope, args []ref.Val) ref.Val {
	if args[1] == types.NullValue {
		return listOf()
	}
	v, declared := s.plain(args[0]), s.plain(args[1])
	return s.wrap(each(schema.Mismatches(v, declared), func(m schema.Mismatch) any {
		member := s.member(m.Path, m.Value)
		member["want"] = stringList(m.Want)
		return member
	}))
}

// occurs reports whether a string or a number stands anywhere in a value: as a
// member, as a key, or whole within text.
func occurs(s *scope, args []ref.Val) ref.Val {
	n, ok := s.needle(args[0])
	if !ok {
		return nil
	}
	for path, v := range jsonv.Walk(s.plain(args[1])) {
		text, _ := v.(string)
		if number, ok := v.(json.Number); ok {
			text = string(number)
		}
		if n.inText(s, text) || len(path) > 0 && path[len(path)-1] == n.text {
			return types.True
		}
	}
	return types.False
}

// A needle is a value to look for. Text is found in any letter case, and never
// as part of a longer word: A7 is not in A77. A number is found by value.
type needle struct {
	text, lower string
	number      json.Number
}

func (s *scope) needle(v ref.Val) (needle, bool) {
	if kind := kindOf(v); kind != "string" && kind != "number" {
		return needle{}, false
	}
	if number, ok := s.plain(v).(json.Number); ok {
		return needle{text: string(number), number: number}, true
	}
	text := string(v.(types.String))
	return needle{text: text, lower: strings.ToLower(strings.TrimSpace(text))}, true
}

var writtenNumber = regexp.MustCompile(`\d{1,3}(?:,\d{3})+\b(?:\.\d+)?|\d+(?:\.\d+)?`)

func (n needle) inText(s *scope, text string) bool {
	s.spend(1 + len(text)/16)
	if n.number != "" {
		return n.amongNumbers(s, text)
	}
	text = strings.ToLower(text)
	for from := 0; n.lower != ""; {
		i := strings.Index(text[from:], n.lower)
		if i < 0 {
			break
		}
		if standsAlone(text, from+i, from+i+len(n.lower)) {
			return true
		}
		s.spend(1 + len(n.lower)/bytesPerUnit)
		from += i + 1
	}
	return false
}

func (n needle) amongNumbers(s *scope, text string) bool {
	s.spend(len(text) / 2)
	size, negative := strings.CutPrefix(string(n.number), "-")
	want := jsonv.Key(json.Number(size))
	for _, at := range writtenNumber.FindAllStringIndex(text, -1) {
		written := json.Number(strings.ReplaceAll(text[at[0]:at[1]], ",", ""))
		if jsonv.Key(written) == want && standsAlone(text, at[0], at[1]) &&
			(!negative || strings.HasSuffix(text[:at[0]], "-")) {
			return true
		}
	}
	return false
}

// standsAlone reports whether text[from:to] neither starts nor ends within a word.
func standsAlone(text string, from, to int) bool {
	splitsWord := func(at int) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at:])
		return inWord(before) && inWord(after)
	}
	return !splitsWord(from) && !splitsWord(to)
}

// inWord leaves out the scripts that are written without spaces.
func inWord(r rune) bool {
	return r == '_' || unicode.IsDigit(r) ||
		unicode.IsLetter(r) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
