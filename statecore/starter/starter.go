// Package starter holds the rules that are useful on day one, with no peer.
//
// They are plain rule files, one for each kind of failure, and each has its
// failing and healthy examples beside it in KIND.test.yaml.
//
// Start with [Rules].
package starter

import (
	"embed"
	_ "embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"

	"github.com/thymus-network/thymus/statecore/rules"
)

//go:embed rules/*.yaml
var embedded embed.FS

// Files returns the rule files and their examples, all in the root folder.
func Files() fs.FS { return must(fs.Sub(embedded, "rules")) }

// Rules returns the pack's rules, in the order of their files.
func Rules() []*rules.Program { return slices.Clone(compiled()) }

var compiled = sync.OnceValue(func() (programs []*rules.Program) {
	for _, name := range must(fs.Glob(Files(), "*.yaml")) {
		if !strings.HasSuffix(name, ".test.yaml") {
			programs = append(programs, must(rules.Parse(name, must(fs.ReadFile(Files(), name))))...)
		}
	}
	return programs
})

func must[T any](v T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("starter: the embedded rules are broken: %v", err))
	}
	return v
}

// versions has a line for each form that a rule of the pack has ever had.
//
//go:embed versions.txt
var versions string

// Has reports whether r is a rule of the pack exactly as this release, or an earlier one, wrote it.
func Has(r rules.Rule) bool {
	current := slices.ContainsFunc(compiled(), func(p *rules.Program) bool { return p.Name == r.Name && p.Equal(r) })
	return current || listed(r)
}

func version(r rules.Rule) string {
	written, err := jsonv.Marshal(r)
	if err != nil {
		return "invalid"
	}
	sum := blake3.Sum256(written)
	return hex.EncodeToString(sum[:12]) + " " + r.Name
}

func listed(r rules.Rule) bool {
	wanted := version(r)
	for line := range strings.Lines(versions) {
		if strings.TrimSpace(line) == wanted {
			return true
		}
	}
	return false
}
