package dialect

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/thymus-network/thymus/internal/alias"
	"github.com/thymus-network/thymus/internal/shell"
	"github.com/thymus-network/thymus/statecore/event"
)

// Input is all that a condition can see.
type Input struct {
	Event   *event.Event // without its result
	Past    Past
	Aliases *alias.Table
	Params  map[string]any
	Memo    *Memo // optional
}

// Past is what was let through before the event. Lists are oldest first.
type Past interface {
	// Events returns this run's events.
	Events() []*event.Event
	// UserMessages returns what the user has said in this run.
	UserMessages() []*event.Event
	// Calls returns this run's calls that the lookup selects.
	Calls(Lookup) []*event.Event
	// Across is Calls for all runs, from a time on.
	Across(l Lookup, since time.Time) ([]*event.Event, error)
	// Object returns an object's body, or nil.
	Object(typ, id string) (any, error)
}

// A Lookup selects calls by tool and, if Arg is set, by one argument's value.
type Lookup struct {
	Tools []string
	Arg   string
	Value any
	// Lacking selects the calls that do not have Arg at all.
	Lacking bool
}

// Prices, in units of [MaxCost].
const (
	bytesPerUnit = 64  // to scan or copy
	lookupCost   = 200 // to ask the store
)

// ErrCost reports a condition that needs more than [MaxCost].
var ErrCost = fmt.Errorf("the condition costs more than the limit of %d", MaxCost)

// An absent field of an element only rules that element out. One of the event
// itself leaves the whole loop undecided, so it has an error of its own.
var (
	errAbsent     = errors.New("absent")
	errEventLacks = errors.New("absent from the event")
)

func absent() ref.Val { return types.WrapErr(errAbsent) }

// isAbsent goes by the text of cel-go's errors, as their type is not exported.
func isAbsent(err error) bool {
	if err == nil {
		return false
	}
	text := err.Error()
	return text == errAbsent.Error() || strings.HasPrefix(text, "no such key") ||
		strings.HasPrefix(text, "index out of bounds") || strings.HasPrefix(text, "optional.none()") ||
		strings.HasPrefix(text, "unsupported index type 'string' in list")
}

// A scope is one evaluation: its variables and what it has spent. It is also a
// CEL value, so that it can be passed to the table's functions.
type scope struct {
	opaque
	Input
	words map[string]bool

	spent       int
	fatal       error
	loopFailure ref.Val
	lookups     map[string]bool
	compiled    map[string]pattern // paid for once each
	facts       Facts
	prev        ref.Val
}

func (s *scope) spend(units int) {
	if s.spent += units; s.spent > MaxCost || units < 0 {
		s.abort(ErrCost)
	}
}

// abort ends the evaluation with an error that no || or && can absorb.
func (s *scope) abort(err error) {
	s.fatal = err
	panic(interpreter.EvalCancelledError{Message: err.Error()})
}

func (s *scope) Parent() interpreter.Activation { return nil }

func (s *scope) ResolveName(name string) (any, bool) {
	switch name {
	case scopeName:
		return s, true
	case "event":
		return s.step(s.Event), true
	case "args", "body":
		return s.step(s.Event).field(name), true
	case "now":
		return s.step(s.Event).field("ts"), true
	case "params":
		return s.wrap(s.Params), true
	case "cwd":
		return types.String(s.place().Resolve(".")), true
	case "home":
		return types.String(s.place().Resolve("~")), true
	case "prev":
		if s.prev == nil {
			s.prev = s.object(s.Event.Type, s.Event.ID)
		}
		return s.prev, true
	}
	return nil, false
}

func (s *scope) place() shell.Env { return shell.Env(s.Event.Context) }

func (s *scope) object(typ, id string) ref.Val {
	if id == "" {
		return types.NullValue
	}
	s.spend(lookupCost)
	body, err := s.Past.Object(typ, id)
	if err != nil {
		s.abort(err)
	}
	return s.wrap(body)
}
