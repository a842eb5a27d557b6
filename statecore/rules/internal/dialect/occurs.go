package dialect

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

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
