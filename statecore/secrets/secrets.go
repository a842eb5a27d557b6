// Package secrets finds credentials in decoded JSON. It knows the formats that
// gitleaks knows, and beyond those judges a value by the name it is given.
//
// Start with [Scan]. [Replace] takes out what it finds.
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

// Sample is a made-up value that [Scan] reports wherever it stands, so it can
// take the place of a real secret.
const Sample = "thymus-sample-secret-0000"

// The kinds of finding that this package names. The others are gitleaks rules.
const (
	kindPrivateKey  = "private-key"
	kindStandIn     = "masked"
	kindSample      = "sample"
	kindField       = "credential-field"
	kindURLPassword = "url-password"
	kindOption      = "command-password"
	kindCookie      = "cookie"
)

type Finding struct {
	// Path is spelled as args.items[2].id, and is empty for a bare string. A
	// map key that holds a secret is spelled *, so a path is safe to show.
	Path   string
	Kind   string // the id of the rule that found it
	Secret string // decoded, if it was found in encoded text
}

// Scan returns the secrets in the values and map keys of v, which is decoded
// JSON or a string. The order is always the same. It is safe for concurrent use.
func Scan(v any) []Finding {
	var findings []Finding
	for _, f := range (scan{}).of(v) {
		if !slices.Contains(findings[max(0, len(findings)-1):], f.Finding) {
			findings = append(findings, f.Finding)
		}
	}
	return findings
}

// A found is a finding with the text around it that marks it as a secret, if any.
type found struct {
	Finding
	before, after string
}

type scan struct {
	findings []found
	// replacing spells out keys even if they hold a secret, and takes passwords too weak to alarm anyone with.
	replacing bool
}

func (s scan) of(v any) []found {
	s.value(make(jsonv.Path, 0, 8), "", v)
	return s.findings
}

// value scans v, which goes by the given name.
func (s *scan) value(path jsonv.Path, name string, v any) {
	switch v := v.(type) {
	case string:
		hits := inText(v, maxDecodings)
		if secret, ok := credential(roleOf(name), v); ok && len(hits) == 0 {
			hits = []hit{{kind: kindField, secret: secret}}
		}
		if s.replacing && len(hits) == 0 && isWeakPassword(name, v) {
			hits = []hit{{kind: kindField, secret: v}}
		}
		if isCookieName(name) {
			hits = append(hits, cookieValues(v)...)
		}
		s.report(path, hits)
	case []any:
		passwords := argvPasswords(v)
		for i, item := range v {
			s.report(append(path, i), passwords[i])
			s.value(append(path, i), name, item)
		}
	case map[string]any:
		for _, key := range jsonv.Keys(v) {
			step := key
			hits := inText(key, maxDecodings)
			if len(hits) > 0 && !s.replacing {
				step = "*"
			}
			path := append(path, step)
			if value, isText := v[key].(string); isText && isCookieName(name) {
				hits = append(hits, cookie(key, value)...)
			}
			s.report(path, hits)
			s.value(path, memberName(v, key, name), v[key])
		}
	}
}

// memberName sees through {"name": "DB_PASSWORD", "value": …} and
// {"password": {"value": …}}.
func memberName(object map[string]any, key, objectName string) string {
	if !strings.EqualFold(key, "value") {
		return key
	}
	for _, label := range []string{"name", "Name", "key", "Key"} {
		if name, ok := object[label].(string); ok {
			return name
		}
	}
	return objectName
}

func (s *scan) report(path jsonv.Path, hits []hit) {
	for _, h := range hits {
		s.findings = append(s.findings, found{Finding{path.String(), h.kind, h.secret}, h.before, h.after})
	}
}

const (
	standInPrefix   = "mask~"
	shortestStandIn = 11
	longestStandIn  = 32
)

var (
	standIn = regexp.MustCompile(standInPrefix + `[a-z2-7]{6,27}`)
	// passwordHash matches the forms of crypt(3), and Django's.
	passwordHash = regexp.MustCompile(`^(\$(2[aby]|[156y]|argon2\w*|scrypt|pbkdf2[\w-]*)|pbkdf2_\w+)\$.{20}`)
	// keyLine matches the lines of a private key, and none of the words around them.
	keyLine = regexp.MustCompile(`[A-Za-z0-9+/=]{12,}`)
)

// StandIn spells a digest as a value that [Scan] reports and [Replace] leaves
// alone. Within bounds it is as long as the secret, since rules go by length.
// That of a password's hash starts with "mask~hash", so that rules can tell it from a credential.
func StandIn(digest [32]byte, secret string) string {
	spelled := standInPrefix
	if passwordHash.MatchString(secret) {
		spelled += "hash"
	}
	spelled += strings.ToLower(base32.StdEncoding.EncodeToString(digest[:]))
	return spelled[:min(max(len(secret), shortestStandIn), longestStandIn)]
}

func StandIns(text string) []string {
	if !strings.Contains(text, standInPrefix) {
		return nil
	}
	return standIn.FindAllString(text, -1)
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
