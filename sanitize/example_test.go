package sanitize_test

import (
	"fmt"
	"log"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/sanitize"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// The values go, and what the rule looks at stays: here, that two of them are equal.
func Example() {
	programs, err := rules.Parse("refund-once.yaml", []byte(`
name: refund-once
match: {op: call, tool: refund}
when: calls("refund").exists(c, c.args.order == args.order)
message: This order was already refunded.`))
	if err != nil {
		log.Fatal(err)
	}
	refund := func(order string) event.Event {
		return event.Event{Op: event.Call, Tool: "refund", Args: map[string]any{"order": order}}
	}
	private := []event.Event{refund("ORD-2291-ALICE"), refund("ORD-2291-ALICE")}

	public, err := sanitize.New(programs...).Scenario(private, repro.SameViolation(programs[0], private))
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range public {
		fmt.Println(e.Tool, e.Args)
	}
	// Output:
	// refund map[order:anon1]
	// refund map[order:anon1]
}
