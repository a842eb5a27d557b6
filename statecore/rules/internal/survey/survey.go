// Package survey finds the tools, types and fields that rules name and that no event has.
// A rule with a misspelt name matches nothing, and would pass for one that is obeyed.
//
// Start with [New], and [Survey.Add] the events.
package survey

import (
	"slices"
	"strconv"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// A Scope selects events: for each op, the globs of their tools, types or roles.
type Scope map[event.Op][]string

// A Want is some events that a rule names or, with a Path, a field of theirs.
type Want struct {
	Rule  string
	Scope Scope
	Path  []string // such as args, flights, date
	// Optional is set if the rule allows for its absence. Only a likely slip is then reported.
	Optional bool
	// Kind, if set, wants the field to be of that kind. Only its having another is then reported.
	Kind string
}

// Bounds on memory, whatever the events.
const (
	maxNames   = 2000 // kept for suggestions, in one place
	maxName    = 256  // bytes
	maxAwaited = 100_000
)

// A Survey looks for wants in events. It is not safe for concurrent use.
type Survey struct {
	aliases *alias.Table
	// written is what the rules spell out.
	written  map[string]bool
	wants    []*search
	subjects map[event.Op]names
	// awaited has the tools of the calls whose results are still to come.
	awaited map[callID]string
}

type callID struct{ run, id string }

// A search is a want, and how close the events have come to it.
type search struct {
	Want
	// inScope is set once an event is. reached counts the steps of Path that one has had.
	inScope bool
	reached int
	// instead has the keys that stood where the next step should.
	instead names
	// otherKind is what the field has been, for as long as it has never been of the wanted kind.
	otherKind string
	inKind    bool
}

func (s *search) found() bool {
	return s.inScope && s.reached == len(s.Path) && (s.Kind == "" || s.inKind)
}

func (s *search) sawValue(v any) {
	switch kind := jsonv.Kind(v); kind {
	case s.Kind, "array", "object": // a path may as well mean the items
		s.inKind = true
	case "null":
	default:
		s.otherKind = kind
	}
}

type names map[string]bool

func (n names) add(name string) {
	if len(n) < maxNames && len(name) <= maxName {
		n[name] = true
	}
}

// New starts a survey. written is all the words in the rules.
func New(aliases *alias.Table, written map[string]bool, wants []Want) *Survey {
	s := &Survey{aliases: aliases, written: written, subjects: map[event.Op]names{}, awaited: map[callID]string{}}
	for _, w := range wants {
		s.wants = append(s.wants, &search{Want: w, instead: names{}})
	}
	return s
}

// Done reports whether everything has been found, so that further events would change nothing.
func (s *Survey) Done() bool { return len(s.wants) == 0 }

// Add looks at the next event of a run.
func (s *Survey) Add(e event.Event) {
	if s.Done() {
		return
	}
	e = s.paired(e)
	for _, w := range s.wants {
		if len(w.Path) > 0 && s.covers(w.Scope[e.Op], e.Op, e.Subject()) {
			s.look(w, &e)
		}
	}
	s.AddSubject(e.Op, e.Subject())
}

// AddRuns looks at all the events of some runs.
func (s *Survey) AddRuns(runs ...event.Run) {
	for _, run := range runs {
		for _, e := range run.Events {
			s.Add(e)
		}
	}
}

// AddSubject notes that a tool, type or role has occurred, and says nothing of its fields.
func (s *Survey) AddSubject(op event.Op, name string) {
	if s.subjects[op] == nil {
		s.subjects[op] = names{}
	}
	s.subjects[op].add(name)
	for _, w := range s.wants {
		if len(w.Path) == 0 && s.covers(w.Scope[op], op, name) {
			w.inScope = true
		}
	}
	s.wants = slices.DeleteFunc(s.wants, (*search).found)
}

// paired turns a result that came apart from its call into a call of that tool.
func (s *Survey) paired(e event.Event) event.Event {
	id := callID{e.Run, e.CallID}
	switch {
	case e.Op == event.Call && e.Status() == event.Pending:
		if len(s.awaited) == maxAwaited {
			clear(s.awaited)
		}
		s.awaited[id] = e.Tool
	case e.Op == event.Result:
		if e.Tool == "" {
			e.Tool = s.awaited[id]
		}
		if e.Tool != "" {
			e.Op = event.Call
		}
		delete(s.awaited, id)
	}
	return e
}

func (s *Survey) covers(globs []string, op event.Op, subject string) bool {
	if len(globs) > 0 && op == event.Call {
		return s.aliases.MatchTool(globs, subject)
	}
	return alias.MatchAny(globs, subject)
}

func (s *Survey) look(w *search, e *event.Event) {
	w.inScope = true
	var place alias.Place
	if w.Path[0] == "args" || w.Path[0] == "result" {
		place.Tool = e.Tool
	}
	s.descend(w, place, e.Value()[w.Path[0]], 1)
}

// descend follows the rest of a want's path from v, which is where so many steps lead.
func (s *Survey) descend(w *search, place alias.Place, v any, steps int) {
	if steps > w.reached {
		w.reached, w.instead = steps, names{}
	}
	if steps == len(w.Path) {
		w.sawValue(v)
		return
	}
	step := w.Path[steps]
	switch v := v.(type) {
	case []any:
		if isIndex(step) {
			steps++
		}
		for _, item := range v {
			s.descend(w, place, item, steps)
		}
	case map[string]any:
		if member, found := s.aliases.Field(place, v, step); found {
			s.descend(w, s.aliases.Below(place, step), member, steps+1)
		} else if steps == w.reached {
			for key := range v {
				w.instead.add(key)
			}
		}
	}
}

// isIndex tells a step that an invariant's path may take into a list.
func isIndex(step string) bool {
	_, err := strconv.ParseUint(step, 10, 31)
	return err == nil
}
