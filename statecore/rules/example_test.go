package rules_test

import (
	"fmt"
	"log"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// emptyWorld has no objects and no other runs.
type emptyWorld struct{}

func (emptyWorld) Object(*event.Event, string, string) (any, error) { return nil, nil }

func (emptyWorld) Calls(*event.Event, rules.Key, time.Time) ([]*event.Event, error) { return nil, nil }

// Judging and recording are two steps, which a store or a replayer does for its callers.
func Example() {
	programs, err := rules.Parse("refund-once.yaml", []byte(`
name: refund-once
match: {op: call, tool: refund}
when: calls("refund").exists(c, c.args.order == args.order)
message: This order was already refunded.`))
	if err != nil {
		log.Fatal(err)
	}
	set := rules.NewSet(nil, programs...)

	var run rules.Trail
	for _, order := range []string{"A7", "B2", "A7"} {
		call := event.Event{Op: event.Call, Tool: "refund", Args: map[string]any{"order": order}}
		decision := set.Judge(call, &run, emptyWorld{})
		run.Record(call, decision)
		fmt.Println(order, decision.Action)
	}
	// Output:
	// A7 allow
	// B2 allow
	// A7 deny
}
