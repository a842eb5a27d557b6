package secrets

import (
	"strings"

	"github.com/thymus-network/thymus/statecore/secrets/internal/gitleaks"
)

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
