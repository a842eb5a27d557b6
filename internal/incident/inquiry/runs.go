package inquiry

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/incident/dissent"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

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
