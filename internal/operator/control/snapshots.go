package control

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/thymus-network/thymus/internal/archive/replica"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/mirror"
)

var (
	TakeSnapshot  = define("snapshots/create", (*Service).takeSnapshot)
	ListSnapshots = define("snapshots/list", querying(listSnapshots))
	LastGood      = define("snapshots/last-good", querying(lastGood))

	ShowSnapshot    = define("snapshots/show", opening(showSnapshot))
	DiffSnapshots   = define("snapshots/diff", opening(diffSnapshots))
	RestoreSnapshot = define("snapshots/restore", opening(restoreSnapshot))
	CheckSnapshots  = define("snapshots/verify", (*Service).checkSnapshots)
	PushSnapshots   = define("snapshots/push", (*Service).pushSnapshots)

	FailSafes       = define("fail-safe/list", reading(statecore.View.FailSafes))
	ReleaseFailSafe = define("fail-safe/release", (*Service).releaseFailSafe)
)

type NewSnapshot struct {
	Namespace string `json:"ns"`
	snapshot.Request
}

func (s *Service) takeSnapshot(ctx context.Context, n NewSnapshot) (snapshot.Taken, error) {
	ns := cmp.Or(n.Namespace, statecore.DefaultNamespace)
	if err := ledger.CheckNamespace(ns); err != nil {
		return snapshot.Taken{}, err
	}
	// A misspelt namespace would get an empty snapshot, and that would count as its last known good.
	head, err := statecore.ReadLedger(ctx, s.Store, func(r ledger.Reader) (int64, error) { return r.Head(ns) })
	if err != nil {
		return snapshot.Taken{}, err
	}
	if head == 0 && ns != statecore.DefaultNamespace {
		return snapshot.Taken{}, fault.New(statecore.ErrNotFound, "nothing has been written to the namespace %q; check its spelling", ns)
	}
	return s.Store.TakeSnapshot(ctx, ns, n.Request)
}

// A SnapshotFilter narrows a list. The zero value lists all.
type SnapshotFilter struct {
	Namespace string `json:"ns,omitempty"`
	Agent     string `json:"agent,omitempty"`
	Limit     int    `json:"limit,omitempty"`
}

func listSnapshots(_ context.Context, v statecore.View, f SnapshotFilter) ([]snapshot.Info, error) {
	return v.Snapshots().List(f.Namespace, f.Agent, f.Limit)
}

// A ViolationRef names a violation by its id, or the latest of a rule by its name.
type ViolationRef struct {
	Violation string `json:"violation"`
}

func lastGood(_ context.Context, v statecore.View, r ViolationRef) (snapshot.Info, error) {
	return v.Snapshots().LastGood(r.Violation)
}

// MirrorAccess is what an operator adds to the node's mirrors for one operation.
type MirrorAccess struct {
	// Mirror is the address of one more.
	Mirror string `json:"mirror,omitempty"`
	// Read is the credential for reading buckets, which a node need not have.
	Read mirror.Credential `json:"read,omitzero"`
}

func (s *Service) mirrors(l MirrorAccess) (more []snapshot.Mirror, _ error) {
	if l.Read != (mirror.Credential{}) {
		more = slices.Clone(s.Upkeep.Mirrors())
	}
	if l.Mirror != "" {
		m, err := mirror.Open(l.Mirror)
		if err != nil {
			return nil, httpx.BadRequest(err)
		}
		more = append(more, m)
	}
	for i, m := range more {
		more[i] = mirror.ReadingAs(m, l.Read)
	}
	return more, nil
}

// A SnapshotRef names a snapshot by the start of its id.
type SnapshotRef struct {
	ID string `json:"id"`
	// To is the second of two to compare. Without it, that is the present.
	To     string `json:"to,omitempty"`
	DryRun bool   `json:"dry_run,omitempty"`
	MirrorAccess
}

// opening makes an operation that reads snapshots, for which damage is a finding.
func opening[Out any](do func(context.Context, *statecore.Store, SnapshotRef, []snapshot.Mirror) (Out, error)) work[SnapshotRef, Out] {
	return func(s *Service, ctx context.Context, ref SnapshotRef) (out Out, _ error) {
		mirrors, err := s.mirrors(ref.MirrorAccess)
		if err != nil {
			return out, err
		}
		out, err = do(ctx, s.Store, ref, mirrors)
		if errors.Is(err, snapshot.ErrDamaged) {
			err = fault.New(fault.ErrFinding, "%v", err)
		}
		return out, err
	}
}

func showSnapshot(ctx context.Context, s *statecore.Store, ref SnapshotRef, mirrors []snapshot.Mirror) (snapshot.Contents, error) {
	return s.Snapshots().Open(ctx, ref.ID, mirrors...)
}

func diffSnapshots(ctx context.Context, s *statecore.Store, ref SnapshotRef, mirrors []snapshot.Mirror) (snapshot.Difference, error) {
	return s.Snapshots().Compare(ctx, ref.ID, ref.To, mirrors...)
}

func restoreSnapshot(ctx context.Context, s *statecore.Store, ref SnapshotRef, mirrors []snapshot.Mirror) (snapshot.Restored, error) {
	return s.RestoreSnapshot(ctx, ref.ID, ref.DryRun, mirrors...)
}

func (s *Service) checkSnapshots(ctx context.Context, l MirrorAccess) (snapshot.Checkup, error) {
	mirrors, err := s.mirrors(l)
	if err != nil {
		return snapshot.Checkup{}, err
	}
	return s.Upkeep.CheckSnapshots(ctx, func(int) error { return nil }, mirrors...)
}

// A PushOrder is for one mirror or, without an address, for the node's own.
type PushOrder struct {
	Mirror string `json:"mirror,omitempty"`
	// All sends everything again.
	All bool `json:"all,omitempty"`
}

func (s *Service) pushSnapshots(ctx context.Context, o PushOrder) ([]replica.Pushed, error) {
	mirrors, err := s.mirrors(MirrorAccess{Mirror: o.Mirror})
	if err != nil {
		return nil, err
	}
	if o.Mirror == "" {
		mirrors = s.Upkeep.Mirrors()
	}
	if len(mirrors) == 0 {
		return nil, httpx.BadRequest(errors.New("there is no mirror; set mirrors in config.yaml, or give one with --mirror"))
	}
	return s.Upkeep.Push(ctx, o.All, mirrors...)
}

// A FailSafeRef names an agent in fail-safe by its violation, name, run or token.
type FailSafeRef struct {
	Namespace string `json:"ns,omitempty"`
	Name      string `json:"name"`
}

func (s *Service) releaseFailSafe(ctx context.Context, r FailSafeRef) ([]statecore.FailSafe, error) {
	return s.Store.ReleaseFailSafe(ctx, r.Namespace, r.Name)
}
