package snapshot_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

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
	key := capsule.NewKey()
	store.KeepSnapshots(statecore.SnapshotSettings{Notary: capsule.Notary(func() *capsule.Key { return key })})

	put := func(body string) {
		if _, err := store.Gate(ctx, "team", event.Event{Op: event.Put, Type: "note", ID: "plan", Body: body}); err != nil {
			log.Fatal(err)
		}
	}
	put("sound")
	taken, err := store.TakeSnapshot(ctx, "team", snapshot.Request{})
	if err != nil {
		log.Fatal(err)
	}
	put("poisoned")

	restored, err := store.RestoreSnapshot(ctx, taken.ID, false)
	if err != nil {
		log.Fatal(err)
	}
	plan, err := store.Object(ctx, "team", "plan")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("changed:", restored.Changed, "plan:", plan.Body)
	// Output:
	// changed: 1 plan: sound
}
