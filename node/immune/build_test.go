package immune_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

var builderKey = capsule.NewKey()

func parseRule(t testing.TB, text string) *rules.Program {
	t.Helper()
	programs, err := rules.Parse("rule.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return programs[0]
}

func denyRule(t testing.TB, match, when string) *rules.Program {
	t.Helper()
	return parseRule(t, fmt.Sprintf("{name: rule, action: deny, match: %s, when: %q}", match, when))
}

func mustBuild(t testing.TB, r immune.Recipe) *immune.Built {
	t.Helper()
	built, err := immune.Build(t.Context(), r, builderKey)
	if err != nil {
		t.Fatal(err)
	}
	return built
}

// scenarios prints the reproduction and then each regression, one event a line.
func scenarios(built *immune.Built) string {
	var blocks []string
	for _, scenario := range append([][]event.Event{built.Capsule.Reproduction}, built.Capsule.Regressions...) {
		var lines strings.Builder
		for _, e := range scenario {
			line, _ := e.MarshalJSON()
			fmt.Fprintf(&lines, "%s\n", line)
		}
		blocks = append(blocks, lines.String())
	}
	return strings.Join(blocks, "\n")
}
