package control

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/review"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/registry/search"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

var (
	Build       = define("capsules/build", onSystem(incident.Draft))
	AddCapsule  = define("capsules/add", (*Service).addCapsule)
	Capsules    = define("capsules/list", listing((*registry.Registry).List))
	ShowCapsule = define("capsules/show", (*Service).showCapsule)
	Failures    = define("capsules/failures", listing((*registry.Registry).Failures))
	Standing    = define("capsules/status", (*Service).standing)
	Retest      = define("capsules/retest", (*Service).retest)
	Adopt       = define("capsules/adopt", (*Service).adopt)
	Reject      = define("capsules/reject", (*Service).reject)
	Reviews     = define("reviews/list", (*Service).reviews)
	Amend       = define("reviews/amend", (*Service).amend)
)

// A Ref is a capsule: a stored one by CID, or any by its bytes.
type Ref struct {
	CID      string `json:"cid,omitempty"`
	Envelope []byte `json:"envelope,omitempty"`
	// To names the networks to publish it to.
	To []string `json:"to,omitempty"`
	// Confirm has the values from the node's runs that a person lets it spell out.
	Confirm []string `json:"confirm,omitempty"`
	// Staged publishes it in shadow, as the start of a rollout.
	Staged bool `json:"staged,omitempty"`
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

func (s *Service) reviews(ctx context.Context, ref Ref) ([]review.Review, error) {
	return review.List(ctx, s.System, ref.CID)
}

func (s *Service) amend(ctx context.Context, a review.Amendment) (Retested, error) {
	cid, relabelled, err := review.Amend(ctx, s.System, a)
	if err != nil {
		return Retested{}, err
	}
	// Other capsules may have waited for these labels.
	if relabelled {
		if err := s.reconsider(ctx); err != nil {
			return Retested{}, err
		}
	}
	return s.retest(ctx, Ref{CID: cid})
}

// EffectOf says what keeps a capsule's rules from acting here, even if it is enforced.
var EffectOf = define("capsules/effect", (*Service).effectOf)

// An Effect is the reasons why adopted rules may not do what they were written for.
type Effect struct {
	// Errors counts the local events that they could not be evaluated on, at the latest retest.
	Errors    int            `json:"errors"`
	Suspended bool           `json:"suspended"`
	Unseen    []rules.Unseen `json:"unseen"`
}

func (s *Service) effectOf(ctx context.Context, ref Ref) (Effect, error) {
	stored, err := s.Registry.Get(ctx, ref.CID)
	if err != nil {
		return Effect{}, err
	}
	sealed, err := capsule.Open(stored.Envelope)
	if err != nil {
		return Effect{}, err
	}
	return statecore.Read(ctx, s.Store, func(v statecore.View) (e Effect, err error) {
		if e.Suspended, err = v.Suspended(); err != nil {
			return e, err
		}
		if report := stored.Report; report != nil && report.Tolerance != nil {
			e.Errors = report.Tolerance.Errors
		}
		e.Unseen, err = rulebook.Unseen(ctx, v, sealed.Programs.Repair...)
		return e, err
	})
}

// SearchOnce may find only that the index is behind.
var SearchOnce = define("capsules/search", func(s *Service, ctx context.Context, q search.Query) (search.Found, error) {
	return search.Memory{Store: s.Store, Registry: s.Registry}.Search(ctx, q)
})

// Search finds capsules. It waits for the index to catch up.
func Search(ctx context.Context, l *Link, q search.Query) ([]search.Hit, error) {
	for behind := false; ; behind = true {
		found, err := SearchOnce.Over(ctx, l, q)
		if behind && err != nil && ctx.Err() != nil {
			return nil, errors.New("the search index is still catching up, and keeps its progress; search again")
		}
		if err != nil || !found.Behind {
			return found.Hits, err
		}
	}
}

// The operations by which documents leave, and come in by file.
var (
	Publish     = define("capsules/publish", (*Service).publish)
	Unconfirmed = define("capsules/unconfirmed", (*Service).unconfirmed)
	Revoke      = define("capsules/revoke", (*Service).revoke)
	Attest      = define("capsules/attest", (*Service).attest)
	Offered     = define("documents/export", (*Service).offered)
	Deliver     = define("documents/import", (*Service).deliver)
)

// A Dispatch is a document on its way.
type Dispatch struct {
	// Entry is that of the capsule that it is or is about, if that is known here.
	registry.Entry
	Kind    capsule.Kind `json:"kind"`
	Subject string       `json:"subject"`
	To      []string     `json:"to"`
	// Peers is how many peers it goes to now. Others get it when they connect.
	Peers int `json:"peers"`
	// Warnings say what will keep a capsule from being enforced at once.
	Warnings []string `json:"warnings,omitempty"`
}

func (s *Service) dispatched(ctx context.Context, doc capsule.Document, to []registry.Network) Dispatch {
	l := doc.Label()
	d := Dispatch{Kind: l.Kind, Subject: l.Subject, To: []string{}}
	if stored, err := s.Registry.Get(ctx, l.Subject); err == nil {
		d.Entry = stored.Entry
	}
	for _, n := range to {
		d.To = append(d.To, n.Name)
	}
	for _, p := range s.progress().Peers {
		if slices.ContainsFunc(p.Networks, func(name string) bool { return slices.Contains(d.To, name) }) {
			d.Peers++
		}
	}
	return d
}

// refuseDiscarded keeps a CID from sending out a draft that has been turned down since it was read.
func (s *Service) refuseDiscarded(ctx context.Context, ref Ref) error {
	if ref.CID == "" {
		return nil
	}
	standing, err := s.Registry.Standing(ctx, ref.CID, 1)
	if standing.IsDiscarded() {
		return fault.New(statecore.ErrConflict, "that draft has been discarded; to publish it after all, build it again")
	}
	return err
}

func (s *Service) publish(ctx context.Context, ref Ref) (Dispatch, error) {
	if err := s.refuseDiscarded(ctx, ref); err != nil {
		return Dispatch{}, err
	}
	envelope, err := s.envelope(ctx, ref)
	if err != nil {
		return Dispatch{}, err
	}
	var doc capsule.Document
	var to []registry.Network
	publish := func() (err error) {
		doc, to, err = s.PublishConfirmed(ctx, envelope, ref.Confirm, ref.To...)
		return err
	}
	if ref.Staged {
		err = s.stage(ctx, envelope, ref.To, publish)
	} else {
		err = publish()
	}
	if err != nil {
		return Dispatch{}, err
	}
	d := s.dispatched(ctx, doc, to)
	if sealed, isCapsule := doc.(*capsule.Sealed); isCapsule {
		d.Warnings, err = s.Desk.Warnings(ctx, to, sealed)
	}
	return d, err
}

func (s *Service) stage(ctx context.Context, envelope []byte, names []string, publish func() error) error {
	sealed, err := capsule.Open(envelope)
	if err != nil {
		return err
	}
	if !s.HasKey(sealed.Capsule.Publisher) {
		return fault.New(
			statecore.ErrInvalid,
			"only this node's own capsule can be staged; for a member's, run: thymus fleet promote --staged",
		)
	}
	to, err := s.Destinations(ctx, sealed, names...)
	if err != nil {
		return err
	}
	return s.Desk.Stage(ctx, sealed.Capsule.Title, []string{sealed.CID}, to, publish)
}

// unconfirmed lists the values that a person must confirm before a capsule can be published.
func (s *Service) unconfirmed(ctx context.Context, ref Ref) ([]string, error) {
	envelope, err := s.envelope(ctx, ref)
	if err != nil {
		return nil, err
	}
	sealed, err := capsule.Open(envelope)
	if err != nil {
		return nil, err
	}
	to, err := s.Destinations(ctx, sealed, ref.To...)
	if err != nil {
		return nil, err
	}
	return s.Unconfirmed(ctx, sealed, to...)
}

func (s *Service) revoke(ctx context.Context, ref Ref) (Dispatch, error) {
	revocation, to, err := s.Revoke(ctx, ref.CID)
	if err != nil {
		return Dispatch{}, err
	}
	return s.dispatched(ctx, revocation, to), nil
}

// attest returns a signed attestation, which has not left yet.
func (s *Service) attest(ctx context.Context, ref Ref) (Ref, error) {
	e, err := s.retested(ctx, ref.CID)
	if err != nil {
		return Ref{}, err
	}
	a, err := s.Registry.Attestation(ctx, e.CID)
	if err != nil {
		return Ref{}, err
	}
	return Ref{Envelope: a.Bytes}, nil
}

// A Selection is some of what a network is offered.
type Selection struct {
	Network string `json:"network,omitempty"`
	// CIDs narrows it to some capsules, and what is said of them and of keys.
	CIDs  []string `json:"cids,omitempty"`
	After int64    `json:"after,omitempty"`
}

// A Page is the next part of a selection. The last has no Next.
type Page struct {
	Envelopes [][]byte `json:"envelopes"`
	Next      int64    `json:"next,omitempty"`
}

func (s *Service) offered(ctx context.Context, sel Selection) (Page, error) {
	envelopes, next, err := s.Registry.Export(ctx, cmp.Or(sel.Network, registry.Public), sel.After, sel.CIDs...)
	return Page{envelopes, next}, err
}

// A Delivery is documents that came by file.
type Delivery struct {
	Envelopes [][]byte `json:"envelopes"`
	// To is the network to pass them on to, if any.
	To string `json:"to,omitempty"`
	// Private says that they are a private network's.
	Private bool `json:"private,omitempty"`
	// Last has the capsules retested before the answer.
	Last bool `json:"last,omitempty"`
}

type Delivered struct {
	registry.Taken
	// Refused has the reason for each that could not be opened.
	Refused []string `json:"refused,omitempty"`
}

func (s *Service) deliver(ctx context.Context, d Delivery) (Delivered, error) {
	taken, refused, err := s.Import(ctx, d.Envelopes, d.To, d.Private)
	if err == nil && d.Last {
		err = s.settle(ctx)
	}
	return Delivered{taken, refused}, err
}
