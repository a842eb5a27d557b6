//go:build unix

package main

import (
	"regexp"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
)

func TestClaimsWalkThrough(t *testing.T) {
	t.Parallel()
	out := follow(t, "claims.md") + follow(t, "domains.md")
	seen := regexp.MustCompile(`"decision":"\w+"|The proof holds|claim:challenge-upheld|is valid`).FindAllString(out, -1)
	testkit.Equal(t, out, seen, `["decision":"deny" "decision":"allow" The proof holds "decision":"deny" claim:challenge-upheld is valid]`)
}
