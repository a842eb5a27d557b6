package rules

import (
	"slices"
	"strings"
	"sync"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// A Set is rules indexed by their match, so that an event pays only for those
// that concern it. It is safe for concurrent use.
type Set struct {
	programs []*Program
	aliases  *alias.Table
	byName   map[subject][]int
	byGlob   map[event.Op][]globEntry
	across   []dialect.Lookup
	// words is what the rules spell out, in order.
	words func() []string

	// recent has answers of concerned, as agents use the same few tools, and a search tries every glob.
	mu         sync.RWMutex
	recent     map[subject][]int
	recentSize int
}

// maxRecent bounds those, in bytes.
const maxRecent = 256 << 10

type subject struct {
	op   event.Op
	name string
}

type globEntry struct {
	pattern []string
	program int
}

// NewSet indexes programs. The built-in aliases always apply, beside those given.
func NewSet(aliases []Alias, programs ...*Program) *Set {
	s := &Set{
		programs: programs, aliases: aliasTable(aliases),
		byName: map[subject][]int{}, byGlob: map[event.Op][]globEntry{},
	}
	s.words = sync.OnceValue(func() []string { return jsonv.Keys(VocabularyOf(programs...).Words) })
	for i, p := range programs {
		for _, op := range judgedOps {
			for _, name := range p.Match.subjects(op) {
				if alias.IsGlob(name) {
					s.byGlob[op] = append(s.byGlob[op], globEntry{[]string{name}, i})
				} else {
					s.byName[subject{op, name}] = append(s.byName[subject{op, name}], i)
				}
			}
		}
		for _, l := range p.condition.Vocabulary.Keys {
			if !slices.ContainsFunc(s.across, func(known dialect.Lookup) bool { return known.Index() == l.Index() }) {
				s.across = append(s.across, l)
			}
		}
	}
	return s
}

func (s *Set) Programs() []*Program { return slices.Clone(s.programs) }

// With returns a set of other rules, under the same aliases.
func (s *Set) With(programs ...*Program) *Set {
	other := NewSet(nil, programs...)
	other.aliases = s.aliases
	return other
}

func (s *Set) Without(drop func(*Program) bool) *Set {
	return s.With(slices.DeleteFunc(s.Programs(), drop)...)
}

// concerned returns the positions of the rules whose match selects an event.
func (s *Set) concerned(op event.Op, name string) []int {
	if len(s.programs) == 0 {
		return nil
	}
	s.mu.RLock()
	positions, known := s.recent[subject{op, name}]
	s.mu.RUnlock()
	if known {
		return positions
	}
	positions = s.search(op, name)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent == nil || s.recentSize > maxRecent {
		s.recent, s.recentSize = map[subject][]int{}, 0
	}
	// The name may be part of a large event's text, which must not be kept alive.
	s.recent[subject{event.Op(strings.Clone(string(op))), strings.Clone(name)}] = positions
	s.recentSize += 64 + len(name) + 8*len(positions)
	return positions
}

func (s *Set) search(op event.Op, name string) (positions []int) {
	names := []string{name}
	if op == event.Call {
		names = s.aliases.Tool(name)
	}
	for _, name := range names {
		positions = append(positions, s.byName[subject{op, name}]...)
	}
	for _, glob := range s.byGlob[op] {
		if slices.ContainsFunc(names, func(name string) bool { return alias.MatchAny(glob.pattern, name) }) {
			positions = append(positions, glob.program)
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

// Covers reports whether any rule's match selects e.
func (s *Set) Covers(e *event.Event) bool {
	return slices.ContainsFunc(s.concerned(e.Op, e.Subject()), func(i int) bool { return s.programs[i].Match.isDoneBy(s.aliases, e) })
}

// InScope reports whether [Set.Covers] could be true of an event with this op and subject.
func (s *Set) InScope(op event.Op, subject string) bool { return len(s.concerned(op, subject)) > 0 }

// Reads reports whether an event of this op and subject can bear on what the rules
// object to in its run. A result has no subject, and bears on it if its call does.
func (s *Set) Reads(op event.Op, subject string) bool {
	return s.InScope(op, subject) || slices.ContainsFunc(s.programs, func(p *Program) bool {
		switch v := &p.condition.Vocabulary; {
		case p.Property != nil, v.ReadsAny(op):
			return true
		case op == event.Call:
			return s.aliases.MatchTool(v.Tools, subject)
		default:
			return v.Prev && (op == event.Put || op == event.Delete) && (s.InScope(event.Put, subject) || s.InScope(event.Delete, subject))
		}
	})
}

// SpellsOut reports whether a value is written in one of the rules.
func (s *Set) SpellsOut(value string) bool {
	return slices.ContainsFunc(s.words(), func(word string) bool { return strings.Contains(word, value) })
}

// Remembers reports whether any rule looks for calls of tool in other runs.
func (s *Set) Remembers(tool string) bool {
	return slices.ContainsFunc(s.across, func(l dialect.Lookup) bool { return s.aliases.MatchTool(l.Tools, tool) })
}

// Keys returns the keys under which the set's rules will ask a [World] for this call.
func (s *Set) Keys(call *event.Event) (keys []Key) {
	for _, l := range s.across {
		if value, ok := selects(s.aliases, l, call); ok {
			l.Value = value
			keys = append(keys, keyOf(l))
		}
	}
	return keys
}

// KeyScheme changes whenever Keys could give another answer for some call, which
// is when a World must file its calls afresh. It is empty if nothing is filed.
func (s *Set) KeyScheme() string {
	if len(s.across) == 0 {
		return ""
	}
	indexes := map[string]any{}
	for _, l := range s.across {
		indexes[l.Index()] = true
	}
	return string(jsonv.Encode(indexes)) + s.aliases.String()
}

// A Decision is what the gate says to do with one event.
type Decision struct {
	Action Action // allow, deny, ask or patch
	Reason        // of the rule that decided; zero for allow
	// Event is what goes ahead, which differs from what was sent only for patch.
	Event event.Event
	// Hits has every rule that matched or could not be evaluated.
	Hits []Hit
	// Objections are to the things that the rules have singled out. Unlike Hits, they are kept with the event.
	Objections []Objection
	// Retry is set when this repeats the decision on an earlier try of the call.
	Retry bool
}

// A Reason is how a rule explains itself to an agent.
type Reason struct {
	Rule    string `json:"rule,omitempty"`
	Message string `json:"message,omitempty"`
	Origin
}

// A Hit is one rule's objection to an event.
type Hit struct {
	Program *Program
	// Action is the rule's, except that a patch that did not mend is Deny, and
	// that a failed evaluation is Ask, unless the rule only watches or is a local deny.
	Action Action
	Err    error
	// Things are those that the rule has singled out with found().
	Things []Thing
}

func (h Hit) reason() Reason {
	r := Reason{Rule: h.Program.Name, Message: h.Program.Message, Origin: h.Program.Origin}
	switch {
	case h.Err != nil && h.Action == Ask:
		r.Message = "The rule could not be evaluated, so a person must decide: " + h.Err.Error()
	case h.Err != nil:
		r.Message = "The rule could not be evaluated, so this was stopped: " + h.Err.Error()
	case r.Message == "" && h.Action.Stops():
		r.Message = "The rule " + r.Rule + " stopped this. Do not repeat it; tell the user what you were trying to do."
	}
	return r
}

// Judge decides on e. It records nothing: [Trail.Record] does that.
func (s *Set) Judge(e event.Event, t *Trail, w World) Decision { return s.JudgeAllowing(nil, e, t, w) }

// JudgeAllowing is [Set.Judge] where a person has lifted some objections for good.
func (s *Set) JudgeAllowing(allowed []Objection, e event.Event, t *Trail, w World) Decision {
	if first, ok := t.retried(&e); ok {
		return first
	}
	d := Decision{Action: Allow, Event: e, Hits: s.hits(allowed, e, t, w)}
	if d.decide(Deny) || d.decide(Ask) || !d.decide(Patch) {
		return d
	}
	seen := newPast(e, t, w, s.aliases)
	for _, hit := range d.Hits {
		if hit.Action == Patch {
			d.Event = hit.Program.mend(d.Event, seen)
		}
	}
	// The mended event must get past every rule, and is not mended again.
	for _, hit := range s.hits(allowed, d.Event, t, w) {
		if hit.Action == Patch {
			hit.Action = Deny
		}
		if i := slices.IndexFunc(d.Hits, func(h Hit) bool { return h.Program == hit.Program }); i < 0 {
			d.Hits = append(d.Hits, hit)
		} else if hit.Action.Stops() {
			d.Hits[i] = hit
		}
	}
	if d.decide(Deny) || d.decide(Ask) {
		d.Event = e
	}
	return d
}

// decide takes the first hit with this action as the decision, if there is one.
func (d *Decision) decide(action Action) bool {
	i := slices.IndexFunc(d.Hits, func(h Hit) bool { return h.Action == action })
	if i < 0 {
		return false
	}
	d.Action, d.Reason = action, d.Hits[i].reason()
	for _, h := range d.Hits {
		d.Objections = append(d.Objections, Objections(h.Program.Name, h.Program.Capsule, h.Things...)...)
	}
	return true
}

func (s *Set) hits(allowed []Objection, e event.Event, t *Trail, w World) (hits []Hit) {
	positions := s.concerned(e.Op, e.Subject())
	if len(positions) == 0 {
		return nil
	}
	seen, rehearsed := t.rehearsal.resume(s, allowed, e, t, w)
	for nth, i := range positions {
		p := s.programs[i]
		result, holds := rehearsed(nth)
		if !holds {
			result = seen.evaluate(p, allowed)
		}
		switch {
		case (result.Match || result.Err != nil) && allowedWhole(allowed, p, &e):
		case result.Match:
			hits = append(hits, Hit{Program: p, Action: p.Action, Things: result.Found})
		case result.Err != nil:
			hits = append(hits, Hit{Program: p, Action: p.undecided(), Err: result.Err})
		}
	}
	return hits
}

// undecided is what p does to an event that it cannot be evaluated on. If that
// were to let it through, malformed arguments would switch the rule off.
func (p *Program) undecided() Action {
	switch {
	case p.Action == Watch:
		return Allow
	case p.Action == Deny && p.Capsule == "":
		return Deny
	}
	// Also for an adopted deny: a stranger's rule must not have the last word by breaking.
	return Ask
}
