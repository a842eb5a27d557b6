package control

import (
	"context"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/internal/operator/mapping"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

var (
	ProposeAliases = define("aliases/propose", (*Service).proposeAliases)
	BriefOnAliases = define("aliases/brief", (*Service).briefOnAliases)
	AcceptAliases  = define("aliases/accept", (*Service).acceptAliases)
)

// A MappingRequest is for the search's proposal or, with an Answer, for the backtest of an author's.
type MappingRequest struct {
	Ref
	Answer string `json:"answer,omitempty"`
}

func onSubject[Out any](ctx context.Context, s *Service, ref Ref, do func(mapping.Subject) (Out, error)) (none Out, _ error) {
	envelope, err := s.envelope(ctx, ref)
	if err != nil {
		return none, err
	}
	sealed, err := capsule.Open(envelope)
	if err != nil {
		return none, err
	}
	return statecore.Read(ctx, s.Store, func(v statecore.View) (Out, error) {
		options, err := s.RetestOptions(v)
		if err != nil {
			return none, err
		}
		return do(mapping.Subject{Sealed: sealed, Options: options})
	})
}

func (s *Service) proposeAliases(ctx context.Context, in MappingRequest) (mapping.Proposal, error) {
	return onSubject(ctx, s, in.Ref, func(subject mapping.Subject) (mapping.Proposal, error) {
		if in.Answer != "" {
			return subject.Prove(ctx, in.Answer)
		}
		return subject.Search(ctx)
	})
}

func (s *Service) briefOnAliases(ctx context.Context, ref Ref) (incident.Prompt, error) {
	prompt, err := onSubject(ctx, s, ref, func(subject mapping.Subject) (string, error) { return subject.Prompt(ctx) })
	return incident.Prompt{Prompt: prompt}, err
}

// An Acceptance adds aliases, all or none, and retests the capsule that they were proposed for.
type Acceptance struct {
	Ref
	Aliases []rules.Alias `json:"aliases"`
}

func (s *Service) acceptAliases(ctx context.Context, in Acceptance) (Retested, error) {
	if err := mapping.Check(in.Aliases); err != nil {
		return Retested{}, httpx.BadRequest(err)
	}
	err := s.Store.Update(ctx, func(tx *statecore.Tx) error {
		for _, a := range in.Aliases {
			if err := tx.AddAlias(a); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = s.reconsider(ctx)
	}
	if err != nil {
		return Retested{}, err
	}
	return s.retest(ctx, in.Ref)
}
