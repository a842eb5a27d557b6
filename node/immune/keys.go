package immune

import (
	"context"
	"errors"
	"fmt"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/registry"
)

// A Keyring keeps every key that a node has had, as only a capsule's own key can revoke it.
type Keyring interface {
	// Key returns a key that was kept.
	Key(capsule.ID) (*capsule.Key, error)
	// Keep stores a key durably.
	Keep(*capsule.Key) error
	// Use makes a key the one that the node starts with.
	Use(*capsule.Key) error
}

func (s *System) keyOf(id capsule.ID) (*capsule.Key, error) {
	if key := s.key(); id == key.ID() {
		return key, nil
	}
	if s.Keyring == nil {
		return nil, errNoKeyring
	}
	return s.Keyring.Key(id)
}

var errNoKeyring = errors.New("this node has no keyring")

// RotateKey replaces the node's key. Peers that trust the old one come to trust
// the new, and what has been published stands.
// A key that has been revoked passes nothing on.
//
// The new key is kept, then announced, then used. After a crash in between, this
// finishes the same change, since a second would look like theft.
func (s *System) RotateKey(ctx context.Context) error {
	s.rekeying.Lock()
	defer s.rekeying.Unlock()
	if s.Keyring == nil {
		return errNoKeyring
	}
	old, next := s.key(), capsule.NewKey()
	state, err := s.Registry.KeyState(ctx, old.ID())
	if err != nil {
		return err
	}
	if err := s.Keyring.Keep(old); err != nil {
		return err
	}
	switch {
	case state.Revoked:
	case state.Successor != "":
		if next, err = s.Keyring.Key(state.Successor); err != nil {
			return fmt.Errorf("%w: this key was rotated elsewhere, to %s; if that was not you, revoke it",
				registry.ErrUnfit, state.Successor)
		}
	default:
		rotation, err := capsule.Rotate(old, next, state.Follows, state.Standing)
		if err != nil {
			return err
		}
		if err := s.Keyring.Keep(next); err != nil {
			return err
		}
		if _, err := s.Registry.Publish(ctx, rotation); err != nil {
			return err
		}
	}
	if err := s.Keyring.Use(next); err != nil {
		return err
	}
	return s.Registry.ChangeKey(ctx, next)
}

// RevokeKey ends one of the node's keys for good, and all that it has published.
// If that is the key in use, a new one that nobody trusts yet takes its place.
func (s *System) RevokeKey(ctx context.Context, id capsule.ID) error {
	key, err := s.keyOf(id)
	if err != nil {
		return fmt.Errorf("%w: only a key's holder can revoke it; stop trusting it instead", registry.ErrUnfit)
	}
	revocation, err := capsule.Revoke(string(id), key)
	if err != nil {
		return err
	}
	if _, err := s.Registry.Publish(ctx, revocation); err != nil || id != s.ID() {
		return err
	}
	return s.RotateKey(ctx)
}
