package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// The operations on capsules.
var (
	Build       = define("capsules/build", (*Service).build)
	AddCapsule  = define("capsules/add", (*Service).addCapsule)
	Capsules    = define("capsules/list", (*Service).capsules)
	ShowCapsule = define("capsules/show", (*Service).showCapsule)
	Failures    = define("capsules/failures", (*Service).failures)
	Standing    = define("capsules/status", (*Service).standing)
	Retest      = define("capsules/retest", (*Service).retest)
	Adopt       = define("capsules/adopt", (*Service).adopt)
	Reject      = define("capsules/reject", (*Service).reject)
)

// An Order is for a capsule from one of the node's violations.
type Order struct {
	Violation string       `json:"violation"`
	Title     string       `json:"title,omitempty"`
	Repair    []rules.Rule `json:"repair,omitempty"`
	// Supersedes is the whole CID of the node's own capsule that it corrects.
	Supersedes string `json:"supersedes,omitempty"`
}

// Built is a new draft.
type Built struct {
	CID string `json:"cid"`
	immune.Provenance
	Envelope []byte `json:"envelope,omitempty"`
}

func (s *Service) build(ctx context.Context, o Order) (Built, error) {
	recipe := immune.Recipe{Title: o.Title, Supersedes: o.Supersedes}
	for _, r := range o.Repair {
		p, err := rules.Compile(r)
		if err != nil {
			return Built{}, httpx.BadRequest(fmt.Errorf("repair %.80q: %w", r.Name, err))
		}
		recipe.Repair = append(recipe.Repair, p)
	}
	violation, err := statecore.Read(ctx, s.Store, func(v statecore.View) (statecore.Violation, error) { return v.Violation(o.Violation) })
	if err != nil {
		return Built{}, err
	}
	recipe.LookAlikes, err = statecore.Read(ctx, s.Store, func(v statecore.View) ([][]event.Event, error) {
		return incident.LookAlikes(v, violation.Rule.Name)
	})
	if err != nil {
		return Built{}, err
	}
	built, err := s.Capture(ctx, violation.ID, recipe)
	if err == nil {
		err = s.noteOrigin(ctx, built.CID, violation.Run)
	}
	if err != nil {
		return Built{}, err
	}
	return Built{CID: built.CID, Provenance: built.Provenance, Envelope: built.Bytes}, nil
}

// A Ref is a capsule: a stored one by CID, or any by its bytes.
type Ref struct {
	CID      string `json:"cid,omitempty"`
	Envelope []byte `json:"envelope,omitempty"`
	// To names the networks to publish it to.
	To []string `json:"to,omitempty"`
	// Confirm has the values from the node's runs that a person lets it spell out.
	Confirm []string `json:"confirm,omitempty"`
}

func (s *Service) envelope(ctx context.Context, ref Ref) ([]byte, error) {
	if ref.CID == "" {
		return ref.Envelope, nil
	}
	stored, err := s.Registry.Get(ctx, ref.CID)
	return stored.Envelope, err
}

// An Addition is a capsule that comes as a file, not from the network.
type Addition struct {
	Envelope []byte `json:"envelope"`
	// Draft says that it was just built with this node's key, and has not left.
	Draft bool `json:"draft,omitempty"`
	// Traced has what a draft spells out of the runs that it was built from.
	Traced []string `json:"traced,omitempty"`
}

func (s *Service) addCapsule(ctx context.Context, a Addition) (e registry.Entry, err error) {
	sealed, err := capsule.Open(a.Envelope)
	switch {
	case sealed == nil:
		return e, err
	case a.Draft && sealed.Capsule.Publisher == s.ID():
		if err := s.KeepTraced(ctx, sealed.CID, a.Traced); err != nil {
			return e, err
		}
		e, err = s.Registry.Keep(ctx, sealed)
	default:
		e, err = s.Registry.Receive(ctx, sealed)
	}
	if err != nil {
		return e, err
	}
	return s.settled(ctx, e.CID)
}

// settled returns a capsule's entry after its retest, unless that takes long.
func (s *Service) settled(ctx context.Context, cid string) (registry.Entry, error) {
	if err := s.settle(ctx); err != nil {
		return registry.Entry{}, err
	}
	stored, err := s.Registry.Get(ctx, cid)
	return stored.Entry, err
}

// retested returns a capsule's entry with a full retest behind it. A stranger's
// may still be queued, or have run out of its short time.
func (s *Service) retested(ctx context.Context, cid string) (registry.Entry, error) {
	stored, err := s.Registry.Get(ctx, cid)
	if err == nil && (stored.Verdict == "" || stored.Basis == "" && stored.Verdict == capsule.NeedsReview) {
		_, stored.Entry, err = s.Retest(ctx, cid)
	}
	return stored.Entry, err
}

func (s *Service) capsules(ctx context.Context, _ None) ([]registry.Entry, error) {
	return s.Registry.List(ctx)
}

func (s *Service) failures(ctx context.Context, _ None) ([]registry.Failure, error) {
	return s.Registry.Failures(ctx)
}

func (s *Service) standing(ctx context.Context, ref Ref) (registry.Standing, error) {
	return s.Registry.Standing(ctx, ref.CID, 0)
}

func (s *Service) showCapsule(ctx context.Context, ref Ref) (registry.Stored, error) {
	return s.Registry.Get(ctx, ref.CID)
}

// Retested is a report and, for a stored capsule, where that has left it.
type Retested struct {
	*capsule.Report
	Status registry.Status `json:"status,omitempty"`
}

func (s *Service) retest(ctx context.Context, ref Ref) (Retested, error) {
	cid := ref.CID
	if sealed, _ := capsule.Open(ref.Envelope); sealed != nil {
		cid = sealed.CID
	}
	report, e, err := s.Retest(ctx, cid)
	if ref.CID == "" && errors.Is(err, statecore.ErrNotFound) {
		report, err = s.Examine(ctx, ref.Envelope)
	}
	return Retested{Report: report, Status: e.Status}, err
}

// An Adoption is the operator's decision to enforce a capsule.
type Adoption struct {
	CID   string `json:"cid"`
	Force bool   `json:"force,omitempty"`
}

func (s *Service) adopt(ctx context.Context, a Adoption) (registry.Entry, error) {
	if e, err := s.retested(ctx, a.CID); err != nil {
		return e, err
	}
	return s.Registry.Adopt(ctx, a.CID, a.Force)
}

func (s *Service) reject(ctx context.Context, ref Ref) (registry.Entry, error) {
	return s.Registry.Reject(ctx, ref.CID)
}
