package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// decide is the adoption table.
func decide(verdict capsule.Verdict, t retest, basis Basis) (Status, string) {
	thin := verdict == capsule.Untested || verdict == capsule.NeedsReview
	switch {
	case verdict == capsule.Passed && basis == "":
		return Shadow, "it passed, and its publisher is not trusted"
	case verdict == capsule.Passed && t.Patches:
		return Shadow, "it passed, and only an operator can adopt a patch"
	case verdict == capsule.Passed && basis == ByQuorum:
		return Enforced, "it passed, and enough trusted nodes enforce it"
	case verdict == capsule.Passed:
		return Enforced, "it passed, and its publisher is trusted"
	case thin && basis == ByAdmin && t.Sound && !t.Patches:
		return Enforced, "an admin key signed it, although " + t.Reason
	case verdict == capsule.Untested:
		return Shadow, t.Reason
	case verdict == capsule.NeedsReview || verdict == capsule.Unsupported:
		return Held, t.Reason
	}
	return Rejected, t.Reason
}

// strangerHits is how many hits the report on a stranger's capsule keeps, as the disk is shared.
const strangerHits = 10

// Conclude records a retest, and moves the capsule as its verdict says. Only
// this and the operator can enforce one.
func (r *Registry) Conclude(ctx context.Context, job Job, report *capsule.Report) (Entry, error) {
	return r.update(ctx, func(tx *statecore.Tx) (*record, error) {
		c, err := find(tx.View, job.Sealed.CID)
		if err != nil {
			return nil, err
		} else if err := job.dequeue(tx); err != nil || c.Retest.Began > job.began {
			return c, err // a later retest has ended first
		}
		c.sealed, c.Verdict = job.Sealed, report.Verdict
		c.Retest = retest{
			Began: job.began, Reason: report.Reason(), Counts: capsule.CountsOf(report),
			Sound:   slices.ContainsFunc(report.Stages, func(s capsule.Stage) bool { return s.Name == "regressions" && s.OK }),
			Patches: slices.ContainsFunc(job.Sealed.Capsule.Repair, func(r rules.Rule) bool { return r.Action == rules.Patch }),
		}
		kept := *report
		if t := kept.Tolerance; !job.Trusted && t != nil && len(t.Hits) > strangerHits {
			kept.Tolerance = new(*t)
			kept.Tolerance.Hits, kept.Tolerance.MoreHits = t.Hits[:strangerHits], t.MoreHits+len(t.Hits)-strangerHits
		}
		if err := cmp.Or(c.describe(tx, job.Sealed), reports.Set(tx, c.CID, kept)); err != nil {
			return c, err
		}
		return c, cmp.Or(r.follow(tx, c, job.Trusted), job.await(tx, c, report.Tolerance))
	})
}

// follow gives a capsule the status that its new verdict leads to.
func (r *Registry) follow(tx *statecore.Tx, c *record, testedAsTrusted bool) error {
	if revoked, err := r.applyRevocation(tx, c); revoked || err != nil {
		return err
	} else if !c.automatic() {
		return r.move(tx, c, c.Status, c.Reason)
	}
	by, err := r.vouch(tx.View, &c.Entry)
	if err != nil {
		return err
	} else if by.basis != "" && !testedAsTrusted {
		// Trust came during the retest, which therefore had no local tests.
		return cmp.Or(c.save(tx), enqueue(tx, c.CID, true))
	}
	if c.Basis == "" && by.basis != "" { // it is a stranger's no longer
		if err := r.refundCapsule(tx, c.CID); err != nil {
			return err
		}
	}
	c.Basis = by.basis
	status, reason := decide(c.Verdict, c.Retest, by.basis)
	if twin, vetoed, err := vetoes.Get(tx.View, c.Remedy); err != nil {
		return err
	} else if vetoed && status != Rejected {
		status, reason = Rejected, rejectedAs(twin)
	}
	if correction, err := correctionOf(tx.View, c); err != nil {
		return err
	} else if correction != nil && correction.Effect.strength() >= status.strength() {
		return r.move(tx, c, Superseded, "its publisher has corrected it, in "+correction.CID)
	}
	if status == Enforced {
		if allowed, err := r.spendEnforcement(tx, c, by.root); err != nil {
			return err
		} else if !allowed {
			status, reason = Shadow, fmt.Sprintf("it waits its turn, as one key may enforce %d capsules a day; adopt it to skip the wait", r.policy.DailyEnforcements)
		}
	}
	if weather, _, err := storms.Get(tx.View, c.Remedy); err != nil {
		return err
	} else if weather.Eased && status == Enforced {
		reason = weather.reason()
	}
	return r.move(tx, c, status, reason)
}

// review takes account of a change in who vouches for a capsule. Less trust
// demotes it at once, and more has it retested first.
func (r *Registry) review(tx *statecore.Tx, c *record) error {
	if revoked, err := r.applyRevocation(tx, c); revoked || err != nil {
		return err
	}
	by, err := r.vouch(tx.View, &c.Entry)
	switch {
	case err != nil:
		return err
	case !c.automatic() || by.basis == c.Basis:
		return r.attest(tx, c)
	case c.Status == Enforced:
		c.Basis = by.basis
		status, reason := decide(c.Verdict, c.Retest, by.basis)
		if status != Enforced {
			reason = "what vouched for it no longer does"
		}
		return r.move(tx, c, status, reason)
	case by.basis != "":
		return enqueue(tx, c.CID, true)
	}
	c.Basis = ""
	return r.move(tx, c, c.Status, c.Reason)
}

// Adopt enforces a capsule on the operator's word. It must have passed the
// stages that every node runs alike; force overrules the verdict autoimmune.
func (r *Registry) Adopt(ctx context.Context, cid string, force bool) (Entry, error) {
	return r.choose(ctx, cid, func(tx *statecore.Tx, c *record) error {
		if !c.Retest.Sound || c.Verdict == capsule.RegressionFailed {
			return fmt.Errorf("%w: its verdict is %s: %s", ErrUnfit, cmp.Or(c.Verdict, "not in yet"), cmp.Or(c.Retest.Reason, "retest it"))
		} else if c.Verdict == capsule.Autoimmune && !force {
			return fmt.Errorf("%w: it is autoimmune, and would stop most healthy work in its scope; force overrules that", ErrUnfit)
		}
		c.Basis = ByOperator
		return cmp.Or(vetoes.Remove(tx, c.Remedy), r.move(tx, c, Enforced, "adopted by the operator"), r.endStorm(tx, c))
	})
}

// vetoes has, for each remedy that the operator has turned down, the capsule that they named.
const vetoes table.Of[string] = "veto"

func rejectedAs(twin string) string { return "the operator has rejected the same repair, in " + twin }

// Reject takes a capsule's rules away from the gate and keeps them away, also
// when other publishers report the same. A stranger's capsule is rejected alone.
// If it was published from here, it is no longer offered.
func (r *Registry) Reject(ctx context.Context, cid string) (Entry, error) {
	return r.choose(ctx, cid, func(tx *statecore.Tx, c *record) error {
		if c.Remedy != "" && (c.Status == Enforced || c.automatic() && c.Basis != "") {
			twins, err := twinsOf(tx.View, c)
			for _, twin := range twins {
				if twin.Basis == ByOperator {
					twin.Basis = ""
				}
				err = cmp.Or(err, r.move(tx, twin, Rejected, rejectedAs(c.CID)))
			}
			if err = cmp.Or(err, vetoes.Set(tx, c.Remedy, c.CID)); err != nil {
				return err
			}
		}
		c.Basis = ByOperator
		return cmp.Or(withdraw(tx, c), r.move(tx, c, Rejected, "rejected by the operator"))
	})
}

func (r *Registry) choose(ctx context.Context, cid string, do func(*statecore.Tx, *record) error) (Entry, error) {
	return r.update(ctx, func(tx *statecore.Tx) (*record, error) {
		c, err := find(tx.View, cid)
		if err != nil {
			return nil, err
		}
		if err := refuseRevoked(tx.View, &c.Entry); err != nil {
			return c, err
		}
		if err := do(tx, c); err != nil {
			return c, err
		}
		return c, r.refundCapsule(tx, c.CID)
	})
}

// move is the one place where a status changes, with all that goes with it.
func (r *Registry) move(tx *statecore.Tx, c *record, status Status, reason string) error {
	from := c.Status
	c.Status, c.Reason = status, reason
	if err := cmp.Or(r.place(tx, c), noteCorrection(tx, c), noteEnforced(tx, c, from)); err != nil {
		return err
	}
	if status != from {
		c.Changed = time.Now().UTC()
		if err := r.announce(tx, c, from); err != nil {
			return err
		}
	}
	return cmp.Or(c.save(tx), r.attest(tx, c))
}
