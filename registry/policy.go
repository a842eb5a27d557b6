package registry

import (
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// facts are all that the adoption policy goes by.
type facts struct {
	verdict    capsule.Verdict
	retest     retest
	basis      Basis
	fleet      bool        // that is the admin of a fleet which this node was invited to
	withheld   bool        // its rollout has not reached this node
	rejectedIn string      // the capsule in which the operator has rejected the same repair, if any
	correction *correction // its publisher's strongest, if any
	allowance  allowance
	storm      storm
}

type outcome struct {
	status   Status
	reason   string
	deferred bool // it would be enforced, but for the daily limit
}

// decide is the adoption policy of docs/adoption.md and docs/trust.md. It applies to every
// capsule that is not revoked, built here, or decided by the operator.
func decide(f facts) outcome {
	// The verdict, and who vouches for the capsule, give a status.
	passed := f.verdict == capsule.Passed
	thin := f.verdict == capsule.Untested || f.verdict == capsule.NeedsReview
	thin = thin || f.fleet && f.retest.Slight
	status, reason := Rejected, f.retest.Reason
	switch {
	case passed && f.basis == "":
		status, reason = Shadow, "it passed, and its publisher is not trusted"
	case passed && f.retest.Patches:
		status, reason = Shadow, "it passed, and only an operator can adopt a patch"
	case passed && f.basis == ByQuorum:
		status, reason = Enforced, "it passed, and enough trusted nodes enforce it"
	case passed:
		status, reason = Enforced, "it passed, and its publisher is trusted"
	case thin && f.basis == ByAdmin && f.retest.Sound && !f.retest.Patches:
		status, reason = Enforced, "an admin key signed it, although "+reason
	case f.verdict == capsule.Untested:
		status = Shadow
	case f.verdict == capsule.NeedsReview || f.verdict == capsule.Unsupported:
		status = Held
	}

	// The operator's veto, a correction and the limits on damage can only lessen its effect.
	if f.rejectedIn != "" && status != Rejected {
		status, reason = Rejected, rejectedAs(f.rejectedIn)
	}
	if f.withheld && status == Enforced {
		status, reason = Shadow, "its rollout has not reached this node"
	}
	switch {
	case f.correction != nil && f.correction.Effect.strength() >= status.strength():
		status, reason = Superseded, "its publisher has corrected it, in "+f.correction.CID
	case status == Enforced && f.allowance.exhausted():
		reason = fmt.Sprintf("it waits its turn, as one key may enforce %d capsules a day; adopt it to skip the wait", f.allowance.limit)
		return outcome{status: Shadow, reason: reason, deferred: true}
	case status == Enforced && f.storm.Eased:
		reason = f.storm.reason()
	}
	return outcome{status: status, reason: reason}
}

const (
	// enforcements has the times of each voucher's latest automatic enforcements.
	enforcements table.Of[[]time.Time] = "enforcements"
	// deferred has the capsules that wait for one, by voucher and CID.
	deferred table.Of[string] = "deferred"
)

// lastDay keeps times that lie ahead too, so that turning the clock back frees nothing.
func lastDay(times []time.Time) []time.Time {
	return slices.DeleteFunc(times, func(t time.Time) bool { return time.Since(t) >= 24*time.Hour })
}

// An allowance is one voucher's daily limit, as it bears on one capsule.
type allowance struct {
	voucher string
	limit   int
	spent   []time.Time
	needed  bool // enforcing the capsule would put something new at the gate
}

func (r *Registry) allowanceFor(v statecore.View, c *record, voucher string) (allowance, error) {
	installed, _, err := installations.Get(v, c.RepairID)
	if err != nil {
		return allowance{}, err
	}
	exempt, err := isExempt(v, c.CID, voucher)
	if err != nil {
		return allowance{}, err
	}
	limit, err := r.dailyLimit(v, voucher)
	if err != nil {
		return allowance{}, err
	}
	times, _, err := enforcements.Get(v, voucher)
	return allowance{voucher, limit, lastDay(times), !c.Counted && !installed.Enforced && !exempt}, err
}

func (a allowance) exhausted() bool { return a.needed && len(a.spent) >= a.limit }

// spend counts a capsule that is enforced, and puts one that is deferred in line.
func (a allowance) spend(tx *statecore.Tx, c *record, o outcome) error {
	c.Deferred = o.deferred
	if o.deferred {
		return deferred.Set(tx, pair(a.voucher, c.CID), c.CID)
	}
	if o.status != Enforced || !a.needed {
		return nil
	}
	c.Counted = true
	return enforcements.Set(tx, a.voucher, append(a.spent, time.Now().UTC()))
}

// release queues as many waiting capsules as their vouchers may enforce by now.
func (r *Registry) release(tx *statecore.Tx) error {
	all, err := enforcements.List(tx.View, "")
	if err != nil {
		return err
	}
	for _, spent := range all {
		if err := redate(tx, spent); err != nil {
			return err
		}
		limit, err := r.dailyLimit(tx.View, spent.Key)
		if err != nil {
			return err
		}
		free := max(0, limit-len(lastDay(spent.Value)))
		due, err := deferred.Page(tx.View, pair(spent.Key, ""), "", free)
		if err != nil {
			return err
		}
		for _, each := range due {
			if err := deferred.Remove(tx, each.Key); err != nil {
				return err
			}
			if err := enqueue(tx, each.Value, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// redate counts as of now what was enforced before the clock was put back, so that it waits one day and no more.
func redate(tx *statecore.Tx, spent table.Record[[]time.Time]) error {
	now, ahead := time.Now().UTC(), false
	for i, t := range spent.Value {
		if t.After(now) {
			spent.Value[i] = now
			ahead = true
		}
	}
	if !ahead {
		return nil
	}
	return enforcements.Set(tx, spent.Key, spent.Value)
}
