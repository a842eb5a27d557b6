package immune

import (
	"context"
	"fmt"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/sanitize"
)

// Publish offers a signed document to networks, which it returns. A capsule may
// come from anywhere, so it is scanned for secrets first. One that spells out
// values from the node's runs is refused with an [UnconfirmedError].
func (s *System) Publish(ctx context.Context, envelope []byte, to ...string) (capsule.Document, []registry.Network, error) {
	return s.PublishConfirmed(ctx, envelope, nil, to...)
}

// PublishConfirmed is [System.Publish] with the values that a person has confirmed.
// They need no confirming again for the same networks.
func (s *System) PublishConfirmed(ctx context.Context, envelope []byte, confirmed []string, to ...string) (capsule.Document, []registry.Network, error) {
	d, err := capsule.OpenDocument(envelope)
	if err != nil {
		return nil, nil, err
	}
	if sealed, isCapsule := d.(*capsule.Sealed); isCapsule {
		if err := checkOutgoing(sanitize.New(sealed.Programs.All()...), sealed); err != nil {
			return nil, nil, err
		}
		// A draft from before a rotation counts only with the new key's signature.
		if _, err := s.keyOf(sealed.Capsule.Publisher); err == nil {
			if d, err = capsule.Cosign(d, s.key()); err != nil {
				return nil, nil, err
			}
		}
		if len(to) == 0 {
			to = s.settings.PublishTo
		}
		if err := s.confirm(ctx, sealed, confirmed, to); err != nil {
			return nil, nil, err
		}
	}
	networks, err := s.Registry.Publish(ctx, d, to...)
	return d, networks, err
}

// Destinations returns the networks that [System.Publish] would offer a capsule to.
func (s *System) Destinations(ctx context.Context, sealed *capsule.Sealed, to ...string) ([]registry.Network, error) {
	if len(to) == 0 {
		to = s.settings.PublishTo
	}
	return s.Registry.Destinations(ctx, sealed.Label(), to...)
}

// Revoke retracts one of this node's capsules, here and wherever it has gone.
func (s *System) Revoke(ctx context.Context, cid string) (*capsule.Revocation, []registry.Network, error) {
	stored, err := s.Registry.Get(ctx, cid)
	if err != nil {
		return nil, nil, err
	}
	key, err := s.keyOf(stored.Publisher)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: only its publisher can revoke a capsule; reject it to stop using it here", registry.ErrUnfit)
	}
	revocation, err := capsule.Revoke(stored.CID, key)
	if err != nil {
		return nil, nil, err
	}
	networks, err := s.Registry.Publish(ctx, revocation)
	return revocation, networks, err
}
