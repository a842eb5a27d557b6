package testkit

import (
	"fmt"

	"github.com/thymus-network/thymus/capsule"
)

// Variant seals the nth of many sound capsules, no two of which have the same failure.
func Variant(n int, key *capsule.Key, changes ...func(*capsule.Capsule)) *capsule.Sealed {
	c := Capsule()
	c.Title = fmt.Sprint("Variant ", n)
	c.Failure.Rule.When += fmt.Sprintf(" && %d >= 0", n)
	c.Repair[0] = c.Failure.Rule
	for _, change := range changes {
		change(&c)
	}
	return Must(capsule.Seal(c, key))
}
