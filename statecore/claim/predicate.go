package claim

import (
	"cmp"
	"errors"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// compiled lets a predicate be compiled while a request is validated, and not
// again when the gate is waiting.
var compiled, _ = lru.New[string, *rules.Set](1024) // fails only for a size below 1

// compile makes a rule of a predicate. Unlike an invariant's, its field must be
// there unless it says otherwise: a prediction does not come true for want of data.
func compile(predicate any) (*rules.Set, error) {
	key := string(jsonv.Encode(predicate))
	if set, known := compiled.Get(key); known {
		return set, nil
	}
	inv, err := rules.ParseInvariant(predicate)
	if err != nil {
		return nil, fmt.Errorf("its predicate: %w", err)
	}
	if eq, given := jsonv.Get(predicate, "eq"); given && eq == nil {
		return nil, errors.New("its predicate: eq cannot be null")
	}
	if required, _ := jsonv.Get(predicate, "required"); required != false {
		inv.Required = true
	}
	rule := rules.Rule{Name: "predicate", Match: rules.Match{Op: rules.Globs{"put"}}, Invariant: inv, Action: rules.Deny}
	program, err := rules.Compile(rule)
	if err != nil {
		return nil, fmt.Errorf("its predicate: %w", err)
	}
	set := rules.NewSet(nil, program)
	compiled.Add(key, set)
	return set, nil
}

// Meets reports whether an object meets a predicate that has been validated.
func Meets(predicate, body any, tags map[string]string) bool {
	set, err := compile(predicate)
	if err != nil {
		return false
	}
	put := event.Event{Op: event.Put, Type: "object", ID: "object", Body: body, Tags: tags}
	return !set.Judge(put, new(rules.Trail), nil).Action.Stops()
}

// About returns the id of the object that a consequence is checked on.
func (c *Claim) About(q Consequence) string {
	return cmp.Or(q.ObjectID, jsonv.Name(c.Assertion.Subject))
}
