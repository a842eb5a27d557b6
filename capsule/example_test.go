package capsule_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func Example() {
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

	// The bytes are all that a receiver needs.
	opened, err := capsule.Open(sealed.Bytes)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(opened.Capsule.Title)
	fmt.Println("signed by the publisher:", opened.Signers[0] == publisher.ID())

	_, err = capsule.Open(sealed.Bytes[:len(sealed.Bytes)/2])
	fmt.Println("half of it is invalid:", errors.Is(err, capsule.ErrInvalid))
	// Output:
	// An order is refunded twice
	// signed by the publisher: true
	// half of it is invalid: true
}
