package secrets

import (
	"cmp"
	"encoding/base32"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/secrets/internal/gitleaks"
)

const (
	standInPrefix   = "mask~"
	shortestStandIn = 11
	longestStandIn  = 32
)

var (
	standIn = regexp.MustCompile(standInPrefix + `[a-z2-7]{6,27}`)
	// keyLine matches the lines of a private key, and none of the words around them.
	keyLine = regexp.MustCompile(`[A-Za-z0-9+/=]{12,}`)
)

// StandIn spells a digest as a value that [Scan] reports and [Replace] leaves
// alone. Within bounds it is as long as the secret, since rules go by length.
func StandIn(digest [32]byte, secretLength int) string {
	spelled := standInPrefix + strings.ToLower(base32.StdEncoding.EncodeToString(digest[:]))
	return spelled[:min(max(secretLength, shortestStandIn), longestStandIn)]
}

// StandIns returns those in a text.
func StandIns(text string) []string {
	if !strings.Contains(text, standInPrefix) {
		return nil
	}
	return standIn.FindAllString(text, -1)
}

func standIns(text string) (hits []hit) {
	for _, found := range StandIns(text) {
		hits = append(hits, hit{kind: kindStandIn, secret: found})
	}
	return hits
}

// Replace returns v with what [Scan] finds put through with. Where a secret is
// encoded, with gets the encoded text. v itself is not changed.
func Replace(v any, with func(secret string) string) any {
	byPath, anywhere := map[string]map[string]string{}, map[string]string{}
	for _, f := range (scan{replacing: true}).of(v) {
		if standIn.MatchString(f.Secret) && f.Kind != kindPrivateKey {
			continue
		}
		if byPath[f.Path] == nil {
			byPath[f.Path] = map[string]string{}
		}
		// A password that is a word, such as postgres, means other things elsewhere.
		switch {
		case f.Kind == kindPrivateKey:
			// Only its lines go, or a command between two headers would be hidden from the rules.
			for _, line := range keyLine.FindAllString(standIn.ReplaceAllString(f.Secret, " "), -1) {
				anywhere[line] = with(line)
			}
		case len(f.Secret) >= minPassword && looksRandom(f.Secret):
			anywhere[f.Secret] = with(f.Secret)
		default:
			byPath[f.Path][f.before+f.Secret+f.after] = f.before + with(f.Secret) + f.after
		}
	}
	if len(byPath) == 0 {
		return v
	}
	everywhere := replacer(anywhere)
	return jsonv.MapStrings(v, func(path jsonv.Path, text string) string {
		here, found := byPath[path.String()]
		if !found {
			return everywhere.Replace(text)
		}
		local := replacer(here)
		replace := func(text string) string { return local.Replace(everywhere.Replace(text)) }
		return replaceEncoded(replace(text), replace, with)
	})
}

// replacer prefers the longest match, so that no tail of a secret is left.
func replacer(pairs map[string]string) *strings.Replacer {
	var flat []string
	longestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) }
	for _, old := range slices.SortedFunc(maps.Keys(pairs), longestFirst) {
		flat = append(flat, old, pairs[old])
	}
	return strings.NewReplacer(flat...)
}

// replaceEncoded puts through with each token that, once decoded, replace would change.
func replaceEncoded(text string, replace, with func(string) string) string {
	var b strings.Builder
	copied := 0
	for from, to := range tokens(text) {
		decoded := text[from:to]
		for layer := 0; layer < maxDecodings && isOpaque(decoded); layer++ {
			next, ok := gitleaks.Decode(decoded)
			if !ok {
				break
			}
			decoded = next
			if replace(decoded) != decoded {
				b.WriteString(text[copied:from] + with(text[from:to]))
				copied = to
				break
			}
		}
	}
	return b.String() + text[copied:]
}
