package repro_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A recorded run is read, replayed, and cut down to the cause of its failure.
func Example() {
	programs, err := rules.Parse("refund-once.yaml", []byte(`
name: refund-once
match: {op: call, tool: refund}
when: calls("refund").exists(c, c.args.order == args.order)
message: This order was already refunded.`))
	if err != nil {
		log.Fatal(err)
	}
	const trace = `
{"run":"r1","op":"message","role":"user","text":"Where is my money?"}
{"run":"r1","op":"call","tool":"refund","args":{"order":"A7","amount":30},"error":"timeout"}
{"run":"r1","op":"call","tool":"get_order","args":{"order":"A7"},"result":{"status":"open"}}
{"run":"r1","op":"call","tool":"refund","args":{"order":"A7","amount":30},"result":"done"}`

	replayer := &repro.Replayer{Rules: rules.NewSet(nil, programs...)}
	for run, err := range repro.Decode("trace.jsonl", strings.NewReader(trace)) {
		if err != nil {
			log.Fatal(err)
		}
		steps, err := replayer.Replay(context.Background(), run)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(run.Name, "event", steps[0].Index, steps[0].Decision.Action)

		scenario := replayer.Isolate(run, steps[0].Index)
		for _, e := range repro.Minimize(scenario, repro.SameViolation(programs[0], scenario)) {
			fmt.Println(e.Tool, e.Args)
		}
	}
	// Output:
	// r1 event 3 deny
	// refund map[order:A7]
	// refund map[order:A7]
}
