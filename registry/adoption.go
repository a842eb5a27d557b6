package registry

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// strangerHits is how many hits the report on a stranger's capsule keeps, as the disk is shared.
const strangerHits = 10

// Conclude records a retest, and moves the capsule as its verdict says. Only
// this and the operator can enforce one.
func (r *Registry) Conclude(ctx context.Context, job Job, report *capsule.Report) (Entry, error) {
	return r.update(ctx, job.Sealed.CID, func(tx *statecore.Tx, c *record) error {
		if err := job.dequeue(tx); err != nil {
			return err
		}
		if c.Retest.Began > job.began {
			return nil // a later retest has ended first
		}
		c.sealed = job.Sealed
		c.Verdict = report.Verdict
		c.Retest = retest{
			Began: job.began, Reason: report.Reason(), Counts: capsule.CountsOf(report),
			Sound:   slices.ContainsFunc(report.Stages, func(s capsule.Stage) bool { return s.Name == "regressions" && s.OK }),
			Patches: slices.ContainsFunc(job.Sealed.Capsule.Repair, func(r rules.Rule) bool { return r.Action == rules.Patch }),
		}
		c.Retest.Slight = report.Verdict == capsule.Autoimmune && report.Tolerance != nil && harness.Obstruction(report.Tolerance) == ""
		kept := *report
		if t := kept.Tolerance; !job.Trusted && t != nil && len(t.Hits) > strangerHits {
			kept.Tolerance = new(*t)
			kept.Tolerance.Hits = t.Hits[:strangerHits]
			kept.Tolerance.MoreHits += len(t.Hits) - strangerHits
		}
		if err := c.describe(tx, job.Sealed); err != nil {
			return err
		}
		if err := reports.Set(tx, c.CID, kept); err != nil {
			return err
		}
		if err := r.applyVerdict(tx, c, job.Trusted); err != nil {
			return err
		}
		return job.await(tx, c, report.Tolerance)
	})
}

// applyVerdict puts a newly retested capsule to [decide], and carries out the outcome.
func (r *Registry) applyVerdict(tx *statecore.Tx, c *record, testedAsTrusted bool) error {
	if revoked, err := r.applyRevocation(tx, c); revoked || err != nil {
		return err
	}
	if !c.automatic() {
		return r.move(tx, c, c.Status, c.Reason)
	}
	by, err := r.vouch(tx.View, &c.Entry)
	if err != nil {
		return err
	}
	if by.basis != "" && !testedAsTrusted {
		// Trust came during the retest, which therefore had no local tests.
		if err := c.save(tx); err != nil {
			return err
		}
		return enqueue(tx, c.CID, true)
	}
	if c.Basis == "" && by.basis != "" { // it is a stranger's no longer
		if err := r.refundCapsule(tx, c.CID); err != nil {
			return err
		}
	}
	c.Basis = by.basis

	f, err := r.factsAbout(tx.View, c, by.root)
	if err != nil {
		return err
	}
	o := decide(f)
	if err := f.allowance.spend(tx, c, o); err != nil {
		return err
	}
	return r.move(tx, c, o.status, o.reason)
}

func (r *Registry) factsAbout(v statecore.View, c *record, voucher string) (f facts, err error) {
	f = facts{verdict: c.Verdict, retest: c.Retest, basis: c.Basis}
	if f.rejectedIn, _, err = vetoes.Get(v, c.RepairID); err != nil {
		return f, err
	}
	if f.correction, err = correctionOf(v, c); err != nil {
		return f, err
	}
	if f.allowance, err = r.allowanceFor(v, c, voucher); err != nil {
		return f, err
	}
	if f.fleet, err = r.isFleetAdmins(v, c); err != nil {
		return f, err
	}
	if f.withheld, err = isWithheld(v, c); err != nil {
		return f, err
	}
	f.storm, _, err = storms.Get(v, c.RepairID)
	return f, err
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
		o := decide(facts{verdict: c.Verdict, retest: c.Retest, basis: by.basis})
		if o.status != Enforced {
			o.reason = "what vouched for it no longer does"
		}
		return r.move(tx, c, o.status, o.reason)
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
		}
		if c.Verdict == capsule.Autoimmune && !force {
			return fmt.Errorf("%w: it is autoimmune, and would stop most healthy work in its scope; force overrules that", ErrUnfit)
		}
		c.Basis = ByOperator
		if err := vetoes.Remove(tx, c.RepairID); err != nil {
			return err
		}
		if err := r.move(tx, c, Enforced, "adopted by the operator"); err != nil {
			return err
		}
		return r.endStorm(tx, c)
	})
}

// Retire takes one of this node's own capsules from the gate, in favour of its correction.
// That does not happen by itself to a capsule which the operator has adopted.
func (r *Registry) Retire(ctx context.Context, cid, correction string) (Entry, error) {
	return r.choose(ctx, cid, func(tx *statecore.Tx, c *record) error {
		return r.move(tx, c, Superseded, "this node has corrected it, in "+correction)
	})
}

// vetoes has, for each repair that the operator has turned down, the capsule that they named.
const vetoes table.Of[string] = "veto"

func rejectedAs(cid string) string { return "the operator has rejected the same repair, in " + cid }

// Reject takes a capsule's rules away from the gate and keeps them away, also
// when other publishers report the same. A stranger's capsule is rejected alone, and so
// is one whose repair only another capsule enforces. If it was published from here, it is no longer offered.
func (r *Registry) Reject(ctx context.Context, cid string) (Entry, error) {
	return r.choose(ctx, cid, func(tx *statecore.Tx, c *record) error {
		reason := "rejected by the operator"
		twin, err := enforcedTwin(tx.View, c)
		switch {
		case err != nil:
			return err
		case twin != "":
			reason += ", which left the same repair enforced in " + twin
		case c.RepairID != "" && (c.Status == Enforced || c.automatic() && c.Basis != ""):
			if err := r.veto(tx, c); err != nil {
				return err
			}
		}
		c.Basis = ByOperator
		if err := withdraw(tx, c); err != nil {
			return err
		}
		return r.move(tx, c, Rejected, reason)
	})
}

// enforcedTwin returns the capsule that enforces c's repair although c does not, if there is one.
func enforcedTwin(v statecore.View, c *record) (cid string, _ error) {
	installed, _, err := installations.Get(v, c.RepairID)
	if c.Status == Enforced || !installed.Enforced {
		return "", err
	}
	return installed.CID, nil
}

// veto rejects c's repair in all other capsules, now and later.
func (r *Registry) veto(tx *statecore.Tx, c *record) error {
	duplicates, err := onStandby(tx.View, standbyPrefix(Shadow, c.RepairID), standbyPrefix(Enforced, c.RepairID))
	if err != nil {
		return err
	}
	for _, other := range duplicates {
		if other.CID == c.CID {
			continue
		}
		if other.Basis == ByOperator {
			other.Basis = ""
		}
		if err := r.move(tx, other, Rejected, rejectedAs(c.CID)); err != nil {
			return err
		}
	}
	return vetoes.Set(tx, c.RepairID, c.CID)
}

func (r *Registry) choose(ctx context.Context, cid string, do func(*statecore.Tx, *record) error) (Entry, error) {
	return r.update(ctx, cid, func(tx *statecore.Tx, c *record) error {
		if err := refuseRevoked(tx.View, &c.Entry); err != nil {
			return err
		}
		if err := do(tx, c); err != nil {
			return err
		}
		return r.refundCapsule(tx, c.CID)
	})
}

// move is the one place where a status changes, with all that goes with it.
func (r *Registry) move(tx *statecore.Tx, c *record, status Status, reason string) error {
	from := c.Status
	c.Status, c.Reason = status, reason
	c.Own = c.Own || from.isOwn() || status.isOwn()
	if err := r.syncRules(tx, c); err != nil {
		return err
	}
	if err := noteCorrection(tx, c); err != nil {
		return err
	}
	if status == Enforced && from != Enforced {
		if err := enforcedFrom.Set(tx, string(c.Publisher), true); err != nil {
			return err
		}
	}
	if status != from {
		c.Changed = time.Now().UTC()
		if err := r.announce(tx, c, from); err != nil {
			return err
		}
	}
	if err := c.save(tx); err != nil {
		return err
	}
	return r.attest(tx, c)
}

// A correction is a capsule that supersedes another of its publisher's. The old one
// stays in force until the correction's status here is at least as strong, so that
// a faulty correction leaves no gap.
type correction struct {
	CID    string `json:"cid"`
	Effect Status `json:"effect"`
}

// corrections are by the old CID, their publisher, their effect and their own CID.
const corrections table.Of[correction] = "correction"

func correctionPrefix(oldCID string, by capsule.ID, effect Status) string {
	return pair(pair(oldCID, by), effect) + "/"
}

// correctionOf returns the strongest correction of a capsule, or nil.
func correctionOf(v statecore.View, c *record) (*correction, error) {
	for _, effect := range []Status{Enforced, Shadow} {
		found, err := table.Values(corrections.Page(v, correctionPrefix(c.CID, c.Publisher, effect), "", 1))
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			return &found[0], nil
		}
	}
	return nil, nil
}

// noteCorrection has the capsule that c corrects looked at again, if c's effect has changed.
func noteCorrection(tx *statecore.Tx, c *record) error {
	if c.Supersedes == "" {
		return nil
	}
	// Whatever has become of c, its own correction stands in for it.
	effect, changed := c.Status, false
	later, err := correctionOf(tx.View, c)
	if err != nil {
		return err
	}
	if later != nil && later.Effect.strength() > effect.strength() {
		effect = later.Effect
	}
	for _, each := range []Status{Enforced, Shadow} {
		key := correctionPrefix(c.Supersedes, c.Publisher, each) + c.CID
		noted, err := corrections.Has(tx.View, key)
		if err == nil && noted != (each == effect) {
			changed = true
			if noted {
				err = corrections.Remove(tx, key)
			} else {
				err = corrections.Set(tx, key, correction{c.CID, effect})
			}
		}
		if err != nil {
			return err
		}
	}
	old, err := lookUp(tx.View, c.Supersedes)
	if !changed || old == nil || old.Publisher != c.Publisher {
		return err
	}
	return enqueue(tx, old.CID, old.Basis != "" || c.Basis != "")
}

func (c *record) alert(kind, severity, message string) alerts.Alert {
	return alerts.Alert{
		Kind: kind, Severity: severity, Message: message,
		CID: c.CID, Title: c.Title, Publisher: c.Publisher, Status: string(c.Status), Verdict: c.Verdict,
		Tools: alerts.ToolsOf(c.Scope),
	}
}

func raise(tx *statecore.Tx, c *record, kind, message string) error {
	return alerts.Raise(tx, c.alert(kind, alerts.Warning, message))
}

// singleAlerts is how many alerts about strangers' capsules come singly in an hour.
const singleAlerts = 20

// announce tells of a change of status, now or in the next digest.
func (r *Registry) announce(tx *statecore.Tx, c *record, from Status) (err error) {
	c.Muted = 0
	if c.Basis == "" && from != Enforced && !r.strangerAlerts.Allow() {
		c.Muted, err = head(tx.View)
		return err
	}
	alert := c.alert("capsule", alerts.Info, c.Reason)
	if c.Basis != ByOperator && (c.Status == Held || c.Status == Rejected) || from == Enforced && c.Status != Superseded {
		alert.Severity = alerts.Warning
	}
	alert.From = string(from)
	return alerts.Raise(tx, alert)
}

// digested has, under no key, the entry up to which digests have told.
const digested table.Of[int64] = "digested"

// digest raises one alert for all of strangers' capsules that have changed in silence.
func (r *Registry) digest(ctx context.Context) error {
	alert := alerts.Alert{Kind: "digest", Severity: alerts.Info, Counts: map[string]int{}}
	var upTo int64
	err := r.store.View(ctx, func(v statecore.View) error {
		told, _, err := digested.Get(v, "")
		if err != nil {
			return err
		}
		for {
			page, err := records.Since(v, max(told, upTo), pageSize)
			if len(page) == 0 || err != nil {
				return err
			}
			for _, c := range page {
				upTo = c.Seq
				if c.Value.Muted >= max(told, 1) {
					alert.Counts[string(c.Value.Status)]++
				}
			}
		}
	})
	if upTo == 0 || err != nil {
		return err
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(alert.Counts)) {
		parts = append(parts, fmt.Sprint(alert.Counts[status], " ", status))
	}
	alert.Message = "more capsules from strangers: " + strings.Join(parts, ", ")
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		if len(parts) > 0 {
			if err := alerts.Raise(tx, alert); err != nil {
				return err
			}
		}
		return digested.Set(tx, "", upTo)
	})
}
