package inquiry

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

const (
	maxTools     = 100
	maxPaths     = 60
	maxDepth     = 5
	maxItems     = 8
	longestField = 64
)

type Tools struct {
	Tool string `json:"tool,omitempty" jsonschema:"a tool's name, alias or glob; by default every tool"`
}

// Shapes describes the tools of the archive's runs.
func (a *Archive) Shapes(_ context.Context, t Tools) (string, error) {
	var builtIn *alias.Table
	wanted := func(tool string) bool {
		return builtIn.MatchTool([]string{cmp.Or(t.Tool, "*")}, tool) && !ownTool.MatchString(tool)
	}
	var shapes Shapes
	for run, err := range a.Latest() {
		if err != nil {
			return "", err
		}
		shapes.Add(run, wanted)
	}
	return cmp.Or(shapes.String(), "No such call is recorded in this project."), nil
}

// Shapes gathers the fields that each tool's arguments and results have. It keeps no value.
type Shapes struct{ byTool map[string]*shape }

type shape struct {
	calls  int
	fields map[string]*fieldShape // by path
}

type fieldShape struct {
	calls, lastCall int
	kinds           map[string]bool
}

// Add takes in the calls and puts of a run whose subject is wanted.
func (s *Shapes) Add(run event.Run, wanted func(subject string) bool) {
	if s.byTool == nil {
		s.byTool = map[string]*shape{}
	}
	for _, e := range repro.WithResults(run.Events) {
		name := e.Subject()
		if e.Op != event.Call && e.Op != event.Put || !wanted(name) {
			continue
		}
		if s.byTool[name] == nil && len(s.byTool) < maxTools {
			s.byTool[name] = &shape{fields: map[string]*fieldShape{}}
		}
		if tool := s.byTool[name]; tool != nil {
			tool.add(e)
		}
	}
}

func (s *shape) add(e event.Event) {
	s.calls++
	whole := e.Value()
	for _, root := range []string{"args", "body", "result", "error"} {
		if v, found := whole[root]; found {
			s.note(root, v, 0)
		}
	}
}

// fieldName tells a field from the key of a map that goes by id, address or date.
var fieldName = regexp.MustCompile(`^-?[\pL_][\pL_-]*\d?$`)

func (s *shape) note(path string, v any, depth int) {
	if s.fields[path] == nil && len(s.fields) < maxPaths {
		s.fields[path] = &fieldShape{kinds: map[string]bool{}}
	}
	f := s.fields[path]
	if f == nil || depth > maxDepth {
		return
	}
	f.kinds[jsonv.Kind(v)] = true
	if f.lastCall != s.calls {
		f.calls++
		f.lastCall = s.calls
	}
	switch v := v.(type) {
	case []any:
		for _, item := range v[:min(len(v), maxItems)] {
			s.note(path+"[]", item, depth+1)
		}
	case map[string]any:
		for _, key := range jsonv.Keys(v) {
			step := "." + key
			if len(key) > longestField || !fieldName.MatchString(key) {
				step = "[KEY]"
			}
			s.note(path+step, v[key], depth+1)
		}
	}
}

// String lists each tool with its fields, and how many of its calls had each.
func (s *Shapes) String() string {
	var b strings.Builder
	for _, name := range jsonv.Keys(s.byTool) {
		tool := s.byTool[name]
		fmt.Fprintf(&b, "%q, seen %d times\n", name, tool.calls)
		for _, path := range jsonv.Keys(tool.fields) {
			f := tool.fields[path]
			fmt.Fprintf(&b, "  %s: %s", path, strings.Join(jsonv.Keys(f.kinds), " or "))
			if f.calls < tool.calls {
				fmt.Fprintf(&b, " (in %d)", f.calls)
			}
			b.WriteString("\n")
		}
	}
	return b.String()
}
