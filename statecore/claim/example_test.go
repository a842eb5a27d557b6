package claim_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/event"
)

// A claim is proved only with all the evidence that its template asks for.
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

	for _, id := range []string{"result", "range"} {
		note := event.Event{Op: event.Put, Type: "note", ID: id, Body: map[string]any{"seen": true}}
		if _, err := store.Gate(ctx, "lab", note); err != nil {
			log.Fatal(err)
		}
	}
	request := claim.Request{
		Domain: "healthcare/v1", Template: "lab_normal",
		Assertion: claim.Assertion{Predicate: "lab_value_normal", Subject: "patient-7"},
		Premises: []claim.Premise{
			{Kind: claim.State, Role: "lab_result", ObjectID: "result"},
			{Kind: claim.State, Role: "reference_range", ObjectID: "range"},
		},
	}
	for _, premises := range [][]claim.Premise{request.Premises, request.Premises[:1]} {
		request.Premises = premises
		record, err := store.Claim(ctx, "lab", request)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("premises:", len(premises), record.Claim.Status)
	}
	// Output:
	// premises: 2 proved
	// premises: 1 refuted
}
