package formats

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// A token is a piece of JavaScript, or of a value as Python prints it. Nothing here runs either.
type token struct {
	text   string
	quoted bool // it is a string, and text is its value
}

func (t token) is(text string) bool { return !t.quoted && t.text == text }

const (
	// maxTokens bounds the memory that one script takes.
	maxTokens = 200_000
	// maxLiteralDepth is deeper than any tool's arguments.
	maxLiteralDepth = 32
	// longestReused is the longest constant that is read twice, or a small script could repeat one into gigabytes.
	longestReused = 256
)

var (
	nextToken = regexp.MustCompile(`^(?s:\s+|//[^\n]*|/\*.*?\*/|[\pL_$][\pL\d_$]*|-?\d[\w.]*(?:[+-]\d+)?|=>|.)`)
	// nextPattern is a regular expression, which may hold quotes.
	nextPattern = regexp.MustCompile(`^/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n*\[])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])*/`)
	escape      = regexp.MustCompile(`(?s)(?:\\u[0-9a-fA-F]{4})+|\\(?:u\{[0-9a-fA-F]{1,6}\}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2}|.)`)
	escapes     = map[string]string{`\n`: "\n", `\t`: "\t", `\r`: "\r", `\b`: "\b", `\f`: "\f", `\v`: "\v", `\0`: "\x00", "\\\n": ""}
	constants   = map[string]any{"true": true, "True": true, "false": false, "False": false, "null": nil, "None": nil}
)

// tokenize reports false if it has lost its way. A template that computes a part of its text is one token, as it was written.
func tokenize(source string) (tokens []token, ok bool) {
	for source != "" && len(tokens) < maxTokens {
		var piece string
		switch {
		case strings.ContainsRune("'\"`", rune(source[0])):
			piece = quotedAt(source)
			if piece == "" {
				return tokens, false
			}
			tokens = appendString(tokens, piece)
		case source[0] == '/' && expectsValue(tokens) && nextPattern.MatchString(source[:min(len(source), maxShared)]):
			piece = nextPattern.FindString(source)
			tokens = append(tokens, token{text: piece})
		case strings.HasPrefix(source, "/*") && !strings.Contains(source, "*/"):
			return tokens, false
		default:
			piece = nextToken.FindString(source)
			if strings.TrimSpace(piece) != "" && !strings.HasPrefix(piece, "//") && !strings.HasPrefix(piece, "/*") {
				tokens = append(tokens, token{text: piece})
			}
		}
		source = source[len(piece):]
	}
	return tokens, source == ""
}

func expectsValue(before []token) bool {
	if len(before) == 0 {
		return true
	}
	last := before[len(before)-1]
	return !last.quoted && (strings.Contains("(,=:[!&|?{;", last.text) || last.is("=>") || last.is("return"))
}

// quotedAt returns the string that source starts with, quotes and all, or "" if it does not end.
func quotedAt(source string) string {
	for i := 1; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case c == source[0]:
			return source[:i+1]
		case c == '\n' && source[0] != '`':
			return ""
		}
	}
	return ""
}

func appendString(tokens []token, written string) []token {
	inner := written[1 : len(written)-1]
	n := len(tokens)
	switch {
	case written[0] == '`' && strings.Contains(escape.ReplaceAllString(inner, ""), "${"):
		return append(tokens, token{text: written})
	case n >= 3 && tokens[n-3].is("String") && tokens[n-1].is("raw"):
		return append(tokens[:n-3], token{text: inner, quoted: true})
	}
	return append(tokens, token{text: escape.ReplaceAllStringFunc(inner, unescape), quoted: true})
}

func unescape(written string) string {
	if plain, known := escapes[written]; known {
		return plain
	}
	if len(written) < len(`\x00`) || !strings.ContainsRune("uUx", rune(written[1])) {
		return written[1:]
	}
	var units []uint16
	for digits := range strings.FieldsFuncSeq(written, func(r rune) bool { return strings.ContainsRune(`\uUx{}`, r) }) {
		code, _ := strconv.ParseInt(digits, 16, 32) // the pattern lets only digits through
		if code > 0xFFFF {
			return string(rune(code))
		}
		units = append(units, uint16(code))
	}
	return string(utf16.Decode(units))
}

// A literalReader reads the values that are written out in tokens.
type literalReader struct {
	tokens   []token
	bound    map[string]any // constants, by name
	computed bool           // something has been left out, since only running it would tell its value
}

func (r *literalReader) at(texts ...string) bool {
	for _, text := range texts {
		if len(r.tokens) > 0 && r.tokens[0].is(text) {
			return true
		}
	}
	return false
}

func (r *literalReader) take(text string) bool {
	found := r.at(text)
	if found {
		r.tokens = r.tokens[1:]
	}
	return found
}

// value reads one expression, up to a comma or a closing bracket, and reports whether it starts and ends as a literal.
func (r *literalReader) value(depth int) (any, bool) {
	v, ok := r.operand(depth)
	if ok && (len(r.tokens) == 0 || r.at(",", ")", "]", "}")) {
		return v, true
	}
	r.computed = true
	for open := 0; len(r.tokens) > 0 && (open > 0 || !r.at(",", ")", "]", "}")); r.tokens = r.tokens[1:] {
		if r.at("(", "[", "{") {
			open++
		} else if r.at(")", "]", "}") {
			open--
		}
	}
	return nil, false
}

func (r *literalReader) operand(depth int) (any, bool) {
	switch {
	case len(r.tokens) == 0 || depth > maxLiteralDepth:
		return nil, false
	case r.take("{"):
		return r.members(depth + 1)
	case r.take("["):
		return r.items(depth + 1)
	}
	first := r.tokens[0]
	v, known := constants[first.text]
	switch {
	case first.quoted:
		v, known = first.text, true
	case jsonv.IsNumber(first.text):
		v, known = json.Number(first.text), true
	case !known:
		v, known = r.bound[first.text]
		if len(text(v)) > longestReused {
			delete(r.bound, first.text)
		}
	}
	if known {
		r.tokens = r.tokens[1:]
	}
	return v, known
}

func (r *literalReader) members(depth int) (any, bool) {
	members := map[string]any{}
	for len(r.tokens) > 0 && !r.at("}") {
		key := r.tokens[0].text
		if len(r.tokens) > 1 && r.tokens[1].is(":") {
			r.tokens = r.tokens[2:]
		} else if r.at(".", "[") {
			clear(members) // a spread or a computed key may replace any of them
		}
		if v, ok := r.value(depth); ok {
			members[key] = v
		}
		if !r.take(",") {
			break
		}
	}
	return members, r.take("}")
}

func (r *literalReader) items(depth int) (any, bool) {
	items, whole := []any{}, true
	for len(r.tokens) > 0 && !r.at("]") {
		v, ok := r.value(depth)
		items, whole = append(items, v), whole && ok
		if !r.take(",") {
			break
		}
	}
	return items, r.take("]") && whole
}

// printedArgs is [unwrapArgs] for arguments that may also have been printed by Python.
func printedArgs(arguments any) any {
	args := unwrapArgs(arguments)
	written, isText := args.(string)
	if !isText || !strings.HasPrefix(written, "{'") {
		return args
	}
	tokens, ok := tokenize(written)
	r := literalReader{tokens: tokens}
	if v, whole := r.value(0); ok && whole && !r.computed && len(r.tokens) == 0 {
		return v
	}
	return args
}
