package bundle_test

import (
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/thymus-network/thymus/statecore/bundle"
	"github.com/thymus-network/thymus/statecore/event"
)

func Example() {
	run := event.Run{Name: "ticket-1", Outcome: event.Failed, Events: []event.Event{
		{Op: event.Message, Role: "user", Text: "Refund order A7."},
		{Op: event.Call, Tool: "refund", Args: map[string]any{"order": "A7"}, Error: "timeout"},
	}}
	exported, err := bundle.FromRun(run, 0, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	file, err := json.Marshal(exported)
	if err != nil {
		log.Fatal(err)
	}

	b, err := bundle.Parse(file)
	if err != nil {
		log.Fatal(err)
	}
	summary := b.Summary()
	fmt.Println(summary.RunID, summary.Status, "calls:", summary.ToolCallCount, "whole:", b.Integrity().Valid)
	// Output:
	// ticket-1 failed calls: 1 whole: true
}
