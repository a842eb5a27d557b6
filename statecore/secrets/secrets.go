// Package secrets finds credentials in decoded JSON. It knows the formats that
// gitleaks knows, and beyond those judges a value by the name it is given.
//
// Start with [Scan]. [Replace] takes out what it finds.
package secrets

import (
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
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

// A Finding is one secret and where it stands.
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
