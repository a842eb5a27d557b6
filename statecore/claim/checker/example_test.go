package checker_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/claim/checker"
	"github.com/thymus-network/thymus/statecore/event"
)

func ExampleCheck() {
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
	made, err := store.Claim(ctx, "lab", request)
	if err != nil {
		log.Fatal(err)
	}
	export, err := statecore.Read(ctx, store, func(v statecore.View) (*claim.Export, error) { return v.ExportProof("lab", made.Claim.ID) })
	if err != nil {
		log.Fatal(err)
	}

	// From here on there is no need of the store.
	record, err := checker.Check(export)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(record.Proof.Conclusion.Predicate, record.Proof.Status)

	export.Entries[1].Payload = []byte(`{}`)
	_, err = checker.Check(export)
	fmt.Println("refused with other evidence:", err != nil)
	// Output:
	// lab_value_normal proved
	// refused with other evidence: true
}
