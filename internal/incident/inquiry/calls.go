package inquiry

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	defaultRows = 20
	maxRows     = 200
	maxColumns  = 16
)

type Query struct {
	Tool string `json:"tool,omitempty" jsonschema:"a tool's name, alias or glob; by default every tool"`

	Where string `json:"where,omitempty" jsonschema:"a CEL condition, as in a rule; event.result, event.error and event.status are known"`

	Columns map[string]string `json:"columns,omitempty" jsonschema:"a CEL expression for each column's name; by default args"`
	Limit   int               `json:"limit,omitempty" jsonschema:"how many rows, up to 200; by default 20"`
}

type Table struct {
	// Matched counts all the calls that the query selects, by their runs' outcomes. Rows has the latest.
	Matched map[event.Outcome]int `json:"matched"`
	Rows    []Row                 `json:"rows"`
	// Errors counts the calls on which the condition could not be evaluated.
	Errors     int    `json:"errors,omitempty"`
	FirstError string `json:"first_error,omitempty"`
	Coverage
}

type Row struct {
	Event   string         `json:"event"`
	Tool    string         `json:"tool"`
	Outcome event.Outcome  `json:"run_outcome"`
	Columns map[string]any `json:"columns"`
}

type compiledQuery struct {
	scope   *rules.Set
	where   *rules.Probe
	columns map[string]*rules.Probe
	limit   int
}

func (a *Archive) Query(ctx context.Context, q Query) (Table, error) {
	t := Table{Matched: map[event.Outcome]int{}, Rows: []Row{}, Coverage: a.Coverage}
	compiled, err := q.compile(a.aliases)
	if err != nil {
		return t, invalid("%w", err)
	}
	replayer := repro.Replayer{Rules: compiled.scope.With(), Objects: a}
	for run, err := range a.Latest() {
		if err != nil {
			return t, err
		}
		if err := t.add(ctx, compiled, &replayer, run); err != nil {
			return t, err
		}
	}
	return t, nil
}

func (q Query) compile(aliases []rules.Alias) (*compiledQuery, error) {
	if q.Limit < 0 || q.Limit > maxRows || len(q.Columns) > maxColumns {
		return nil, fmt.Errorf("a query has at most %d rows and %d columns", maxRows, maxColumns)
	}
	match, err := rules.Compile(rules.Rule{Name: "query", Match: rules.Match{Tool: rules.Globs{cmp.Or(q.Tool, "*")}}, Action: rules.Watch})
	if err != nil {
		return nil, err
	}
	c := &compiledQuery{scope: rules.NewSet(aliases, match), columns: map[string]*rules.Probe{}, limit: cmp.Or(q.Limit, defaultRows)}
	if c.where, err = withHindsight(q.Where); err != nil {
		return nil, fmt.Errorf("where: %w", err)
	}
	if len(q.Columns) == 0 {
		q.Columns = map[string]string{"args": "args"}
	}
	for _, name := range jsonv.Keys(q.Columns) {
		if c.columns[name], err = withHindsight(q.Columns[name]); err != nil {
			return nil, fmt.Errorf("column %.40q: %w", name, err)
		}
	}
	return c, nil
}

func withHindsight(expression string) (*rules.Probe, error) {
	probe, err := rules.Rule{}.Probe(expression)
	if err == nil {
		probe.Hindsight = true
	}
	return probe, err
}

// add takes in a run that is older than those before.
func (t *Table) add(ctx context.Context, q *compiledQuery, replayer *repro.Replayer, run event.Run) error {
	var rows []Row
	room := q.limit - len(t.Rows)
	for at := range replayer.Viewpoints(run) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !q.scope.Covers(&at.Event) || !t.selects(at.Read(q.where)) {
			continue
		}
		t.Matched[run.Outcome]++
		if room > 0 {
			rows = append(rows, q.row(run, at))
			rows = rows[max(0, len(rows)-room):]
		}
	}
	slices.Reverse(rows)
	t.Rows = append(t.Rows, rows...)
	return nil
}

func (t *Table) selects(where rules.Probed) bool {
	holds, isBool := where.Value.(bool)
	if where.Error != "" || !isBool && where.Value != nil {
		t.Errors++
		t.FirstError = cmp.Or(t.FirstError, where.Error, "the condition gave a "+jsonv.Kind(where.Value)+", not true or false")
	}
	return holds
}

func (q *compiledQuery) row(run event.Run, at repro.Viewpoint) Row {
	row := Row{Event: Ref(run.Name, at.Index), Tool: at.Event.Tool, Outcome: run.Outcome, Columns: map[string]any{}}
	for name, column := range q.columns {
		switch found := at.Read(column); {
		case found.Error != "":
			row.Columns[name] = "[error: " + found.Error + "]"
		case found.Absent:
			row.Columns[name] = "[absent]"
		default:
			row.Columns[name] = Clip(found.Value, valueRoom)
		}
	}
	return row
}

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
