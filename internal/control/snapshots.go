package control

import (
	"cmp"
	"context"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// The operations on snapshots.
var (
	TakeSnapshot  = define("snapshots/create", (*Service).takeSnapshot)
	ListSnapshots = define("snapshots/list", (*Service).listSnapshots)
	LastGood      = define("snapshots/last-good", (*Service).lastGood)
)

// A NewSnapshot asks for one of a namespace, or of an agent's objects in it.
type NewSnapshot struct {
	Namespace string `json:"ns"`
	snapshot.Request
}

func (s *Service) takeSnapshot(ctx context.Context, n NewSnapshot) (snapshot.Taken, error) {
	return s.Store.TakeSnapshot(ctx, cmp.Or(n.Namespace, statecore.DefaultNamespace), n.Request)
}

// A SnapshotFilter narrows a list. The zero value lists all.
type SnapshotFilter struct {
	Namespace string `json:"ns,omitempty"`
	Agent     string `json:"agent,omitempty"`
	Limit     int    `json:"limit,omitempty"`
}

func (s *Service) listSnapshots(ctx context.Context, f SnapshotFilter) ([]snapshot.Info, error) {
	return statecore.Read(ctx, s.Store, func(v statecore.View) ([]snapshot.Info, error) { return v.Snapshots(f.Namespace, f.Agent, f.Limit) })
}

// A ViolationRef names a violation by its id, or the latest of a rule by its name.
type ViolationRef struct {
	Violation string `json:"violation"`
}

func (s *Service) lastGood(ctx context.Context, r ViolationRef) (snapshot.Info, error) {
	return statecore.Read(ctx, s.Store, func(v statecore.View) (snapshot.Info, error) { return v.LastGood(r.Violation) })
}
