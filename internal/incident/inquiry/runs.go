package inquiry

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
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

// A Recency asks for the latest actions.
type Recency struct {
	Containing string `json:"containing,omitempty" jsonschema:"only calls with this text in their tool or arguments"`
	Limit      int    `json:"limit,omitempty" jsonschema:"how many, up to 200; by default 20"`
}

// Calls are the latest, the latest first, each with its reference under "event".
type Calls struct {
	Calls []Brief `json:"calls"`
	Reach
	Note string `json:"note,omitempty"`
}

// ownTool matches the tools by which an agent makes this inquiry. A hook records those calls too.
var ownTool = regexp.MustCompile(`^mcp_+thymus_`)

// Recent returns the latest calls, puts and deletes.
func (a *Archive) Recent(_ context.Context, r Recency) (Calls, error) {
	found := Calls{Reach: a.Reach}
	if r.Limit < 0 || r.Limit > maxRows {
		return found, fmt.Errorf("%w: the limit must be from 1 to %d", statecore.ErrInvalid, maxRows)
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

// A Stretch asks for part of a run.
type Stretch struct {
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
func (a *Archive) Read(_ context.Context, s Stretch) (Page, error) {
	run, err := a.Run(s.Run)
	switch {
	case err != nil:
		return Page{}, err
	case s.From < 0 || s.From >= len(run.Events):
		return Page{}, noEvent(run, s.From)
	case s.TextLimit < 0 || s.TextLimit > largestRoom:
		return Page{}, fmt.Errorf("%w: the text limit must be from 1 to %d", statecore.ErrInvalid, largestRoom)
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
	return fmt.Errorf("%w: run %.80q has no event %d; its last is %d", statecore.ErrInvalid, run.Name, index, len(run.Events)-1)
}
