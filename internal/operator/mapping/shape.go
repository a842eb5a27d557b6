package mapping

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Bounds on the shapes of a history, whatever its size.
const (
	maxCalls  = 50_000
	maxTools  = 200
	maxKeys   = 64 // of one object
	maxDepth  = 4
	maxValues = 256 // of one field
	maxItems  = 16  // of one list
)

// A shape is a tool, its arguments or results, or a field in those. Lists take no step of their own, as in an alias.
type shape struct {
	name   string
	parent *shape
	below  map[string]*shape
	// kinds has what it has been, such as "string", "date" or "list of object".
	kinds  map[string]bool
	values map[string]bool

	// A tool has had so many calls, and after counts those that came after each other tool's in their run.
	calls int
	after map[*shape]int
}

// The two shapes below a tool.
const argsSide, resultSide = "args", "result"

func (s *shape) child(name string) *shape {
	if s.below[name] == nil {
		if s.below == nil {
			s.below = map[string]*shape{}
		}
		s.below[name] = &shape{name: name, parent: s, kinds: map[string]bool{}, values: map[string]bool{}, after: map[*shape]int{}}
	}
	return s.below[name]
}

func (s *shape) children() []*shape {
	return slices.SortedFunc(maps.Values(s.below), func(a, b *shape) int { return strings.Compare(a.name, b.name) })
}

// path starts with the tool and the side.
func (s *shape) path() []string {
	if s.parent == nil {
		return nil
	}
	return append(s.parent.path(), s.name)
}

var dateLike = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)

// add notes a value, and those of its keys that are wanted.
func (s *shape) add(v any, within string, depth int, wanted func(key string) bool) {
	switch v := v.(type) {
	case nil:
	case []any:
		for _, item := range v[:min(len(v), maxItems)] {
			s.add(item, within+"list of ", depth, wanted)
		}
	case map[string]any:
		s.kinds[within+"object"] = true
		for _, key := range jsonv.Keys(v) {
			if depth < maxDepth && wanted(key) && (s.below[key] != nil || len(s.below) < maxKeys) {
				s.child(key).add(v[key], "", depth+1, wanted)
			}
		}
	default:
		kind, text := jsonv.Kind(v), fmt.Sprintf("%.80v", v)
		if kind == "string" && dateLike.MatchString(text) {
			kind = "date"
		}
		s.kinds[within+kind] = true
		if len(s.values) < maxValues {
			s.values[text] = true
		}
	}
}

// follows is the share of a tool's calls that came after another's.
func (s *shape) follows(other *shape) float64 {
	return float64(s.after[other]) / float64(max(1, s.calls))
}

// addCalls takes one run, and returns how many it had.
func (s *shape) addCalls(events []event.Event, wantedTool, wantedKey func(string) bool) (calls int) {
	tools := map[string]*shape{} // by call id, for results that come later
	called := map[*shape]bool{}
	for _, e := range events {
		if e.Op == event.Call {
			delete(tools, e.CallID)
		}
		if e.Op == event.Call && wantedTool(e.Tool) && (s.below[e.Tool] != nil || len(s.below) < maxTools) {
			calls++
			tool := s.child(e.Tool)
			tool.child(argsSide).add(e.Args, "", 0, wantedKey)
			tool.calls++
			for earlier := range called {
				tool.after[earlier]++
			}
			tools[e.CallID], called[tool] = tool, true
		}
		if tool := tools[e.CallID]; tool != nil && e.Result != nil && (e.Op == event.Call || e.Op == event.Result) {
			tool.child(resultSide).add(e.Result, "", 0, wantedKey)
		}
	}
	return calls
}

// nameLike passes over keys that are data, such as the id of a card, and those that an alias could not spell.
var nameLike = regexp.MustCompile(`^[\pL_][\pL_-]*\d{0,2}[\pL_-]*$`)

// localShapes has the tools of a history below it.
func localShapes(ctx context.Context, history harness.History) (*shape, error) {
	anyCall, err := rules.Compile(rules.Rule{Name: "any", Match: rules.Match{Tool: rules.Globs{"*"}}, Action: rules.Watch})
	if err != nil {
		return nil, err
	}
	root, calls := new(shape), 0
	for run, err := range history.History(rules.NewSet(nil, anyCall)) {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		calls += root.addCalls(run.Events, func(tool string) bool { return !alias.IsGlob(tool) }, nameLike.MatchString)
		if calls >= maxCalls {
			break
		}
	}
	return root, nil
}

// wantedShapes has what a repair names: from its conditions, and with kinds and values from the capsule's runs.
func wantedShapes(sealed *capsule.Sealed) *shape {
	root := new(shape)
	for _, m := range rules.NewSet(nil, sealed.Programs.Repair...).Mentions() {
		for _, tool := range m.Tools {
			if alias.IsGlob(tool) {
				continue
			}
			at := root.child(tool)
			if len(m.Path) < 2 || m.Path[0] != argsSide && m.Path[0] != resultSide {
				continue
			}
			for _, step := range m.Path {
				at = at.child(step)
			}
		}
	}
	words := rules.VocabularyOf(sealed.Programs.Repair...).Words
	for _, events := range append([][]event.Event{sealed.Capsule.Reproduction}, sealed.Capsule.Regressions...) {
		root.addCalls(events, func(tool string) bool { return root.below[tool] != nil }, func(key string) bool { return words[key] })
	}
	return root
}

// describe writes one line for each field, with its kinds and none of its values.
func (s *shape) describe(b *strings.Builder) {
	for _, below := range s.children() {
		if path := below.path(); len(path) != 2 {
			kinds := strings.Join(slices.Sorted(maps.Keys(below.kinds)), " or ")
			fmt.Fprintf(b, "%s %s\n", jsonv.Encode(path[0]), strings.TrimSpace(strings.Join(path[1:], ".")+" "+kinds))
		}
		below.describe(b)
	}
}
