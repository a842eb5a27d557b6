// Package inquiry is what a model may learn of a node's history: runs in brief, the
// shapes of tools, queries, and why a rule did or did not hit an event.
//
// Start with [Open], which gives only masked runs, and only those within a [Scope].
package inquiry

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/incident/dissent"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/rules/shell"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// An archive reaches back so far. A run that is asked for by name may be older.
const (
	maxRunsPassed = 2000
	maxEvents     = 20_000
	// maxOpening is how many of a run's first events may say where it ran.
	maxOpening = 40
)

// A Scope says which runs of a namespace may be read.
type Scope struct {
	Namespace string `json:"ns"`
	// All lifts the limit to a project.
	All bool `json:"all,omitempty"`
	// Project has the spellings of a directory. A run is in scope if it began there or below.
	Project []string `json:"project,omitempty"`
	// Run is in scope wherever it began.
	Run string `json:"run,omitempty"`
}

// covers does not take the home directory for a project that holds all the others.
func (s Scope) covers(at event.Context) bool {
	place := shell.Env{Cwd: at.Cwd, Home: at.Home}
	cwd, home := place.Resolve("."), place.Resolve("~")
	return slices.ContainsFunc(s.Project, func(dir string) bool {
		dir = place.Resolve(dir)
		holdsAll := dir == "/" || shell.Under(home, dir)
		return cwd == dir || !holdsAll && shell.Under(cwd, dir)
	})
}

// Coverage says what an answer leaves out.
type Coverage struct {
	// Outside counts the runs that were passed over for being another project's.
	Outside int `json:"runs_of_other_projects,omitempty"`
	// Older is set if there are earlier runs than those that were read.
	Older bool `json:"older_runs_left_out,omitempty"`
}

// An Archive is the latest runs within a scope, with their secrets masked. It is a harness.History.
type Archive struct {
	MaskedObjects
	Coverage

	aliases []rules.Alias
	view    statecore.View
	scope   Scope
	names   []string // the latest first
	read    map[string]event.Run
}

// Open finds the runs in scope. The archive lasts as long as the view.
func Open(v statecore.View, scope Scope, masker *mask.Masker) (*Archive, error) {
	aliases, err := v.Aliases()
	if err != nil {
		return nil, err
	}
	a := &Archive{MaskedObjects: MaskedObjects{v, masker}, aliases: aliases, view: v, scope: scope, read: map[string]event.Run{}}
	events := 0
	for run, err := range v.Ledger().LatestRuns(scope.Namespace) {
		if err != nil {
			return nil, err
		}
		if events >= maxEvents || len(a.names)+a.Outside == maxRunsPassed {
			a.Older = true
			break
		}
		inScope, err := a.inScope(run.Name)
		if err != nil {
			return nil, err
		}
		if !inScope {
			a.Outside++
			continue
		}
		a.names = append(a.names, run.Name)
		events += run.Events
	}
	return a, nil
}

func (a *Archive) inScope(run string) (bool, error) {
	if a.scope.All || run == a.scope.Run {
		return true, nil
	}
	for index := range maxOpening {
		steps, err := a.view.Steps(a.scope.Namespace, run, index, 1)
		if len(steps) == 0 || err != nil {
			return false, err
		}
		if at := steps[0].Event.Context; at.Cwd != "" {
			return a.scope.covers(at), nil
		}
	}
	return false, nil
}

// Run returns one run. Another project's is as good as missing.
func (a *Archive) Run(name string) (event.Run, error) {
	if run, known := a.read[name]; known {
		return run, nil
	}
	inScope, err := a.inScope(name)
	if err != nil {
		return event.Run{}, err
	}
	if !inScope {
		return event.Run{}, fmt.Errorf("run %.80q in this project: %w", name, statecore.ErrNotFound)
	}
	run, err := a.view.Run(a.scope.Namespace, name)
	if err != nil {
		return run, err
	}
	a.read[name] = a.Masker.Run(run)
	return a.read[name], nil
}

// Event finds the one that a reference, RUN:INDEX, names.
func (a *Archive) Event(ref string) (event.Run, int, error) {
	colon := strings.LastIndex(ref, ":")
	index, err := strconv.Atoi(ref[colon+1:])
	if colon < 0 || err != nil {
		return event.Run{}, 0, invalid("%.80q is not an event's reference, RUN:INDEX", ref)
	}
	run, err := a.Run(ref[:colon])
	if err == nil && (index < 0 || index >= len(run.Events)) {
		err = noEvent(run, index)
	}
	return run, index, err
}

// Latest yields the runs, the latest first.
func (a *Archive) Latest() iter.Seq2[event.Run, error] { return a.runs(slices.All(a.names)) }

// History yields the runs, the oldest first.
func (a *Archive) History(*rules.Set) iter.Seq2[event.Run, error] {
	return a.runs(slices.Backward(a.names))
}

func (a *Archive) runs(names iter.Seq2[int, string]) iter.Seq2[event.Run, error] {
	return func(yield func(event.Run, error) bool) {
		for _, name := range names {
			run, err := a.Run(name)
			if !yield(run, err) || err != nil {
				return
			}
		}
	}
}

// MaskedObjects gives a replay the objects that it reads without their secrets.
type MaskedObjects struct {
	Objects repro.Objects
	Masker  *mask.Masker
}

func (m MaskedObjects) ObjectBefore(ns string, before *event.Event, typ, id string) (any, error) {
	body, err := m.Objects.ObjectBefore(ns, before, typ, id)
	masked, _ := m.Masker.Event(event.Event{Body: body})
	return masked.Body, err
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", statecore.ErrInvalid, fmt.Errorf(format, args...))
}

// How much of each text, and of a run, is given at once, in bytes.
const (
	listRoom    = 300
	defaultRoom = 2000
	largestRoom = 256 << 10
	// pageSize stays below what hosts take from one tool.
	pageSize = 40 << 10
)

type RecentQuery struct {
	Containing string `json:"containing,omitempty" jsonschema:"only calls with this text in their tool or arguments"`
	Limit      int    `json:"limit,omitempty" jsonschema:"how many, up to 200; by default 20"`
}

// Calls are the latest, the latest first, each with its reference under "event".
type Calls struct {
	Calls []Brief `json:"calls"`
	Coverage
	Note string `json:"note,omitempty"`
}

// ownTool matches the tools by which an agent makes this inquiry. A hook records those calls too.
var ownTool = regexp.MustCompile(`^mcp_+thymus_`)

// Recent returns the latest calls, puts and deletes.
func (a *Archive) Recent(_ context.Context, r RecentQuery) (Calls, error) {
	found := Calls{Coverage: a.Coverage}
	if r.Limit < 0 || r.Limit > maxRows {
		return found, invalid("the limit must be from 1 to %d", maxRows)
	}
	if len(a.names) == 0 && a.Outside > 0 {
		found.Note = "No run began in this project. The user can widen this server's reach with --project DIR or --all-projects."
	}
	for run, err := range a.Latest() {
		if err != nil {
			return found, err
		}
		for i, e := range slices.Backward(repro.WithResults(run.Events)) {
			if !isAction(e) || ownTool.MatchString(e.Tool) || !mentions(e, r.Containing) {
				continue
			}
			brief := Abridge(e, listRoom)
			brief["event"] = Ref(run.Name, i)
			found.Calls = append(found.Calls, brief)
			if len(found.Calls) == cmp.Or(r.Limit, defaultRows) {
				return found, nil
			}
		}
	}
	return found, nil
}

func isAction(e event.Event) bool {
	return e.Op == event.Call || e.Op == event.Put || e.Op == event.Delete
}

func mentions(e event.Event, wanted string) bool {
	wanted = strings.ToLower(wanted)
	for _, v := range jsonv.Walk([]any{e.Subject(), e.Args, e.Body}) {
		if text, isText := v.(string); isText && strings.Contains(strings.ToLower(text), wanted) {
			return true
		}
	}
	return false
}

type RunQuery struct {
	Run       string `json:"run" jsonschema:"the run's name, which is an event's reference without its :INDEX"`
	From      int    `json:"from,omitempty" jsonschema:"the index to start at"`
	TextLimit int    `json:"text_limit,omitempty" jsonschema:"how many bytes of each text to show; by default 2000, and at most 262144"`
}

// A Page is part of a run. Each call has its result, so the indexes of late results are missing.
type Page struct {
	Outcome event.Outcome `json:"outcome"`
	Events  []Brief       `json:"events"`
	// Next is the index to go on from, if there is more.
	Next int `json:"next,omitempty"`
}

// Read returns as much of a run as a model can take at once.
func (a *Archive) Read(_ context.Context, s RunQuery) (Page, error) {
	run, err := a.Run(s.Run)
	switch {
	case err != nil:
		return Page{}, err
	case s.From < 0 || s.From >= len(run.Events):
		return Page{}, noEvent(run, s.From)
	case s.TextLimit < 0 || s.TextLimit > largestRoom:
		return Page{}, invalid("the text limit must be from 1 to %d", largestRoom)
	}
	page, size := Page{Outcome: run.Outcome, Events: []Brief{}}, 0
	for i, e := range repro.WithResults(run.Events) {
		if i < s.From || e.Op == event.Result {
			continue
		}
		brief := Abridge(e, cmp.Or(s.TextLimit, defaultRoom))
		size += len(jsonv.Encode(brief))
		if size > pageSize && len(page.Events) > 0 {
			page.Next = i
			break
		}
		brief["index"] = i
		page.Events = append(page.Events, brief)
	}
	return page, nil
}

func noEvent(run event.Run, index int) error {
	return invalid("run %.80q has no event %d; its last is %d", run.Name, index, len(run.Events)-1)
}

// A Brief is an event for a model to read: in the native format, with long values cut.
type Brief = map[string]any

// Abridge makes a brief of an event, whose texts may each take so many bytes.
func Abridge(e event.Event, room int) Brief {
	brief := e.Value()
	for _, noise := range []string{"run", "call_id", "agent"} {
		delete(brief, noise)
	}
	for key, v := range brief {
		brief[key] = Clip(v, room)
	}
	switch {
	case e.Gate.Stopped:
		brief["note"] = "a rule stopped this, so it never happened"
	case dissent.Refused(&e):
		brief["note"] = "the user refused this call"
	case e.Op == event.Call && dissent.Interrupted(&e):
		brief["note"] = "the user interrupted this call"
	}
	return brief
}

// Clip cuts each text in v at room bytes, and the whole at a few times that. It says where it has.
func Clip(v any, room int) any {
	c := clipper{each: room, left: 4 * room}
	return c.value(v)
}

type clipper struct{ each, left int }

func (c *clipper) value(v any) any {
	c.left -= 4
	switch v := v.(type) {
	case string:
		return c.text(v)
	case []any:
		items := []any{}
		for i, item := range v {
			if c.left <= 0 {
				return append(items, fmt.Sprintf("[%d more items]", len(v)-i))
			}
			items = append(items, c.value(item))
		}
		return items
	case map[string]any:
		fields := map[string]any{}
		for i, key := range jsonv.Keys(v) {
			if c.left <= 0 {
				fields["…"] = fmt.Sprintf("[%d more fields]", len(v)-i)
				break
			}
			fields[c.text(key)] = c.value(v[key])
		}
		return fields
	}
	return v
}

func (c *clipper) text(s string) string {
	c.left -= min(len(s), c.each)
	if len(s) <= c.each {
		return s
	}
	return fmt.Sprintf("%s[… %d more bytes]", strings.ToValidUTF8(s[:c.each], ""), len(s)-c.each)
}

func Ref(run string, index int) string { return fmt.Sprint(run, ":", index) }
