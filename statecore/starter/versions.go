package starter

import (
	_ "embed"
	"encoding/hex"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/rules"
)

// versions has a line for each form that a rule of the catalogue has ever had.
//
//go:embed versions.txt
var versions string

// Has reports whether r is a rule of the catalogue exactly as this release, or an earlier one, wrote it.
func Has(r rules.Rule) bool {
	wanted := version(r)
	for line := range strings.Lines(versions) {
		if strings.TrimSpace(line) == wanted {
			return true
		}
	}
	return false
}

// IsOutdated reports whether a rule is as another release wrote it, and this one has it otherwise.
func IsOutdated(r rules.Rule) bool {
	current, _ := Find(r.Name)
	return current != nil && Has(r) && !r.Equal(current.Rule)
}

// Edition changes whenever a rule of the catalogue does. A later release has a higher one.
func Edition() int { return strings.Count(versions, "\n") }

func version(r rules.Rule) string {
	written, err := jsonv.Marshal(r)
	if err != nil {
		return "invalid"
	}
	sum := blake3.Sum256(written)
	return hex.EncodeToString(sum[:12]) + " " + r.Name
}
