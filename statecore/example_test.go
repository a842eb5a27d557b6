package statecore_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A rule stops the second refund of an order, and the ledger shows it.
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
	if err := store.Update(ctx, func(tx *statecore.Tx) error { return tx.SetProgram(programs[0]) }); err != nil {
		log.Fatal(err)
	}

	refund := event.Event{Run: "ticket-1", Op: event.Call, Tool: "refund", Args: map[string]any{"order": "A7"}}
	for range 2 {
		ruling, err := store.Gate(ctx, statecore.DefaultNamespace, refund)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q\n", ruling.Action, ruling.Message)
	}

	found, err := statecore.Read(ctx, store, func(v statecore.View) (statecore.Verification, error) {
		return v.Verify(statecore.DefaultNamespace)
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("entries:", found.Entries, "whole:", found.OK)
	// Output:
	// allow ""
	// deny "This order was already refunded."
	// entries: 2 whole: true
}

// A write that assumes a version fails once there is a newer one.
func ExampleStore_Commit() {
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

	put := func(status string) statecore.Write {
		return statecore.Write{Event: event.Event{Op: event.Put, Type: "task", ID: "t1", Body: map[string]any{"status": status}}}
	}
	first, err := store.Commit(ctx, "team", statecore.Terms{}, put("open"))
	if err != nil {
		log.Fatal(err)
	}
	unchanged := statecore.Terms{Assume: []statecore.Assumption{{IDs: []string{"t1"}, Hash: first[0].Object.Commit}}}
	for _, status := range []string{"done", "cancelled"} {
		_, err := store.Commit(ctx, "team", unchanged, put(status))
		if refusal, ok := errors.AsType[*statecore.Refusal](err); ok {
			fmt.Println(status, "is refused:", refusal.Changed[0].ID, "has changed")
		} else if err != nil {
			log.Fatal(err)
		}
	}

	task, err := store.Object(ctx, "team", "t1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(task.Body)
	// Output:
	// cancelled is refused: t1 has changed
	// map[status:done]
}
