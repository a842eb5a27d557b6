package examples_test

import (
	"fmt"
	"log"

	"github.com/thymus-network/thymus/examples"
	"github.com/thymus-network/thymus/repro"
)

func Example() {
	file, err := examples.Refunds.Open("refunds/a-incident.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	for run, err := range repro.Decode("a-incident.jsonl", file) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(run.Name, "has", len(run.Events), "events")
	}
	// Output:
	// ticket-4417 has 6 events
}
