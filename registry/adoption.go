package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// ErrUnfit is wrapped by the error of a decision that a capsule's state rules out.
var ErrUnfit = errors.New("refused")

// decide is the adoption table.
func decide(report *capsule.Report, trusted bool, repair []rules.Rule) (Status, string) {
	switch report.Verdict {
	case capsule.Passed:
		if !trusted {
			return Shadow, "it passed, and its publisher is not trusted"
		} else if slices.ContainsFunc(repair, func(r rules.Rule) bool { return r.Action == rules.Patch }) {
			return Shadow, "it passed, and only an operator can adopt a patch"
		}
		return Enforced, "it passed, and its publisher is trusted"
	case capsule.Untested:
		return Shadow, report.Reason()
	case capsule.NeedsReview, capsule.Unsupported:
		return Held, report.Reason()
	}
	return Rejected, report.Reason()
}

// Conclude records a retest, and moves the capsule as its verdict says.
func (r *Registry) Conclude(ctx context.Context, job Job, report *capsule.Report) (Entry, error) {
	return r.update(ctx, func(tx *statecore.Tx) (Entry, error) {
		e, err := find(tx.View, job.Sealed.CID)
		if err != nil {
			return e, err
		}
		trusted, err := r.trusts(tx.View, e.Signers)
		if err != nil {
			return e, err
		}
		// Trust that came during the retest has queued another, with the local tests.
		status, reason := decide(report, trusted && job.Trusted, job.Sealed.Capsule.Repair)
		if !e.automatic() {
			status, reason = e.Status, e.Reason
		}
		signers := e.Signers
		e.describe(job.Sealed)
		e.Signers, e.Verdict = signers, report.Verdict
		if err := cmp.Or(reports.Set(tx, e.CID, *report), job.finish(tx, e)); err != nil {
			return e, err
		}
		return move(tx, e, job.Sealed.Capsule.Repair, status, reason)
	})
}

// automatic reports whether retests decide the entry's status.
func (e *Entry) automatic() bool {
	return !e.ByOperator && e.Status != Revoked && e.Status != Draft && e.Status != Published
}

// Adopt enforces a capsule on the operator's word. It must have passed the
// stages that every node runs alike; force overrules the verdict autoimmune.
func (r *Registry) Adopt(ctx context.Context, cid string, force bool) (Entry, error) {
	return r.choose(ctx, cid, Enforced, "adopted by the operator", func(e Entry) error {
		switch e.Verdict {
		case capsule.Passed, capsule.Untested, capsule.NeedsReview:
			return nil
		case capsule.Autoimmune:
			if force {
				return nil
			}
			return fmt.Errorf("%w: it is autoimmune, and would stop most healthy work in its scope; force overrules that", ErrUnfit)
		}
		return fmt.Errorf("%w: its verdict is %s", ErrUnfit, cmp.Or(e.Verdict, "not in yet"))
	})
}

// Reject takes a capsule's rules away from the gate, keeps them away, and stops
// the capsule from leaving if it is still in the outbox.
func (r *Registry) Reject(ctx context.Context, cid string) (Entry, error) {
	return r.choose(ctx, cid, Rejected, "rejected by the operator", func(Entry) error { return nil })
}

func (r *Registry) choose(ctx context.Context, cid string, status Status, reason string, fit func(Entry) error) (Entry, error) {
	return r.update(ctx, func(tx *statecore.Tx) (Entry, error) {
		e, err := find(tx.View, cid)
		if err != nil {
			return e, err
		} else if e.Status == Revoked {
			return e, fmt.Errorf("%w: its publisher has revoked it", ErrUnfit)
		} else if err := fit(e); err != nil {
			return e, err
		}
		e.ByOperator = true
		return moveStored(tx, e, status, reason)
	})
}

// moveStored is move for a capsule whose repair is not at hand.
func moveStored(tx *statecore.Tx, e Entry, status Status, reason string) (Entry, error) {
	if !atGate(status) {
		return move(tx, e, nil, status, reason)
	}
	envelope, err := envelopeOf(tx.View, e.CID)
	if err != nil {
		return e, err
	}
	sealed, err := capsule.Open(envelope)
	if err != nil {
		return e, err
	}
	return move(tx, e, sealed.Capsule.Repair, status, reason)
}

func atGate(s Status) bool { return s == Enforced || s == Shadow }

// move is the one place where a status changes, with the rules and the alert
// that go with it.
func move(tx *statecore.Tx, e Entry, repair []rules.Rule, status Status, reason string) (Entry, error) {
	from := e.Status
	e.Status, e.Reason = status, reason
	// What a person has withdrawn, and has not left yet, must not leave now.
	if status == Revoked || status == Rejected && e.ByOperator && from != Rejected {
		if _, err := outbox.Delete(tx, e.CID); err != nil {
			return e, err
		}
	}
	if status == from {
		return e, entries.Set(tx, e.CID, e)
	}
	e.Changed = time.Now().UTC()
	var err error
	if atGate(status) {
		origin := rules.Origin{Capsule: e.CID, Signer: string(e.Publisher)}
		for _, r := range repair {
			err = cmp.Or(err, tx.SetRule(statecore.Installed{Rule: r, Origin: origin, Shadow: status == Shadow}))
		}
	} else if atGate(from) {
		err = tx.RemoveRules(e.CID)
	}
	return e, cmp.Or(err, entries.Set(tx, e.CID, e), raise(tx, e, from))
}
