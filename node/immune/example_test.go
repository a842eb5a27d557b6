package immune_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// One shop's failure makes another immune, with a byte slice for a network.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "thymus-example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	store, err := statecore.Create(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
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

	// The first shop builds a capsule from a run that went wrong.
	publisher := capsule.NewKey()
	failed := event.Run{Name: "ticket-1", Outcome: event.Failed, Events: []event.Event{refund("A7"), refund("A7")}}
	built, err := immune.Build(ctx, immune.Recipe{Failure: programs[0], History: harness.Runs{failed}}, publisher)
	if err != nil {
		log.Fatal(err)
	}

	// The second has a history of its own, and trusts the first.
	for i := range 10 {
		order := fmt.Sprint("order-", i)
		run := event.Run{Name: order, Outcome: event.OK, Events: []event.Event{refund(order)}}
		if _, err := store.Import(ctx, "shop", run); err != nil {
			log.Fatal(err)
		}
	}
	system := immune.New(store, capsule.NewKey(), immune.Settings{})
	if err := system.Registry.Trust(ctx, publisher.ID(), "first shop"); err != nil {
		log.Fatal(err)
	}
	if _, err := system.Receive(ctx, built.Bytes); err != nil {
		log.Fatal(err)
	}
	if err := system.Settle(ctx); err != nil {
		log.Fatal(err)
	}

	call := refund("Z9")
	call.Run = "ticket-2"
	for range 2 {
		ruling, err := store.Gate(ctx, "shop", call)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(ruling.Action, "by the capsule:", ruling.Capsule == built.CID)
	}
	// Output:
	// allow by the capsule: false
	// deny by the capsule: true
}
