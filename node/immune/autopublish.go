package immune

import (
	"context"
	"errors"
	"log/slog"

	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// attempts remembers, by fingerprint, the last violation that automatic publishing tried.
const attempts table.Of[attempt] = "auto-publish"

type attempt struct {
	Count int    `json:"count"` // violations at the time
	CID   string `json:"cid,omitempty"`
}

// autoPublish publishes each failure once. After a refusal it tries again each
// time that the violations have doubled, as a later one may build.
func (s *System) autoPublish(ctx context.Context, log *slog.Logger) error {
	type candidate struct {
		ledger.ViolationGroup
		fingerprint string
	}
	due, err := statecore.Read(ctx, s.Store, func(v statecore.View) (due []candidate, _ error) {
		groups, err := v.Ledger().Violations()
		for _, g := range groups {
			if g.Capsule != "" || g.Count == 0 {
				continue
			}
			r, err := v.Rule("", g.Rule)
			if errors.Is(err, statecore.ErrNotFound) {
				continue
			}
			p, compileErr := rules.Compile(r.Rule)
			if err := errors.Join(err, compileErr); err != nil {
				return nil, err
			}
			if last, _, err := attempts.Get(v, p.Fingerprint()); err != nil {
				return nil, err
			} else if last.CID == "" && g.Count >= 2*last.Count {
				due = append(due, candidate{g, p.Fingerprint()})
			}
		}
		return due, err
	})
	for _, c := range due {
		outcome := attempt{Count: c.Count}
		built, err := s.Capture(ctx, c.ID, Recipe{})
		if err == nil {
			outcome.CID = built.CID // if it needs a sign-off, a confirmation or a network's name, it stays as a draft
			_, _, err = s.Publish(ctx, built.Bytes)
		}
		if _, unconfirmed := errors.AsType[*UnconfirmedError](err); unconfirmed {
			// The values are left out, as no erasure reaches the log.
			log.Warn("not published", "violation", c.ID, "why", "it has values from this node's runs, which a person must confirm")
		} else if errors.Is(err, ErrRefused) || errors.Is(err, registry.ErrUnfit) {
			log.Warn("not published", "violation", c.ID, "why", err)
		} else if err != nil {
			return err
		}
		if err := s.Store.Update(ctx, func(tx *statecore.Tx) error { return attempts.Set(tx, c.fingerprint, outcome) }); err != nil {
			return err
		}
	}
	return err
}
