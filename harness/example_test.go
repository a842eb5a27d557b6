package harness_test

import (
	"context"
	"fmt"
	"log"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// One capsule helps a shop that refunds once, and would harm one that refunds in parts.
func ExampleRetest() {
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
	publisher := capsule.NewKey()
	rule := programs[0].Rule
	sealed, err := capsule.Seal(capsule.Capsule{
		Title: "An order is refunded twice", Failure: capsule.Failure{Rule: rule}, Repair: []rules.Rule{rule},
		Reproduction: []event.Event{refund("a"), refund("a")},
		Regressions:  [][]event.Event{{refund("a"), refund("b")}},
	}, publisher)
	if err != nil {
		log.Fatal(err)
	}

	var once, inParts harness.Runs
	for i := range 10 {
		order := fmt.Sprint("order-", i)
		once = append(once, event.Run{Name: order, Outcome: event.OK, Events: []event.Event{refund(order)}})
		inParts = append(inParts, event.Run{Name: order, Outcome: event.OK, Events: []event.Event{refund(order), refund(order)}})
	}
	for _, history := range []harness.Runs{once, inParts, nil} {
		report, err := harness.Retest(context.Background(), sealed.Bytes, harness.Options{History: history})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(report.Verdict)
	}
	// Output:
	// passed
	// autoimmune
	// untested
}
