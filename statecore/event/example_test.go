package event_test

import (
	"fmt"
	"log"

	"github.com/thymus-network/thymus/statecore/event"
)

func ExampleParse() {
	e, err := event.Parse([]byte(`{"op":"call","tool":"refund","args":{"order":"A7"},"error":"timeout"}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(e.Subject(), e.Args, e.Status())
	fmt.Println("it may have taken effect:", e.Uncertain())
	// Output:
	// refund map[order:A7] error
	// it may have taken effect: true
}
