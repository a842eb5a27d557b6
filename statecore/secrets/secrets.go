// Package secrets finds credentials in decoded JSON.
package secrets

import (
	"strings"

	"github.com/thymus-network/thymus/internal/jsonv"
)

// Sample is a made-up value that Scan reports wherever it stands.
const Sample = "thymus-sample-secret-0000"

// A Finding is one secret and where it stands.
type Finding struct{ Path, Kind, Secret string }

// Scan returns the secrets in v.
func Scan(v any) []Finding {
	var found []Finding
	for path, v := range jsonv.Walk(v) {
		switch s, _ := v.(string); {
		case strings.Contains(s, Sample):
			found = append(found, Finding{path.String(), "sample", Sample})
		case s != "" && strings.HasSuffix(path.Key(), "secret"):
			found = append(found, Finding{path.String(), "credential-field", s})
		}
	}
	return found
}
