package control

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/thymus-network/thymus/internal/archive/audit"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/claim/claimstore"
)

var (
	SubmitClaim      = define("claims/submit", (*Service).submitClaim)
	ListClaims       = define("claims/list", readingClaims(allClaims))
	ShowClaim        = define("claims/show", readingClaims(claimstore.Reader.Get))
	ExportProof      = define("claims/export", (*Service).exportProof)
	ChallengeClaim   = define("claims/challenge", (*Service).challengeClaim)
	ListChallenges   = define("claims/challenges", readingClaims(claimstore.Reader.Challenges))
	ResolveChallenge = define("claims/resolve", (*Service).resolveChallenge)
	ListPacks        = define("domains/list", reading(func(v statecore.View) ([]claim.Summary, error) { return v.Claims().Packs() }))
	ShowPack         = define("domains/show", querying(showPack))
	RegisterPack     = define("domains/register", (*Service).Register)
)

type ClaimRef struct {
	Namespace string `json:"ns,omitempty"`
	ID        string `json:"id,omitempty"`
}

func (r ClaimRef) ns() string { return cmp.Or(r.Namespace, statecore.DefaultNamespace) }

// readingClaims first records what has fallen due, which only a running node does unasked.
func readingClaims[Out any](read func(r claimstore.Reader, ns, id string) (Out, error)) work[ClaimRef, Out] {
	return func(s *Service, ctx context.Context, ref ClaimRef) (out Out, _ error) {
		if err := s.Store.CheckConsequences(ctx); err != nil {
			return out, err
		}
		return statecore.Read(ctx, s.Store, func(v statecore.View) (Out, error) { return read(v.Claims(), ref.ns(), ref.ID) })
	}
}

func allClaims(r claimstore.Reader, ns, _ string) ([]claim.Claim, error) { return r.After(ns, 0, 0) }

type NewClaim struct {
	Namespace string        `json:"ns,omitempty"`
	Claim     claim.Request `json:"claim"`
}

func (s *Service) submitClaim(ctx context.Context, c NewClaim) (claim.Record, error) {
	return s.Store.Claim(ctx, cmp.Or(c.Namespace, statecore.DefaultNamespace), c.Claim)
}

func (s *Service) exportProof(ctx context.Context, ref ClaimRef) (json.RawMessage, error) {
	if err := s.Store.CheckConsequences(ctx); err != nil {
		return nil, err
	}
	return statecore.Read(ctx, s.Store, func(v statecore.View) (json.RawMessage, error) {
		return audit.ExportProof(v, ref.ns(), ref.ID, s.Upkeep.SignCheckpoint)
	})
}

type NewChallenge struct {
	ClaimRef
	claim.Objection
}

func (s *Service) challengeClaim(ctx context.Context, c NewChallenge) (claim.Challenge, error) {
	return s.Store.Challenge(ctx, c.ns(), c.ID, c.Objection)
}

type ChallengeAnswer struct {
	ClaimRef
	Status claim.Verdict `json:"status"`
	Reason string        `json:"reason"`
}

func (s *Service) resolveChallenge(ctx context.Context, r ChallengeAnswer) (claim.Challenge, error) {
	return s.Store.Resolve(ctx, r.ns(), r.ID, r.Status, r.Reason)
}

type PackRef struct {
	Key string `json:"key"`
}

func showPack(_ context.Context, v statecore.View, ref PackRef) (*claim.Pack, error) {
	return v.Claims().Pack(ref.Key)
}

// Registered is AgentState's answer to a new pack.
type Registered struct {
	Key    string `json:"key"`
	Status string `json:"status"`
}

func (s *Service) Register(ctx context.Context, manifest json.RawMessage) (Registered, error) {
	pack, err := claim.ParsePack(manifest)
	if err != nil {
		return Registered{}, httpx.BadRequest(err)
	}
	return Registered{pack.Key(), "registered"}, s.Store.Update(ctx, func(tx *statecore.Tx) error { return tx.Claims().RegisterPack(pack) })
}
