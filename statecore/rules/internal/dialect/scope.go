package dialect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
	"github.com/thymus-network/thymus/statecore/rules/shell"
	"github.com/thymus-network/thymus/statecore/secrets"
)

// Input is all that a condition can see.
type Input struct {
	Event   *event.Event // without its result
	Past    Past
	Aliases *alias.Table
	Params  map[string]any
	Memo    *Memo // optional
	// Triggers, if set, returns the condition's for these parameters.
	Triggers func() *Triggers
	// Excused, if set, reports whether a person has let the rule's objection to a thing go.
	Excused func(thing Thing, byYesToo bool) bool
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

var ErrCost = fmt.Errorf("the condition costs more than the limit of %d", MaxCost)

// An absent field of an element only rules that element out. One of the event
// itself leaves the whole loop undecided, so it has an error of its own.
var (
	errAbsent     = errors.New("absent")
	errEventLacks = errors.New("absent from the event")
)

var absent = types.WrapErr(errAbsent)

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

// A scope is one evaluation: its variables and what it has spent.
type scope struct {
	Input
	words map[string]bool

	slots, stack              []ref.Val
	event, tool, params, prev ref.Val

	spent       int
	fatal       error
	loopFailure ref.Val
	lookups     []string
	compiled    map[string]pattern               // paid for once each
	did         *effect.Effects                  // of the event, likewise
	analysed    map[*event.Event]*effect.Effects // of earlier calls
	recent      []*event.Event                   // the last calls, for scenes
	timely      bool
	facts       Facts
	found       []Thing
	lacked      *[]string  // set for a probe alone
	rehearsal   *rehearsal // set while triggers are sought
}

var scopes = sync.Pool{New: func() any { return new(scope) }}

func newScope(in Input, words map[string]bool, slots int) *scope {
	s := scopes.Get().(*scope)
	s.Input, s.words = in, words
	s.slots = slices.Grow(s.slots, slots)[:slots]
	return s
}

// release keeps the room that s has grown, and none of its values.
func (s *scope) release() {
	clear(s.slots)
	clear(s.stack[:cap(s.stack)])
	clear(s.lookups)
	if len(s.compiled) > 8 {
		s.compiled = nil
	}
	clear(s.compiled)
	clear(s.analysed)
	*s = scope{slots: s.slots[:0], stack: s.stack[:0], lookups: s.lookups[:0], compiled: s.compiled, analysed: s.analysed}
	scopes.Put(s)
}

func (s *scope) spend(units int) {
	s.spent += units
	if s.spent > MaxCost || units < 0 {
		s.abort(ErrCost)
	}
}

// abort ends the evaluation with an error that no || or && can absorb.
func (s *scope) abort(err error) {
	s.fatal = err
	panic(err)
}

// evaluate turns a panic into the evaluation's error, so that no rule can end the process.
func (s *scope) evaluate(root node) ref.Val {
	defer func() {
		if cause := recover(); cause != nil && s.fatal == nil {
			s.fatal = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return root(s)
}

// globals reads each of the [variables].
var globals = map[string]node{
	"event":  func(s *scope) ref.Val { return once(&s.event, func() ref.Val { return s.step(s.Event) }) },
	"args":   func(s *scope) ref.Val { return s.step(s.Event).field("args") },
	"body":   func(s *scope) ref.Val { return s.step(s.Event).field("body") },
	"now":    func(s *scope) ref.Val { return s.step(s.Event).field("ts") },
	"params": func(s *scope) ref.Val { return once(&s.params, func() ref.Val { return s.wrap(s.Params) }) },
	"cwd":    func(s *scope) ref.Val { return types.String(s.place().Resolve(".")) },
	"home":   func(s *scope) ref.Val { return types.String(s.place().Resolve("~")) },
	"prev": func(s *scope) ref.Val {
		return once(&s.prev, func() ref.Val { return s.object(s.Event.Type, s.Event.ID) })
	},
}

func once(kept *ref.Val, compute func() ref.Val) ref.Val {
	if *kept == nil {
		*kept = compute()
	}
	return *kept
}

func (s *scope) place() shell.Env {
	return shell.Env{Cwd: s.Event.Context.Cwd, Home: s.Event.Context.Home}
}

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

// A Memo lets the conditions that judge one event read each script and each call once. Each
// still pays in full, so no answer depends on it. The nil Memo remembers nothing.
type Memo struct {
	scripts map[string]parsedScript
	calls   map[*event.Event]analysis
	texts   map[*event.Event]string
	scans   map[string][]secrets.Finding
}

// These bound a Memo when conditions go through a run's earlier calls.
const (
	maxMemoScripts = 8
	maxMemoCalls   = 256
)

func (m *Memo) script(text string, parse func() parsedScript) parsedScript {
	if m == nil {
		return parse()
	}
	return remembered(&m.scripts, maxMemoScripts, text, parse)
}

// scan returns the secrets in a value, which is known by its JSON.
func (m *Memo) scan(v any, encoded []byte) []secrets.Finding {
	const fewBytes = 1024 // which are not worth a place
	if m == nil || len(encoded) < fewBytes {
		return secrets.Scan(v)
	}
	return remembered(&m.scans, maxMemoScripts, string(encoded), func() []secrets.Finding { return secrets.Scan(v) })
}

// analysis takes the past that an earlier call is from, and nil for the judged one.
func (m *Memo) analysis(call *event.Event, aliases *alias.Table, earlier Past) analysis {
	if m == nil {
		return analyseCall(call, aliases, earlier)
	}
	return remembered(&m.calls, maxMemoCalls, call, func() analysis { return analyseCall(call, aliases, earlier) })
}

// textOf remembers one text for each event: a call's verb, or the user's words in a message.
func (m *Memo) textOf(e *event.Event, read func(*event.Event) string) string {
	if m == nil {
		return read(e)
	}
	return remembered(&m.texts, maxMemoCalls, e, func() string { return read(e) })
}

func remembered[K comparable, V any](in *map[K]V, most int, key K, compute func() V) V {
	v, known := (*in)[key]
	if known {
		return v
	}
	v = compute()
	if *in == nil {
		*in = map[K]V{}
	}
	if len(*in) < most {
		(*in)[key] = v
	}
	return v
}
