package inquiry

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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

// A Query selects calls, and computes columns for each.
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
		if !q.scope.InScope(at.Event.Op, at.Event.Subject()) || !t.selects(at.Read(q.where)) {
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
