package immune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// Examine retests any capsule against this node's history, and records nothing.
func (s *System) Examine(ctx context.Context, envelope []byte) (*capsule.Report, error) {
	return statecore.Read(ctx, s.Store, func(v statecore.View) (*capsule.Report, error) {
		return s.examine(ctx, v, envelope, nil, retestLimits{localTests: true})
	})
}

// Rehearse is [System.Examine] within a view, and without the local tests.
func (s *System) Rehearse(ctx context.Context, v statecore.View, envelope []byte) (*capsule.Report, error) {
	return s.examine(ctx, v, envelope, nil, retestLimits{})
}

// RetestOptions are this node's side of a retest, without its local tests.
func (s *System) RetestOptions(v statecore.View) (harness.Options, error) {
	aliases, err := v.Aliases()
	return harness.Options{
		History: v, Aliases: aliases, Tune: v.Tuned, MinEvents: s.settings.MinEvents, Budget: s.settings.RetestBudget,
		Waived: func(cid string, h capsule.Hit) (bool, error) { return waivers.Has(v, waiverKey(cid, h)) },
	}, err
}

type retestLimits struct {
	localTests bool
	budget     time.Duration // zero is the operator's setting
}

func (s *System) examine(
	ctx context.Context, v statecore.View, envelope []byte, opened *capsule.Sealed, t retestLimits,
) (*capsule.Report, error) {
	options, err := s.RetestOptions(v)
	if err != nil {
		return nil, err
	}
	options.Opened, options.Budget = opened, cmp.Or(t.budget, options.Budget)
	if t.localTests {
		options.LocalTests, options.ScratchNode = s.settings.LocalTests, s.ScratchNode
	}
	return harness.Retest(ctx, envelope, options)
}

// strangerBudget is the time for the retest of a stranger's capsule.
const strangerBudget = 2 * time.Second

// Retest retests a stored capsule at the operator's wish, and moves it as the verdict says.
func (s *System) Retest(ctx context.Context, cid string) (*capsule.Report, registry.Entry, error) {
	return s.retest(ctx, cid, retestLimits{localTests: true})
}

// retest applies limits only to a capsule that nobody vouches for.
func (s *System) retest(ctx context.Context, cid string, limits retestLimits) (*capsule.Report, registry.Entry, error) {
	var job registry.Job
	started := time.Now()
	report, err := statecore.Read(ctx, s.Store, func(v statecore.View) (_ *capsule.Report, err error) {
		if job, err = s.Registry.Begin(v, cid); err != nil {
			return nil, err
		}
		if job.Trusted {
			limits = retestLimits{localTests: true}
		}
		return s.examine(ctx, v, job.Sealed.Bytes, job.Sealed, limits)
	})
	if err != nil {
		return nil, registry.Entry{}, err
	}
	if s.OnRetest != nil {
		s.OnRetest(report, time.Since(started))
	}
	job.MinEvents = cmp.Or(s.settings.MinEvents, harness.DefaultMinEvents)
	e, err := s.Registry.Conclude(ctx, job, report)
	return report, e, err
}

// Settle does all the queued work at once, and returns when there is none left.
func (s *System) Settle(ctx context.Context) error {
	for {
		if err := errors.Join(s.settlePriority(ctx), s.settleStrangers(ctx, worker.Unpaced)); err != nil {
			return err
		}
		if settled, err := s.Registry.Settled(ctx); settled || err != nil {
			return err
		}
	}
}

func (s *System) settlePriority(ctx context.Context) error {
	for {
		started := time.Now()
		swept, sweepErr := s.Registry.Sweep(ctx)
		if swept && s.Store.Busy() {
			worker.Sleep(ctx, 4*time.Since(started)) // a sweep holds the writer
		}
		retested, err := s.retestSome(ctx, registry.Priority, retestLimits{}, worker.Unpaced)
		if err != nil || sweepErr != nil || !swept && !retested {
			return errors.Join(err, sweepErr)
		}
	}
}

type pace func(ctx context.Context, work func() error) error

func (s *System) settleStrangers(ctx context.Context, pace pace) error {
	short := retestLimits{budget: min(strangerBudget, cmp.Or(s.settings.RetestBudget, strangerBudget))}
	for {
		if retested, err := s.retestSome(ctx, registry.Strangers, short, pace); !retested || err != nil {
			return err
		}
	}
}

// retestSome does the next few retests of a lane, and reports whether there were any.
func (s *System) retestSome(ctx context.Context, lane registry.Lane, limits retestLimits, pace pace) (bool, error) {
	s.working[lane].Lock()
	defer s.working[lane].Unlock()
	queued, err := s.Registry.Queued(ctx, lane)
	// One capsule's trouble must not hold up those behind it.
	for _, cid := range queued {
		err = errors.Join(err, pace(ctx, func() error {
			_, _, err := s.retest(ctx, cid, limits)
			return err
		}))
	}
	return len(queued) > 0, err
}

// waivers holds the local events that one capsule may stop without that
// counting against it. They go by ledger entry, which no erasure renumbers.
const waivers table.Of[waiver] = "waiver"

type waiver struct {
	Rule string `json:"rule"`
}

func waiverKey(cid string, h capsule.Hit) string {
	return fmt.Sprintf("%s/%s/%d", cid, h.Namespace, h.Seq)
}

// Waive sets or withdraws the waivers of some of a capsule's hits, as each
// one's Waived says. They take effect at its next retest.
func (s *System) Waive(ctx context.Context, cid string, hits ...capsule.Hit) error {
	return s.Store.Update(ctx, func(tx *statecore.Tx) (err error) {
		for _, h := range hits {
			if h.Waived {
				err = waivers.Set(tx, waiverKey(cid, h), waiver{h.Rule})
			} else {
				err = waivers.Remove(tx, waiverKey(cid, h))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
