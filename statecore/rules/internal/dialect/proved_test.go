package dialect_test

import (
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

func TestProvedNeedsItsFactWrittenOut(t *testing.T) {
	for _, when := range []string{`proved("safe", args.id)`, `proved("healthcare/v1/", args.id)`, `proved(args.fact, args.id)`} {
		_, err := dialect.Compile(dialect.Source{When: when})
		testkit.WantError(t, err, "pack and predicate written out")
	}
}

// A property's predicates may not look back, and have no store to look in.
func TestProvedLooksBack(t *testing.T) {
	condition := testkit.Must(dialect.Compile(dialect.Source{When: `proved("tax/v1/seen", args.id)`}))
	testkit.Equal(t, "it looks back", condition.Vocabulary.LooksBack, true)
}
