package incident

import (
	"context"

	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// A DraftRequest is for a capsule from one of the node's violations.
type DraftRequest struct {
	Violation string       `json:"violation"`
	Title     string       `json:"title,omitempty"`
	Repair    []rules.Rule `json:"repair,omitempty"`
	// Supersedes is the whole CID of the node's own capsule that it corrects.
	Supersedes string `json:"supersedes,omitempty"`
}

type Built struct {
	CID string `json:"cid"`
	immune.Provenance
	Envelope []byte `json:"envelope,omitempty"`
}

// Draft builds the capsule for a violation, with the look-alikes among its rule's tests.
func Draft(ctx context.Context, s *immune.System, o DraftRequest) (Built, error) {
	recipe := immune.Recipe{Title: o.Title, Supersedes: o.Supersedes}
	for _, r := range o.Repair {
		p, err := rules.Compile(r)
		if err != nil {
			return Built{}, invalid("repair %.80q: %w", r.Name, err)
		}
		recipe.Repair = append(recipe.Repair, p)
	}
	violation, err := statecore.Read(ctx, s.Store, func(v statecore.View) (statecore.Violation, error) { return v.Violation(o.Violation) })
	if err != nil {
		return Built{}, err
	}
	recipe.LookAlikes, err = statecore.Read(ctx, s.Store, func(v statecore.View) ([][]event.Event, error) {
		kept, _, err := keptTests.Get(v, violation.Rule.Name)
		return lookAlikes(kept.Tests), err
	})
	if err != nil {
		return Built{}, err
	}
	built, err := s.Capture(ctx, violation.ID, recipe)
	if err != nil {
		return Built{}, err
	}
	return Built{built.CID, built.Provenance, built.Bytes}, noteOrigin(ctx, s.Store, built.CID, violation.Run)
}

// An Origin is the event that a capsule was built from. It names no run, so
// erasing the run leaves nothing of it here.
type Origin struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
}

// Origins has them by CID.
const Origins table.Of[Origin] = "capsule-origin"

func noteOrigin(ctx context.Context, store *statecore.Store, cid string, run event.Run) error {
	if len(run.Events) == 0 {
		return nil
	}
	origin := Origin{run.Namespace, run.Events[len(run.Events)-1].Gate.Seq}
	return store.Update(ctx, func(tx *statecore.Tx) error { return Origins.Set(tx, cid, origin) })
}
