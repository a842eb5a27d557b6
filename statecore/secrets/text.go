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
	var hits, decodedHits []hit
	for _, found := range StandIns(text) {
		hits = append(hits, hit{kind: kindStandIn, secret: found})
	}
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

// knownFormats returns what gitleaks' patterns find in passage, in reading order.
func knownFormats(passage string) (hits []hit) {
	for _, f := range gitleaks.Find(withoutBlobs(passage)) {
		if !isFalseAlarm(f) {
			hits = append(hits, hit{kind: f.RuleID, secret: f.Secret})
		}
	}
	return hits
}

// withoutBlobs cuts the middle out of any token too long to be a key. An inline
// image would otherwise take seconds; encoded text is read once it is decoded.
func withoutBlobs(passage string) string {
	const kept = 8 << 10 // at each end
	var b strings.Builder
	copied := 0
	for from, to := range tokens(passage) {
		if to-from > 2*kept && !strings.Contains(passage[from:to], `\`) {
			b.WriteString(passage[copied:from+kept] + " ")
			copied = to - kept
		}
	}
	return b.String() + passage[copied:]
}

// isFalseAlarm second-guesses the rules that go by context rather than format.
func isFalseAlarm(f gitleaks.Finding) bool {
	switch f.RuleID {
	case "generic-api-key":
		before, _, _ := strings.Cut(f.Match, f.Secret)
		name := lastName(strings.TrimRight(before, " \t\r\n:=>?|,\"'`"))
		role := roleOf(name)
		if role == noRole && isGenericName(name) {
			role = tokenRole
		}
		_, ok := credential(role, f.Secret)
		return !ok
	case "curl-auth-header", "curl-auth-user":
		secret := strings.Trim(f.Secret, `"'`)
		return isPlaceholder(secret[strings.IndexByte(secret, ':')+1:]) || isPattern(secret)
	case kindPrivateKey:
		// Two mentions of the header, with no key between them.
		for from, to := range tokens(f.Secret) {
			if token := f.Secret[from:to]; len(token) >= 32 && looksRandom(token) {
				return false
			}
		}
		return true
	}
	return false
}

const (
	margin      = 200      // context on each side, for the rules that need a name nearby
	fullPassage = 32 << 10 // the search is quadratic in the matches of one passage
	overlap     = 4 << 10  // between full passages: enough for a private key
)

// passages yields the parts of text that could hold a key or encoded text.
// Ordinary prose has none, and so never pays for gitleaks.
func passages(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, end := 0, 0
		for from, to := range tokens(text) {
			if token := text[from:to]; !isOpaque(token) && token != "curl" { // curl -u takes any password
				continue
			}
			switch {
			case end == 0:
				start = max(from-margin, 0)
			case from-margin > end:
				if !yield(text[start:end]) {
					return
				}
				start = from - margin
			case from-start > fullPassage:
				if !yield(text[start:from]) {
					return
				}
				start = from - overlap
			}
			end = min(to+margin, len(text))
		}
		if end > 0 {
			yield(text[start:end])
		}
	}
}

// tokens yields the bounds of each run of the characters that keys are made of.
func tokens(text string) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < len(text); from++ {
			to := from
			for to < len(text) && isTokenByte(text[to]) {
				to++
			}
			if to > from && !yield(from, to) {
				return
			}
			from = to
		}
	}
}

func isTokenByte(c byte) bool { return isAlphanumeric(c) || strings.IndexByte(`_-+/=.%~\`, c) >= 0 }

// isOpaque errs towards yes: it only decides what deserves a closer look.
func isOpaque(token string) bool {
	const shortestKey, longestWord = 12, 15
	if len(token) < shortestKey {
		return false
	}
	stretch := 0
	for _, c := range []byte(token) {
		stretch++
		if !isAlphanumeric(c) {
			stretch = 0
		}
		if stretch > longestWord {
			return true
		}
	}
	return looksRandom(token) || strings.Contains(token, "%") || strings.Contains(token, `\u`)
}
