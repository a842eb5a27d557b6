package secrets

import (
	"iter"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/secrets/internal/gitleaks"
)

// maxDecodings is how many layers of base64, hex or percent-encoding are undone.
const maxDecodings = 3

// A hit is a secret within one string.
type hit struct {
	kind, secret string
	// A password may be a word, such as root. It is then a secret only between these.
	before, after string
}

// inText returns each secret in text once, under its most specific kind.
func inText(text string, decodings int) []hit {
	var decodedHits []hit
	hits := standIns(text)
	if strings.Contains(text, Sample) {
		hits = append(hits, hit{kind: kindSample, secret: Sample})
	}
	for passage := range passages(text) {
		hits = append(hits, knownFormats(passage)...)
		if decodings == 0 {
			continue
		}
		if decoded, ok := gitleaks.Decode(passage); ok {
			decodedHits = append(decodedHits, inText(decoded, decodings-1)...)
		}
	}
	hits = slices.Concat(hits, urlPasswords(text), assignments(text), commandPasswords(text), cookieHeaders(text), decodedHits)
	if len(hits) < 2 {
		return hits
	}
	seen := map[hit]bool{}
	return slices.DeleteFunc(hits, func(h hit) bool {
		h.kind = ""
		repeat := seen[h] || seen[hit{secret: h.secret}]
		seen[h] = true
		return repeat
	})
}

// urlPasswords finds the password in each scheme://user:password@host.
func urlPasswords(text string) []hit {
	var hits []hit
	for {
		var ok bool
		if _, text, ok = strings.Cut(text, "://"); !ok {
			return hits
		}
		authority := upTo(text, "/?# \t\r\n\"'`,")
		userinfo := authority[:max(strings.LastIndexByte(authority, '@'), 0)]
		_, password, _ := strings.Cut(userinfo, ":")
		if len(password) >= 3 && !isPattern(password) && !isPlaceholder(password) {
			hits = append(hits, hit{kind: kindURLPassword, secret: password, before: ":", after: "@"})
		}
	}
}

// assignments finds name=value and "name": "value" in text of any language.
// Text may be code or prose, so a value needs a digit or a random look as well.
func assignments(text string) []hit {
	var hits []hit
	for name, rest := range namedValues(text) {
		role := roleOf(name)
		if role == noRole {
			continue
		}
		value := withoutScheme(strings.TrimLeft(rest[:min(len(rest), maxCredential)], " \t\\\"'`"))
		value = strings.TrimRight(upTo(value, " \t\r\n\"'`\\,;&"), ".)}")
		secret, ok := credential(role, value)
		if ok && !isPattern(secret) && (strings.ContainsAny(secret, digits) || looksRandom(secret)) {
			hits = append(hits, hit{kind: kindField, secret: secret})
		}
	}
	return hits
}

// namedValues yields the name before each : or = and the text after it.
// Comparisons are left out.
func namedValues(text string) iter.Seq2[string, string] {
	return func(yield func(name, rest string) bool) {
		for {
			at := strings.IndexAny(text, ":=")
			if at < 0 {
				return
			}
			before, rest := text[:at], strings.TrimLeft(text[at:], ":=>")
			operator := text[at : len(text)-len(rest)]
			text = rest
			if operator != "==" && operator != "===" && operator != "::" && !yield(lastName(before), rest) {
				return
			}
		}
	}
}

// lastName returns the identifier that text ends with, quoted or not.
func lastName(text string) string {
	text = strings.TrimRight(text, " \t\\\"']")
	start := len(text)
	for start > 0 && (isAlphanumeric(text[start-1]) || text[start-1] == '_' || text[start-1] == '-') {
		start--
	}
	return text[start:]
}

func upTo(text, delimiters string) string {
	if end := strings.IndexAny(text, delimiters); end >= 0 {
		return text[:end]
	}
	return text
}
