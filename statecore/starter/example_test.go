package starter_test

import (
	"fmt"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

func ExampleRules() {
	set := rules.NewSet(nil, starter.Rules()...)
	for _, command := range []string{"rm -rf build", "rm -rf /"} {
		steps := repro.Play(set, []event.Event{{Op: event.Call, Tool: "Bash", Args: map[string]any{"command": command}}})
		fmt.Printf("%s: objections: %d\n", command, len(steps))
	}
	// Output:
	// rm -rf build: objections: 0
	// rm -rf /: objections: 1
}
