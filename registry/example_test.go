package registry_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A capsule is received and retested, and the operator adopts it.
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

	memory := registry.New(store, capsule.NewKey(), registry.Policy{})
	entry, err := memory.Receive(ctx, sealed)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(entry.Status)

	var job registry.Job
	report, err := statecore.Read(ctx, store, func(v statecore.View) (_ *capsule.Report, err error) {
		if job, err = memory.Begin(v, entry.CID); err != nil {
			return nil, err
		}
		return harness.Retest(ctx, job.Sealed.Bytes, harness.Options{History: v})
	})
	if err != nil {
		log.Fatal(err)
	}
	if entry, err = memory.Conclude(ctx, job, report); err != nil {
		log.Fatal(err)
	}
	fmt.Println(entry.Status, "as it is", entry.Verdict)

	if entry, err = memory.Adopt(ctx, entry.CID, false); err != nil {
		log.Fatal(err)
	}
	fmt.Println(entry.Status, "as it is", entry.Reason)
	// Output:
	// pending
	// shadow as it is untested
	// enforced as it is adopted by the operator
}
