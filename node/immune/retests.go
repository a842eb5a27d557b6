package immune

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
)

// strangerBudget is the time for the retest of a stranger's capsule.
const strangerBudget = 2 * time.Second

// Retest retests a stored capsule at the operator's wish, and moves it as the verdict says.
func (s *System) Retest(ctx context.Context, cid string) (*capsule.Report, registry.Entry, error) {
	return s.retest(ctx, cid, terms{localTests: true})
}

// retest gives a capsule that nobody vouches for only the terms for strangers.
func (s *System) retest(ctx context.Context, cid string, strangers terms) (*capsule.Report, registry.Entry, error) {
	var job registry.Job
	started := time.Now()
	report, err := statecore.Read(ctx, s.Store, func(v statecore.View) (_ *capsule.Report, err error) {
		if job, err = s.Registry.Begin(v, cid); err != nil {
			return nil, err
		} else if job.Trusted {
			return s.examine(ctx, v, job.Sealed.Bytes, job.Sealed, terms{localTests: true})
		}
		return s.examine(ctx, v, job.Sealed.Bytes, job.Sealed, strangers)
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
		if err := cmp.Or(s.settlePriority(ctx), s.settleStrangers(ctx, worker.Unpaced)); err != nil {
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
		retested, err := s.retestSome(ctx, registry.Priority, terms{}, worker.Unpaced)
		if err = cmp.Or(err, sweepErr); err != nil || !swept && !retested {
			return err
		}
	}
}

type pace func(ctx context.Context, work func() error) error

func (s *System) settleStrangers(ctx context.Context, pace pace) error {
	short := terms{budget: min(strangerBudget, cmp.Or(s.settings.RetestBudget, strangerBudget))}
	for {
		if retested, err := s.retestSome(ctx, registry.Strangers, short, pace); !retested || err != nil {
			return err
		}
	}
}

// retestSome does the next few retests of a lane, and reports whether there were any.
func (s *System) retestSome(ctx context.Context, lane registry.Lane, strangers terms, pace pace) (bool, error) {
	s.working[lane].Lock()
	defer s.working[lane].Unlock()
	queued, err := s.Registry.Queued(ctx, lane)
	// One capsule's trouble must not hold up those behind it.
	for _, cid := range queued {
		err = errors.Join(err, pace(ctx, func() error {
			_, _, err := s.retest(ctx, cid, strangers)
			return err
		}))
	}
	return len(queued) > 0, err
}
