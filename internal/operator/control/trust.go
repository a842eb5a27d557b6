package control

import (
	"context"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
)

var (
	Trust     = define("trust/add", (*Service).trust)
	Distrust  = define("trust/remove", (*Service).distrust)
	Trusted   = define("trust/list", listing((*registry.Registry).Trusted))
	Suspend   = define("trust/suspend", (*Service).suspend)
	RotateKey = define("keys/rotate", (*Service).rotateKey)
	RevokeKey = define("keys/revoke", (*Service).revokeKey)

	IsSuspended = define("suspended", reading(statecore.View.Suspended))
)

type Signer struct {
	ID   capsule.ID `json:"id"`
	Name string     `json:"name,omitempty"`
	// Admin, if it is left out, stays as it was.
	Admin *bool `json:"admin,omitempty"`
}

func (s *Service) trust(ctx context.Context, p Signer) (Signer, error) {
	return p, s.Registry.TrustAs(ctx, p.ID, p.Name, p.Admin)
}

func (s *Service) distrust(ctx context.Context, p Signer) (Signer, error) {
	return p, s.Registry.Distrust(ctx, p.ID)
}

// A Suspension puts all adopted rules in shadow, or ends that.
type Suspension struct {
	Suspended bool `json:"suspended"`
}

func (s *Service) suspend(ctx context.Context, in Suspension) (Suspension, error) {
	return in, s.Registry.Suspend(ctx, in.Suspended)
}

// A KeyChange is the key that was retired or revoked, and the one now in use.
type KeyChange struct {
	Old capsule.ID `json:"old"`
	ID  capsule.ID `json:"id"`
}

func (s *Service) rotateKey(ctx context.Context, _ None) (KeyChange, error) {
	old := s.ID()
	err := s.RotateKey(ctx)
	return KeyChange{old, s.ID()}, err
}

func (s *Service) revokeKey(ctx context.Context, key Signer) (KeyChange, error) {
	id, err := capsule.ParseID(string(key.ID))
	if err != nil {
		return KeyChange{}, httpx.BadRequest(err)
	}
	err = s.RevokeKey(ctx, id)
	return KeyChange{id, s.ID()}, err
}
