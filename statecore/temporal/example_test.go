package temporal_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal"
)

func ExampleVerify() {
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
	for _, step := range [][2]string{{"t1", "started"}, {"t2", "started"}, {"t1", "done"}} {
		put := event.Event{Op: event.Put, Type: "task", ID: step[0], Body: map[string]any{"status": step[1]}}
		if _, err := store.Gate(ctx, "team", put); err != nil {
			log.Fatal(err)
		}
	}

	properties, err := rules.Parse("tasks.yaml", []byte(`
name: tasks-finish
match: {op: put, type: task}
property:
  each: object
  formula: {eventually: {field: body.status, eq: done}}`))
	if err != nil {
		log.Fatal(err)
	}
	report, err := statecore.Read(ctx, store, func(v statecore.View) (*temporal.Report, error) {
		return temporal.Verify(ctx, rules.NewSet(nil, properties...), v.Happenings("team"), time.Now)
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range report.Results[0].Violations {
		fmt.Printf("%s: %s\n", v.Object, v.Reason)
	}
	// Output:
	// t2: the awaited step never came
}
