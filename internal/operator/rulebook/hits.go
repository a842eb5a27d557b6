package rulebook

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	DefaultHits = 50
	maxHits     = 1000
)

// A HitQuery is for the latest hits of the rules with one name, local or adopted.
type HitQuery struct {
	Name  string `json:"name"`
	Limit int    `json:"limit,omitempty"`
}

// A Hit is one violation, with its event in a line.
type Hit struct {
	ID        string       `json:"id"`
	Time      time.Time    `json:"time"`
	Namespace string       `json:"ns"`
	Run       string       `json:"run"`
	Capsule   string       `json:"capsule,omitempty"`
	Action    rules.Action `json:"action"`
	Shadow    bool         `json:"shadow"`
	Event     string       `json:"event"`
}

// Hits lists them with the newest first. A name that no rule has, or has had a hit under, is an error.
func Hits(_ context.Context, v statecore.View, q HitQuery) (hits []Hit, _ error) {
	if q.Limit < 0 || q.Limit > maxHits {
		return nil, ledger.Invalid("the limit is from 1 to %d", maxHits)
	}
	found, err := v.Ledger().FindingsOf(q.Name, cmp.Or(q.Limit, DefaultHits))
	if err != nil {
		return nil, err
	}
	for _, f := range found {
		h := Hit{
			ID:        f.Violation(),
			Time:      f.Time,
			Namespace: f.Namespace,
			Run:       f.Run,
			Capsule:   f.Capsule,
			Action:    f.Action,
			Shadow:    f.Shadow,
		}
		// A monitor's violation may be about an entry that is no event, or that has been erased.
		if stored, err := v.Ledger().Event(f.Namespace, f.Event); err == nil {
			h.Event = term.Clip(stored.Sent.DescribeAction(), 200)
		}
		hits = append(hits, h)
	}
	if len(hits) > 0 {
		return hits, nil
	}
	installed, err := v.Rules()
	if err == nil && !slices.ContainsFunc(installed, func(r statecore.Installed) bool { return r.Name == q.Name }) {
		err = ledger.NotFound("rule %.80q", q.Name)
	}
	return nil, err
}
