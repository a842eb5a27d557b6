// Package search finds capsules by text, tool, error message or an example
// event. Its full-text index is a file of its own, which follows the registry
// and can be thrown away. The index only proposes: each hit is read from the registry.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	DefaultLimit = 10
	maxLimit     = 100
	maxText      = 64 << 10 // bytes in each part of a query
	maxExamined  = 500      // candidates read from the registry
	// indexTime is how long one search spends on indexing, so that the store is never held for long.
	indexTime = 400 * time.Millisecond
)

// A Query needs at least one of Text, Error, Tool and Event.
type Query struct {
	Text  string `json:"text,omitempty"`
	Error string `json:"error,omitempty"`
	// Tool keeps only the capsules whose rule looks at that tool.
	Tool string `json:"tool,omitempty"`
	// Event does the same for its own subject, and puts first those whose rule it breaks.
	Event *event.Event `json:"event,omitempty"`
	// Vouched keeps only the capsules whose text may be shown to a model.
	Vouched bool `json:"vouched,omitempty"`
	Limit   int  `json:"limit,omitempty"`
}

func (q Query) Check() error {
	switch {
	case q.Text+q.Error+q.Tool == "" && q.Event == nil:
		return errors.New("give some text, a tool, an error message or an example event to search for")
	case max(len(q.Text), len(q.Error), len(q.Tool)) > maxText:
		return fmt.Errorf("the text, the error and the tool may each have %d KiB", maxText>>10)
	case q.Limit < 0 || q.Limit > maxLimit:
		return fmt.Errorf("the limit must be from 1 to %d", maxLimit)
	case q.Tool != "" && q.Event != nil && q.Event.Tool != q.Tool:
		return errors.New("the example event is not a call of that tool")
	}
	return nil
}

// subject returns the event that a capsule's scope must cover, or nil.
func (q Query) subject() *event.Event {
	if q.Event == nil && q.Tool != "" {
		return &event.Event{Op: event.Call, Tool: q.Tool}
	}
	return q.Event
}

type Hit struct {
	CID       string          `json:"cid"`
	Title     string          `json:"title"`
	Status    registry.Status `json:"status"`
	Verdict   capsule.Verdict `json:"verdict"`
	Publisher capsule.ID      `json:"publisher"`
	Scope     rules.Match     `json:"scope"`
	Rule      string          `json:"rule"`
	Message   string          `json:"message"` // what to do instead
	// Matches is set if the example event, standing alone, is this failure.
	Matches bool `json:"matches,omitempty"`
}

// Found is the hits, best first, or else word that the index is Behind: ask again, and it goes on.
type Found struct {
	Hits   []Hit `json:"hits"`
	Behind bool  `json:"behind,omitempty"`
}

// A Memory is a node's capsules. Their index lies beside the store.
type Memory struct {
	Store    *statecore.Store
	Registry *registry.Registry
}

// Search brings the index up to date, and asks it. It is safe for concurrent use.
func (m Memory) Search(ctx context.Context, q Query) (found Found, err error) {
	if err := q.Check(); err != nil {
		return found, fmt.Errorf("%w: %w", statecore.ErrInvalid, err)
	}
	err = withIndex(ctx, m.Store.Dir(), func(x *index) error {
		found.Behind, err = m.follow(ctx, x, time.Now().Add(indexTime))
		if err == nil && !found.Behind {
			found.Hits, err = m.find(ctx, x, q)
		}
		return err
	})
	return found, err
}

func (m Memory) find(ctx context.Context, x *index, q Query) ([]Hit, error) {
	aliases, err := statecore.Read(ctx, m.Store, statecore.View.Aliases)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(q.Limit, DefaultLimit)
	wanted := limit
	if q.Event != nil {
		wanted = maxLimit // the one that it breaks may share no word with it
	}
	hits, seen := []Hit{}, map[string]bool{}
	for cid, err := range x.candidates(ctx, q, aliases) {
		if err != nil {
			return nil, err
		}
		if seen[cid] {
			continue
		}
		seen[cid] = true
		hit, ok, err := m.examine(ctx, cid, q, aliases)
		if err != nil {
			return nil, err
		}
		if ok {
			hits = append(hits, hit)
		}
		if len(hits) == wanted || len(seen) == maxExamined {
			break
		}
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(hits, func(a, b Hit) int { return rank[a.Matches] - rank[b.Matches] })
	return hits[:min(len(hits), limit)], nil
}

func (m Memory) examine(ctx context.Context, cid string, q Query, aliases []rules.Alias) (_ Hit, ok bool, _ error) {
	stored, err := m.Registry.Get(ctx, cid)
	if err != nil {
		return Hit{}, false, err
	}
	if e := q.subject(); e != nil && !covers(stored.Scope, e, aliases) {
		return Hit{}, false, nil
	}
	if q.Vouched {
		if vouched, err := m.Registry.Vouched(ctx, stored.Entry); !vouched || err != nil {
			return Hit{}, false, err
		}
	}
	c := contents(stored.Envelope)
	hit := Hit{
		CID: cid, Title: stored.Title, Status: stored.Status, Verdict: stored.Verdict, Publisher: stored.Publisher,
		Scope: stored.Scope, Rule: c.Failure.Rule.Name, Message: advice(c),
	}
	if q.Event != nil {
		hit.Matches = breaks(*q.Event, c.Failure.Rule, aliases)
	}
	return hit, true, ctx.Err()
}

func covers(scope rules.Match, e *event.Event, aliases []rules.Alias) bool {
	p, err := rules.Compile(rules.Rule{Name: "scope", Match: scope, Action: rules.Watch})
	return err == nil && rules.NewSet(aliases, p).InScope(e.Op, e.Subject())
}

func breaks(e event.Event, r rules.Rule, aliases []rules.Alias) bool {
	p, err := rules.Compile(r)
	return err == nil && slices.ContainsFunc(repro.Play(rules.NewSet(aliases, p), []event.Event{e}), func(s repro.Step) bool {
		return slices.ContainsFunc(s.Decision.Hits, func(h rules.Hit) bool { return h.Err == nil })
	})
}
