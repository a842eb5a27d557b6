package incident

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

// maxWhy is the longest reason, in characters.
const maxWhy = 4000

// A Complaint is an event, and why it was wrong.
type Complaint struct {
	Ref
	Why string `json:"why,omitempty"`
}

// reason returns a complaint's, fit to be shown to a model and stored.
func (d *Desk) reason(c Complaint) (string, error) {
	if utf8.RuneCountInString(c.Why) > maxWhy {
		return "", fmt.Errorf("%w: the reason is longer than the limit of %d characters", statecore.ErrInvalid, maxWhy)
	}
	return d.Masker.Text(c.Why), nil
}

func beganIn(run event.Run) string {
	for _, e := range run.Events {
		if e.Context.Cwd != "" {
			return e.Context.Cwd
		}
	}
	return ""
}

// A Brief is what an author is first asked about an event.
type Brief struct {
	Place
	Prompt string `json:"prompt"`
}

// Brief writes the prompt for an incident. Of other runs it has only the shapes of the same tools.
func (d *Desk) Brief(ctx context.Context, c Complaint) (Brief, error) {
	why, err := d.reason(c)
	if err != nil {
		return Brief{}, err
	}
	return statecore.Read(ctx, d.Store, func(v statecore.View) (Brief, error) {
		in, err := locate(v, c.Ref)
		if err != nil {
			return Brief{}, err
		}
		others, err := recentAlike(v, in)
		if err != nil {
			return Brief{}, err
		}
		masked := d.Masker.Run(in.Run)
		used := map[string]bool{}
		for _, e := range masked.Events {
			used[e.Subject()] = true
		}
		// A field may be named after something private, so other projects' runs stay out.
		others = slices.DeleteFunc(others, func(run event.Run) bool { return beganIn(run) != beganIn(in.Run) })
		shapes := new(inquiry.Shapes)
		for _, run := range append([]event.Run{masked}, others...) {
			shapes.Add(run, func(subject string) bool { return used[subject] })
		}
		return Brief{Place: placeOf(in), Prompt: author.IncidentPrompt(masked, in.Index, why, shapes)}, nil
	})
}
