package survey

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/statecore/event"
)

// Unseen is something that a rule names, and that never occurred.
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

// Unseen returns what the events so far have lacked.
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
	if w.Kind != "" {
		u := Unseen{Rule: w.Rule, Kind: "field", Name: strings.Join(w.Path, "."), In: w.Scope.describe(), As: w.Kind, Was: w.otherKind}
		return u, u.Was != ""
	}
	if len(w.Path) == 0 {
		u := s.unseenSubject(w)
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
	u := s.unseenField(w, optional)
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

func (s *Survey) unseenField(w *search, optional bool) Unseen {
	u := Unseen{Rule: w.Rule, Kind: "field", Name: strings.Join(w.Path, "."), In: w.Scope.describe()}
	instead := w.instead
	if w.reached == 1 && w.Path[0] == "args" {
		instead = withBuiltInAliases(instead)
	}
	if near := s.nearest(w.Path[w.reached], instead, optional); near != "" {
		mended := slices.Clone(w.Path)
		mended[w.reached] = near
		u.Near = strings.Join(mended, ".")
	}
	return u
}

func withBuiltInAliases(args names) names {
	all := maps.Clone(args)
	for _, group := range alias.Args {
		if slices.ContainsFunc(group, func(name string) bool { return args[name] }) {
			all[group[0]] = true
		}
	}
	return all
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
	var all []string
	for _, globs := range s {
		all = append(all, globs...)
	}
	if slices.Contains(all, "*") {
		return ""
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " or ")
}
