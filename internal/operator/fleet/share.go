package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// submissions has the members' capsules that the admin has been told of, each with the CID that it was promoted as, if it was.
const submissions table.Of[string] = "submission"

// submissionsIn returns the present members' capsules that wait for the admin, the oldest first.
func submissionsIn(v statecore.View, network string) (open []registry.Entry, _ error) {
	listed, err := membersOf(v, network)
	if err != nil {
		return nil, err
	}
	for _, m := range listed {
		if len(m.Keys) == 0 {
			continue
		}
		shared, err := registry.SharedBy(v, network, m.Keys[len(m.Keys)-1])
		if err != nil {
			return nil, err
		}
		for _, c := range shared {
			promoted, _, err := submissions.Get(v, c.CID)
			if err != nil {
				return nil, err
			}
			dismissed := c.Status == registry.Superseded || c.Status == registry.Rejected && c.Basis == registry.ByOperator
			if promoted == "" && !dismissed && slices.Contains(m.Keys, c.Publisher) {
				open = append(open, c.Entry)
			}
		}
	}
	slices.SortStableFunc(open, func(a, b registry.Entry) int { return a.Received.Compare(b.Received) })
	return open, nil
}

// Sending says how capsules go out.
type Sending struct {
	To []string `json:"to,omitempty"`
	// Confirm has the values from the node's runs that a person lets them spell out.
	Confirm []string `json:"confirm,omitempty"`
	// Staged starts a rollout in shadow.
	Staged bool `json:"staged,omitempty"`
}

// Sent is what has become of some rules.
type Sent struct {
	Rules []immune.RuleChange `json:"rules"`
	To    []string            `json:"to"`
	// Rollout is the name of the one that has started, if any.
	Rollout string `json:"rollout,omitempty"`
	// Warnings say what will keep them from being enforced at once.
	Warnings []string `json:"warnings"`
}

// A Promotion names a submission by its CID or its title.
type Promotion struct {
	Network    string   `json:"network,omitempty"`
	Submission string   `json:"submission"`
	Confirm    []string `json:"confirm,omitempty"`
	Staged     bool     `json:"staged,omitempty"`
}

// Promote publishes a member's capsule as the admin's own, so that the member can no longer take it back.
// Unless it is staged, the hub enforces it too.
func (d *Desk) Promote(ctx context.Context, p Promotion) (none Sent, _ error) {
	fleet, err := d.own(ctx, p.Network)
	if err != nil {
		return none, err
	}
	e, err := statecore.Read(ctx, d.Store, func(v statecore.View) (registry.Entry, error) { return findSubmission(v, fleet, p.Submission) })
	if err != nil {
		return none, err
	}
	sealed, err := d.resealed(ctx, e)
	if err != nil {
		return none, err
	}
	how := Sending{To: []string{fleet.Name}, Confirm: p.Confirm, Staged: p.Staged}
	if d.Registry.NeedsSignOff() {
		if _, err := d.Registry.Keep(ctx, sealed); err != nil {
			return none, err
		}
		return none, fmt.Errorf(
			"%w: sign_off is set, so it is kept as the draft %.16s; have that signed, and publish it",
			registry.ErrUnfit,
			sealed.CID,
		)
	}
	sent, err := d.send(ctx, e.Title, []*capsule.Sealed{sealed}, []registry.Network{fleet.Network}, how)
	if err != nil {
		return none, err
	}
	sent.Rules = []immune.RuleChange{{Rule: e.Title, Change: immune.Added, CID: sealed.CID}}
	if sealed.Capsule.Supersedes != "" {
		sent.Rules[0].Change = immune.Changed
	}
	if err := d.Store.Update(ctx, func(tx *statecore.Tx) error { return submissions.Set(tx, e.CID, sealed.CID) }); err != nil || p.Staged {
		return sent, err
	}
	return sent, d.keepUp(ctx, sealed.CID)
}

func findSubmission(v statecore.View, fleet Membership, name string) (none registry.Entry, _ error) {
	open, err := submissionsIn(v, fleet.ID)
	if err != nil {
		return none, err
	}
	const shortestCID = 10
	name = strings.TrimSpace(name)
	// A title is a member's to choose, so it never stands in for what looks like a CID.
	isCID := strings.HasPrefix(strings.ToLower(name), "bafk") && len(name) >= shortestCID
	open = slices.DeleteFunc(open, func(e registry.Entry) bool {
		return isCID && !strings.HasPrefix(e.CID, strings.ToLower(strings.TrimRight(name, "…"))) || !isCID && e.Title != name
	})
	switch len(open) {
	case 0:
		return none, fault.New(statecore.ErrNotFound, "%s has no submission %.80q; see: thymus fleet", fleet.Name, name)
	case 1:
		return open[0], nil
	}
	return none, invalid("%d submissions go by %.80q; name one by its CID, which thymus fleet shows", len(open), name)
}

// resealed refuses what no member would enforce.
func (d *Desk) resealed(ctx context.Context, e registry.Entry) (*capsule.Sealed, error) {
	stored, err := d.Registry.Get(ctx, e.CID)
	if err != nil {
		return nil, err
	}
	report, err := d.Examine(ctx, stored.Envelope)
	if err != nil {
		return nil, err
	}
	sound := slices.Contains([]capsule.Verdict{capsule.Passed, capsule.Untested, capsule.NeedsReview}, report.Verdict)
	if !sound && (report.Verdict != capsule.Autoimmune || harness.Obstruction(report.Tolerance) != "") {
		return nil, fmt.Errorf("%w: its verdict here is %s: %s", registry.ErrUnfit, report.Verdict, report.Reason())
	}
	theirs, err := capsule.Open(stored.Envelope)
	if err != nil {
		return nil, err
	}
	earlier, err := d.promotedBefore(ctx, e)
	if err != nil {
		return nil, err
	}
	return d.Reseal(ctx, theirs, earlier)
}

// promotedBefore returns the admin's capsule for the version that a submission corrects, or "".
// It follows only its author's capsules, so that a member cannot displace anyone else's rule.
func (d *Desk) promotedBefore(ctx context.Context, e registry.Entry) (string, error) {
	for cid := e.Supersedes; cid != ""; {
		old, err := d.Registry.Get(ctx, cid)
		if errors.Is(err, statecore.ErrNotFound) {
			break
		}
		if err != nil || old.Publisher != e.Publisher {
			return "", err
		}
		promoted, err := statecore.Read(ctx, d.Store, func(v statecore.View) (string, error) {
			as, _, err := submissions.Get(v, cid)
			return as, err
		})
		if promoted != "" || err != nil {
			return promoted, err
		}
		cid = old.Supersedes
	}
	return "", nil
}

// A RuleSet is rules to publish, each as a capsule.
type RuleSet struct {
	// Name is that of their rollout, if they are several.
	Name  string        `json:"name,omitempty"`
	Rules []WrittenRule `json:"rules"`
	Sending
}

// A WrittenRule with no examples needs a run in the node's history that it stops.
type WrittenRule struct {
	Rule     rules.Rule         `json:"rule"`
	Examples []ruletest.Example `json:"examples,omitempty"`
}

// PublishRules publishes those that are new or changed. A changed one supersedes its capsule. A refusal comes before any goes out.
func (d *Desk) PublishRules(ctx context.Context, set RuleSet) (none Sent, _ error) {
	var changes []immune.RuleChange
	var fresh []*capsule.Sealed
	var unchanged []string
	to, err := d.DestinationsOfNew(ctx, set.To...)
	if err != nil {
		return none, err
	}
	for _, r := range set.Rules {
		built, err := d.build(ctx, r)
		if err != nil {
			return none, err
		}
		change, sealed, err := d.Revise(ctx, built.Sealed, to)
		if err != nil {
			return none, err
		}
		changes = append(changes, change)
		if sealed != nil {
			fresh = append(fresh, sealed)
		} else if !set.Staged {
			unchanged = append(unchanged, change.CID)
		}
	}
	if err := d.refuseMidRollout(ctx, unchanged); err != nil {
		return none, err
	}
	if len(set.Rules) == 1 {
		set.Name = set.Rules[0].Rule.Name
	}
	sent, err := d.send(ctx, set.Name, fresh, to, set.Sending)
	sent.Rules = changes
	return sent, err
}

func (d *Desk) build(ctx context.Context, r WrittenRule) (*immune.Built, error) {
	p, err := rules.Compile(r.Rule)
	if err != nil {
		return nil, invalid("rule %.80q: %v", r.Rule.Name, err)
	}
	if err := immune.CheckPrevents(p); err != nil {
		return nil, err
	}
	if len(r.Examples) > 0 {
		return immune.BuildFromExamples(ctx, immune.Recipe{Failure: p}, r.Examples, d.Registry.Key())
	}
	built, err := d.BuildFromHistory(ctx, immune.Recipe{Failure: p})
	if errors.Is(err, immune.ErrRefused) {
		err = fmt.Errorf("%w; give it a failing example in NAME.test.yaml beside its file, or import a run that it stops", err)
	}
	return built, err
}

func (d *Desk) send(ctx context.Context, name string, all []*capsule.Sealed, to []registry.Network, how Sending) (sent Sent, _ error) {
	for _, n := range to {
		sent.To = append(sent.To, n.Name)
	}
	var cids, superseded []string
	for _, sealed := range all {
		if err := d.CheckPublishing(ctx, sealed, how.Confirm, to); err != nil {
			return sent, fmt.Errorf("%.80q: %w", sealed.Capsule.Title, err)
		}
		cids = append(cids, sealed.CID)
		superseded = append(superseded, sealed.Capsule.Supersedes)
	}
	if err := d.refuseMidRollout(ctx, superseded); err != nil || len(all) == 0 {
		return sent, err
	}
	publish := func() error {
		for _, sealed := range all {
			if _, _, err := d.PublishConfirmed(ctx, sealed.Bytes, how.Confirm, sent.To...); err != nil {
				return err
			}
		}
		return nil
	}
	var err error
	if how.Staged {
		sent.Rollout, err = name, d.Stage(ctx, name, cids, to, publish)
	} else if err = publish(); err == nil {
		err = d.keepUp(ctx, cids...)
	}
	if err != nil {
		return sent, err
	}
	sent.Warnings, err = d.Warnings(ctx, to, all...)
	return sent, err
}

// Warnings says what will keep capsules that have just been published from being enforced at once.
func (d *Desk) Warnings(ctx context.Context, to []registry.Network, all ...*capsule.Sealed) (warnings []string, _ error) {
	places, err := d.Places(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range places {
		if p.ID == registry.Public || !slices.Contains(to, p.Network) {
			continue
		}
		switch {
		case p.Removed:
			warnings = append(warnings, "this node has been removed from "+p.Name+", so nobody there will get it")
		case !d.InTouch(p):
			warnings = append(warnings, "it leaves once the running node has reached the hub of "+p.Name)
		case p.IsHub || p.Hub == "":
			warning, err := statecore.Read(ctx, d.Store, func(v statecore.View) (string, error) { return d.pastTheLimit(v, p.Membership) })
			if err != nil {
				return nil, err
			}
			warnings = append(warnings, warning)
		}
	}
	for _, sealed := range all {
		if slices.ContainsFunc(sealed.Capsule.Repair, func(r rules.Rule) bool { return r.Action == rules.Patch }) {
			const patches = "%.80q has a patch, so it stays in shadow on each node until its operator adopts it"
			warnings = append(warnings, fmt.Sprintf(patches, sealed.Capsule.Title))
		}
	}
	return slices.DeleteFunc(warnings, func(w string) bool { return w == "" }), nil
}

// pastTheLimit takes a member that sends no report to have the default one.
func (d *Desk) pastTheLimit(v statecore.View, fleet Membership) (string, error) {
	s, err := d.survey(v, fleet)
	if err != nil {
		return "", err
	}
	today := 0
	for _, r := range s.rules {
		if time.Since(r.received) < 24*time.Hour {
			today++
		}
	}
	var limited []string
	lowest := today
	for _, m := range s.members {
		limit := registry.DefaultDailyEnforcements
		if m.report != nil {
			limit = m.report.DailyLimit
		}
		if limit < today {
			limited, lowest = append(limited, m.Name), min(lowest, limit)
		}
	}
	if !fleet.IsHub && today > registry.DefaultDailyEnforcements {
		limited, lowest = []string{"its members"}, registry.DefaultDailyEnforcements
	}
	if len(limited) == 0 {
		return "", nil
	}
	return fmt.Sprintf("%s have gone to %s in 24 hours, and %s may enforce as few as %d a day; the rest wait there in shadow",
		term.Count(today, "capsule"), fleet.Name, few(limited), lowest), nil
}
