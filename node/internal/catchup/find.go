package catchup

import (
	"context"
	"errors"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/registry"
)

// find asks for the documents of one kind that the peer has about a capsule.
func (p *Puller) find(ctx context.Context, cid string, kind capsule.Kind) (docs []capsule.Document, _ error) {
	a, err := p.ask(ctx, request{Find: cid})
	if err != nil {
		return nil, err
	} else if len(a.Labels) > 2 {
		return nil, breach(errors.New("it found more than a capsule and its revocation"))
	}
	for _, l := range a.Labels {
		if l.Kind != kind {
			continue
		}
		envelopes, err := p.get(ctx, []capsule.Digest{l.Digest})
		if err != nil || envelopes[0] == nil {
			return docs, err
		}
		if d, err := Open(envelopes[0]); err != nil {
			return nil, err
		} else if d != nil && d.Label().Kind == kind {
			docs = append(docs, d)
		}
	}
	return docs, nil
}

// strangersRevocation looks for the revocation of a capsule that is welcome though
// its publisher is a stranger. Unasked, that would come later, at the strangers' pace.
func (p *Puller) strangersRevocation(ctx context.Context, s *capsule.Sealed) ([]capsule.Document, error) {
	supposed := capsule.Label{Kind: capsule.KindRevocation, Subject: s.CID, Signers: []capsule.ID{s.Capsule.Publisher}}
	if interests, err := p.Registry.Interests(ctx, p.Network, supposed); err != nil || interests[0] == registry.Welcome {
		return nil, err
	}
	return p.find(ctx, s.CID, capsule.KindRevocation)
}

// Find asks the peer for one capsule by its CID, and takes it in whatever the
// quotas, after its revocation if there is one. It reports whether the peer had it.
func (p *Puller) Find(ctx context.Context, cid string) (bool, error) {
	found, err := p.find(ctx, cid, capsule.KindCapsule)
	if err != nil || len(found) == 0 || found[0].Label().Subject != cid {
		return false, err
	}
	revocations, err := p.find(ctx, cid, capsule.KindRevocation)
	if err == nil {
		_, err = p.Registry.Import(ctx, p.Network, revocations...)
	}
	if err == nil {
		_, err = p.Registry.Receive(ctx, found[0].(*capsule.Sealed), p.Network)
	}
	return true, err
}
