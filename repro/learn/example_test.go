package learn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore/event"
)

func ExampleFromIncident() {
	refund := func(order string) event.Event {
		return event.Event{Op: event.Call, Tool: "refund", Args: map[string]any{"order": order}}
	}
	var history []event.Run
	for i := range 20 {
		events := []event.Event{refund(fmt.Sprint("H", i)), refund(fmt.Sprint("J", i))}
		history = append(history, event.Run{Name: fmt.Sprint("healthy-", i), Outcome: event.OK, Events: events})
	}
	twice := event.Run{Name: "ticket-1", Outcome: event.Failed, Events: []event.Event{refund("A7"), refund("A7")}}

	candidates, err := learn.FromIncident(context.Background(), learn.Incident{Run: twice, Index: 1}, history, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(candidates[0].Summary)
	// Output:
	// Stop refund when the same call may already have gone through.
}
