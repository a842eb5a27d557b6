// Package survey finds the tools, types and fields that rules name and that no event has.
// A rule with a misspelt name matches nothing, and would pass for one that is obeyed.
//
// Start with [New], and [Survey.Add] the events.
package survey

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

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

type Unseen struct {
	Rule string `json:"rule"`
	// Kind is tool, type, role or field.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// In is the tools or types in which a field was looked for, unless that was all.
	In string `json:"in,omitempty"`
	// Near is a like name that did occur.
	Near string `json:"near,omitempty"`
	// As is the kind that a field is compared with, if it has only ever been of another.
	As  string `json:"as,omitempty"`
	Was string `json:"was,omitempty"`
}

func (u Unseen) String() string {
	text := fmt.Sprintf("the %s %s never occurred", u.Kind, u.Name)
	if u.As != "" {
		return fmt.Sprintf("the field %s is compared with a %s, and has only ever been a %s", u.Name, u.As, u.Was)
	}
	if u.In != "" {
		text += " in " + u.In
	}
	if u.Near != "" {
		text += "; did you mean " + u.Near + "?"
	}
	return text
}

func (s *Survey) Unseen() []Unseen {
	all := []Unseen{}
	for _, w := range s.wants {
		if u, ok := s.unseen(w); ok && !slices.Contains(all, u) {
			all = append(all, u)
		}
	}
	// Of args.a and args.a.b, one slip makes both unseen.
	return slices.DeleteFunc(slices.Clone(all), func(u Unseen) bool {
		return slices.ContainsFunc(all, func(longer Unseen) bool {
			return longer.Rule == u.Rule && longer.In == u.In && u.Kind == "field" && strings.HasPrefix(longer.Name, u.Name+".")
		})
	})
}

// unseen describes a want, and reports whether it is worth telling.
func (s *Survey) unseen(w *search) (Unseen, bool) {
	u := Unseen{Rule: w.Rule, Kind: "field", Name: strings.Join(w.Path, "."), In: w.Scope.describe()}
	if w.Kind != "" {
		u.As, u.Was = w.Kind, w.otherKind
		return u, u.Was != ""
	}
	if len(w.Path) == 0 {
		u = s.unseenSubject(w)
		return u, u.Name != "" && (u.Near != "" || !w.Optional)
	}
	if !w.inScope {
		return Unseen{}, false // its tool is at fault
	}
	// A rule that asks for has(args.a) allows for the absence of args.a.b too.
	lacking := w.Path[:w.reached+1]
	optional := slices.ContainsFunc(s.wants, func(other *search) bool {
		start := other.Path[:min(len(other.Path), len(lacking))]
		return other.Optional && other.Kind == "" && other.Rule == w.Rule && slices.Equal(start, lacking)
	})
	u.Near = s.nearestPath(w, optional)
	return u, u.Near != "" || !optional
}

var kinds = map[event.Op]string{event.Call: "tool", event.Put: "type", event.Delete: "type", event.Message: "role"}

func (s *Survey) unseenSubject(w *search) Unseen {
	u := Unseen{Rule: w.Rule, Name: w.Scope.describe()}
	for _, op := range slices.Sorted(maps.Keys(w.Scope)) {
		u.Kind = kinds[op]
		for _, name := range w.Scope[op] {
			u.Near = s.nearest(name, s.spellings(op), w.Optional)
			if u.Near != "" {
				return u
			}
		}
	}
	return u
}

// spellings returns the names by which a rule could have selected the events of one op.
func (s *Survey) spellings(op event.Op) names {
	all := maps.Clone(s.subjects[op])
	if op == event.Call {
		for tool := range s.subjects[op] {
			for _, name := range s.aliases.Tool(tool) {
				all[name] = true
			}
		}
	}
	return all
}

func (s *Survey) nearestPath(w *search, optional bool) string {
	instead := maps.Clone(w.instead)
	if w.reached == 1 && w.Path[0] == "args" {
		for _, group := range alias.Args {
			if slices.ContainsFunc(group, func(name string) bool { return w.instead[name] }) {
				instead[group[0]] = true
			}
		}
	}
	near := s.nearest(w.Path[w.reached], instead, optional)
	if near == "" {
		return ""
	}
	mended := slices.Clone(w.Path)
	mended[w.reached] = near
	return strings.Join(mended, ".")
}

// nearest returns the name of which wanted is most likely a slip, if any. It asks
// for more of a likeness where the name is optional, as that is all the evidence.
func (s *Survey) nearest(wanted string, occurred names, optional bool) (near string) {
	if len(wanted) > maxName {
		return ""
	}
	slips := (len(wanted) + 1) / 4
	if optional {
		slips = min(len(wanted)/4, 1)
	}
	for _, name := range slices.Sorted(maps.Keys(occurred)) {
		// A rule that spells out two like names means both.
		if optional && s.written[name] {
			continue
		}
		if d := distance(wanted, name); d <= slips {
			near, slips = name, d
		}
	}
	return near
}

// distance counts the slips of the hand between two names. Case and word breaks
// do not count, and two letters that have changed places are one slip.
func distance(a, b string) int {
	plain := strings.NewReplacer("_", "", "-", "")
	a, b = plain.Replace(strings.ToLower(a)), plain.Replace(strings.ToLower(b))
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return d
}

// describe lists a scope's names. It is empty for a scope that takes any.
func (s Scope) describe() string {
	all := slices.Concat(slices.Collect(maps.Values(s))...)
	if slices.Contains(all, "*") {
		return ""
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " or ")
}
