package control

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/bundle"
)

// ExportRun returns a run of the history as a sealed State OS bundle.
var ExportRun = define("runs/export", (*Service).exportRun)

func (s *Service) exportRun(ctx context.Context, ref incident.Ref) (*bundle.Bundle, error) {
	run, err := s.showRun(ctx, ref)
	if err != nil {
		return nil, err
	}
	questions, err := statecore.Read(ctx, s.Store, func(v statecore.View) ([]statecore.Question, error) { return v.Pending(0) })
	if err != nil {
		return nil, err
	}
	var held int64
	for _, q := range questions {
		if q.Namespace == run.Namespace && q.Event.Run == run.Name {
			held = q.Seq
		}
	}
	b, err := bundle.FromRun(run.Run, held, time.Now())
	if err != nil {
		return nil, httpx.BadRequest(err)
	}
	return b.Seal(s.Registry.Key().Signer())
}
