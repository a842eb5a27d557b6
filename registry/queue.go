package registry

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	// queue holds a ticket for each capsule to be retested. A retest clears only
	// the ticket that it started from, so a request made meanwhile is not lost.
	queue statecore.Table[string] = "retest"
	// waits holds the capsules whose verdict time may change.
	waits statecore.Table[wait] = "wait"
)

// A wait is for more history in scope, or for a release that reads the capsule.
type wait struct {
	Scope   []rules.Match `json:"scope,omitempty"`
	InScope int           `json:"in_scope,omitempty"`
	Version int           `json:"version,omitempty"`
	Dialect int           `json:"dialect,omitempty"`
}

func enqueue(tx *statecore.Tx, cid string) error { return queue.Set(tx, cid, rand.Text()) }

// A Job is a retest about to be done.
type Job struct {
	Sealed  *capsule.Sealed
	Trusted bool

	ticket string
	wait   wait
}

// Queued returns the CIDs that wait for a retest: trusted ones first, then oldest first.
func (r *Registry) Queued(ctx context.Context) ([]string, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]string, error) {
		tickets, err := queue.List(v, "")
		byTrust := map[bool][]string{}
		for _, ticket := range tickets {
			e, findErr := find(v, ticket.Key)
			trusted, trustErr := r.trusts(v, e.Signers)
			byTrust[trusted], err = append(byTrust[trusted], ticket.Key), cmp.Or(err, findErr, trustErr)
		}
		return slices.Concat(byTrust[true], byTrust[false]), err
	})
}

// Begin starts a retest against the history in v. [Registry.Conclude] ends it.
func (r *Registry) Begin(v statecore.View, cid string) (job Job, err error) {
	e, err := find(v, cid)
	if err != nil {
		return job, err
	}
	envelope, err := envelopeOf(v, e.CID)
	if err != nil {
		return job, err
	}
	if job.Sealed, err = capsule.Open(envelope); errors.Is(err, capsule.ErrInvalid) {
		// It was valid when it was stored; the retest will say what is wrong now.
		job.Sealed = &capsule.Sealed{
			Signed:  capsule.Signed{CID: e.CID, Bytes: envelope},
			Capsule: capsule.Capsule{Title: e.Title, Publisher: e.Publisher},
		}
	}
	c := &job.Sealed.Capsule
	job.wait = wait{Version: c.Version, Dialect: c.Dialect}
	for _, rule := range c.Repair {
		job.wait.Scope = append(job.wait.Scope, rule.Match)
	}
	if job.wait.InScope, err = job.wait.count(v); err != nil {
		return job, err
	}
	if job.Trusted, err = r.trusts(v, e.Signers); err != nil {
		return job, err
	}
	job.ticket, _, err = queue.Get(v, e.CID)
	return job, err
}

func (j Job) finish(tx *statecore.Tx, e Entry) error {
	ticket, _, err := queue.Get(tx.View, e.CID)
	if err == nil && ticket == j.ticket {
		_, err = queue.Delete(tx, e.CID)
	}
	if err != nil {
		return err
	}
	if e.automatic() && (e.Verdict == capsule.Untested || e.Verdict == capsule.Unsupported) {
		return waits.Set(tx, e.CID, j.wait)
	}
	_, err = waits.Delete(tx, e.CID)
	return err
}

func (w wait) count(v statecore.View) (int, error) {
	programs := make([]*rules.Program, len(w.Scope))
	for i, match := range w.Scope {
		var err error
		if programs[i], err = rules.Compile(rules.Rule{Name: "scope", Match: match, Action: rules.Watch}); err != nil {
			return 0, err
		}
	}
	aliases, err := v.Aliases()
	if err != nil {
		return 0, err
	}
	return v.CountInScope(rules.NewSet(aliases, programs...))
}

// eagerUntil is how many events in scope each bring a new retest. Past it, the
// history must grow by a quarter, so that the total cost stays linear.
const eagerUntil = 50

func (w wait) over(v statecore.View, regardless bool) (bool, error) {
	if w.Scope == nil {
		return w.Version <= capsule.Version && w.Dialect <= rules.Dialect, nil
	}
	now, err := w.count(v)
	return regardless || now > w.InScope && (w.InScope < eagerUntil || 4*now >= 5*w.InScope), err
}

// Requeue queues the untested capsules whose scope has new history, and the
// unsupported ones that this release reads. With regardless it queues all the
// untested, for when outcomes or aliases have changed.
func (r *Registry) Requeue(ctx context.Context, regardless bool) error {
	due, err := statecore.Read(ctx, r.store, func(v statecore.View) (due []string, _ error) {
		waiting, err := waits.List(v, "")
		for _, w := range waiting {
			if over, err := w.Value.over(v, regardless); err != nil {
				return nil, err
			} else if over {
				due = append(due, w.Key)
			}
		}
		return due, err
	})
	if len(due) == 0 || err != nil {
		return err
	}
	return r.store.Update(ctx, func(tx *statecore.Tx) (err error) {
		for _, cid := range due {
			err = cmp.Or(err, enqueue(tx, cid))
		}
		return err
	})
}
