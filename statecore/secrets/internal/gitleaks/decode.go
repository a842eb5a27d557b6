package gitleaks

import (
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// encoded has one group for each of the decoders, most specific first.
var encoded = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(%[[:xdigit:]]{2}(?:.*%[[:xdigit:]]{2})?)` +
		`|((?:U\+[[:xdigit:]]{4}(?:\s|$))+|(?:\\{1,2}[uU][[:xdigit:]]{4})+)` +
		`|([[:xdigit:]]{32,})` +
		`|([\w/+-]{16,}={0,2})`)
})

// A decoder returns "" if the result would not be text.
var decoders = []func(string) string{decodePercent, decodeUnicode, decodeHex, decodeBase64}

// Decode undoes one layer of percent-encoding, Unicode escapes, hex and base64
// wherever text has them, and reports whether it had any.
func Decode(text string) (string, bool) {
	type span struct{ from, to, decoder int }
	var spans []span
	for _, at := range encoded().FindAllStringSubmatchIndex(text, -1) {
		for i := range decoders {
			if at[2+2*i] >= 0 {
				spans = append(spans, span{at[0], at[1], i})
			}
		}
	}
	var out strings.Builder
	copied := 0
	for i, s := range spans {
		// Of two that touch, the less specific waits for the next layer, as the other may be a part of it.
		if i > 0 && spans[i-1].to == s.from && spans[i-1].decoder < s.decoder ||
			i+1 < len(spans) && spans[i+1].from == s.to && spans[i+1].decoder < s.decoder {
			continue
		}
		if decoded := decoders[s.decoder](text[s.from:s.to]); decoded != "" {
			out.WriteString(text[copied:s.from] + decoded)
			copied = s.to
		}
	}
	return out.String() + text[copied:], copied > 0
}

// decodePercent differs from url.PathUnescape in that it passes over a stray %.
func decodePercent(s string) string {
	var out []byte
	for i := 0; i < len(s); i++ {
		if s[i] != '%' || i+3 > len(s) {
			out = append(out, s[i])
			continue
		}
		b, err := hex.DecodeString(s[i+1 : i+3])
		switch {
		case err != nil:
			out = append(out, '%')
		case printable(b, nil) == "":
			return ""
		default:
			out = append(out, b...)
			i += 2
		}
	}
	return string(out)
}

func decodeUnicode(s string) string {
	var out []rune
	isMark := func(r rune) bool { return strings.ContainsRune("Uu+\\ \t\n\f\r", r) }
	for digits := range strings.FieldsFuncSeq(s, isMark) {
		n, _ := strconv.ParseUint(digits, 16, 16) // the pattern has found four hex digits
		out = append(out, rune(n))
	}
	return string(out)
}

// A run of letters alone is more likely a long name than hex or base64.
func decodeHex(s string) string {
	if !strings.ContainsAny(s, "0123456789") {
		return ""
	}
	return printable(hex.DecodeString(s))
}

func decodeBase64(s string) string {
	if !strings.ContainsAny(s, "0123456789+/-_") {
		return ""
	}
	if text := printable(base64.StdEncoding.DecodeString(s)); text != "" {
		return text
	}
	return printable(base64.RawURLEncoding.DecodeString(s))
}

// printable returns what was decoded if it is all ASCII text, and otherwise "".
func printable(decoded []byte, err error) string {
	text := string(decoded)
	if err != nil || strings.ContainsFunc(text, func(r rune) bool { return r < '\t' || r > '~' }) {
		return ""
	}
	return text
}
