package secrets

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zricethezav/gitleaks/v8/report"
)

// knownFormats returns what gitleaks finds in passage, in reading order.
func knownFormats(passage string) []hit {
	passage = withoutBlobs(passage)
	findings := detectors.fitFor(passage).DetectString(passage)
	slices.SortFunc(findings, func(a, b report.Finding) int {
		return cmp.Or(
			cmp.Compare(a.StartLine, b.StartLine), cmp.Compare(a.StartColumn, b.StartColumn),
			cmp.Compare(a.RuleID, b.RuleID), cmp.Compare(a.Secret, b.Secret),
		)
	})
	var hits []hit
	for _, f := range findings {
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
func isFalseAlarm(f report.Finding) bool {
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
