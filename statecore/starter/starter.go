// Package starter holds the rules that are useful on day one, with no peer.
//
// They are plain rule files, one for each kind of failure, and each has its
// failing and healthy examples beside it in KIND.test.yaml.
//
// Start with [Rules].
package starter

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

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
