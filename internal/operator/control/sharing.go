package control

import (
	"cmp"
	"context"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/registry"
)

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

func (s *Service) publish(ctx context.Context, ref Ref) (Dispatch, error) {
	envelope, err := s.envelope(ctx, ref)
	if err != nil {
		return Dispatch{}, err
	}
	doc, to, err := s.PublishConfirmed(ctx, envelope, ref.Confirm, ref.To...)
	if err != nil {
		return Dispatch{}, err
	}
	return s.dispatched(ctx, doc, to), nil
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
