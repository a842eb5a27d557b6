package console

import (
	"cmp"
	"html/template"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
)

// A frame is what surrounds every page.
type frame struct {
	Section, Title string
	ID             capsule.ID
	waiting
	Content template.HTML
}

// waiting counts what waits for the operator.
type waiting struct{ Held, Drafts, Questions, FailSafes, Proposals int }

// Stalled counts the agents that cannot go on without the operator.
func (w waiting) Stalled() int { return w.Questions + w.FailSafes }

func (c *console) frame(r request, p page) (frame, error) {
	w, err := c.waiting(r)
	return frame{Section: p.section, Title: p.title, ID: c.ID(), waiting: w}, err
}

func (c *console) waiting(r request) (w waiting, _ error) {
	var heldErr, draftsErr error
	w.Held, heldErr = c.Registry.Count(r, registry.Held, maxCount)
	w.Drafts, draftsErr = c.Registry.Count(r, registry.Draft, maxCount)
	err := c.Store.View(r, func(v statecore.View) error {
		backlog, err := v.Ledger().Backlog()
		if err != nil {
			return err
		}
		w.Questions = backlog.Asks
		if w.Proposals, err = incident.Waiting(v); err != nil {
			return err
		}
		w.FailSafes, err = v.CountFailSafes(maxCount)
		return err
	})
	return w, cmp.Or(err, heldErr, draftsErr)
}

// maxNamespaces is how many a page lists. Any other can be typed in.
const maxNamespaces = 100

// A scope is the namespace that a page shows, and the others to choose from.
type scope struct {
	Namespace  string
	Namespaces []string
}

func (r request) scope(v statecore.View) (scope, error) {
	names, err := v.Ledger().Namespaces(maxNamespaces)
	slices.Sort(names)
	s := scope{r.namespace(), names}
	if r.Get("ns") == "" && len(names) > 0 && !slices.Contains(names, s.Namespace) {
		s.Namespace = names[0]
	}
	return s, err
}
