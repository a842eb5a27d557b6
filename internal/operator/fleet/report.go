package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/base/version"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Report is counts and states. It has no text from an agent or an operator, and names no rule but the admin's own.
type Report struct {
	Release   string  `json:"release"`
	Agents    []Agent `json:"agents"`
	Suspended bool    `json:"suspended"`
	// Enforced counts all the rules at the gate, and Stopped the events that they have denied, held or mended since the node joined.
	Enforced   int `json:"enforced"`
	Stopped    int `json:"stopped"`
	DailyLimit int `json:"daily_limit"`
	// Rules has the capsules that the admin has published to the network.
	Rules []RuleReport `json:"rules"`
}

// An Agent is a coding agent that is on the machine.
type Agent struct {
	Host    string `json:"host"`
	Guarded bool   `json:"guarded"`
}

type RuleReport struct {
	CID string `json:"cid"`
	// State is the capsule's status, or else suspended, asks (after a storm) or waiting (for the daily limit).
	State     string `json:"state"`
	Stopped   int    `json:"stopped,omitempty"`
	WouldStop int    `json:"would_stop,omitempty"`
	// PastRuns counts the runs, not marked as failed, that it hit in its retest. It is rounded down to a power of ten.
	PastRuns int `json:"past_runs,omitempty"`
	// During a rollout, Runs counts the recent ones in its scope that are not marked as failed, and RunsHit those that it hit.
	Runs    int `json:"runs,omitempty"`
	RunsHit int `json:"runs_hit,omitempty"`
}

// The states of a rule that are no capsule's status.
const (
	suspended = "suspended"
	asks      = "asks"
	waiting   = "waiting"
)

func (r RuleReport) inForce() bool { return r.State == string(registry.Enforced) || r.State == asks }

func (r RuleReport) refused() bool {
	return r.State == string(registry.Held) || r.State == string(registry.Rejected)
}

const (
	maxRules  = 2000
	maxAgents = 32
	maxCount  = 1 << 40
	maxRuns   = 10_000
)

// word keeps a member's text, which a hub shows, to what the release itself writes.
var word = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.+-]{0,39}$`)

func (r *Report) check() error {
	if len(r.Rules) > maxRules || len(r.Agents) > maxAgents {
		return fmt.Errorf("it may have %d rules and %d agents", maxRules, maxAgents)
	}
	words, counts := []string{r.Release}, []int{r.Enforced, r.Stopped, r.DailyLimit}
	for _, a := range r.Agents {
		words = append(words, a.Host)
	}
	seen := map[string]bool{}
	for _, rule := range r.Rules {
		if cid, err := capsule.ParseCID(rule.CID); err != nil || cid != rule.CID || seen[cid] {
			return errors.New("each rule must have a CID of its own")
		}
		if rule.RunsHit > rule.Runs || rule.Runs > maxRuns {
			return errors.New("it counts more runs than there can be")
		}
		seen[rule.CID] = true
		words = append(words, rule.State)
		counts = append(counts, rule.Stopped, rule.WouldStop, rule.PastRuns, rule.Runs, rule.RunsHit)
	}
	if slices.ContainsFunc(words, func(w string) bool { return !word.MatchString(w) }) {
		return errors.New("a release, an agent and a state must each be one short word")
	}
	if slices.Min(counts) < 0 || int64(slices.Max(counts)) > maxCount {
		return errors.New("a count is out of range")
	}
	return nil
}

// Report returns what the node would tell a hub now.
func (d *Desk) Report(ctx context.Context, m Membership) (*Report, error) {
	r := &Report{Release: version.Number, Rules: []RuleReport{}}
	var installed []statecore.Installed
	err := d.Store.View(ctx, func(v statecore.View) (err error) {
		if installed, err = v.Rules(); err != nil {
			return err
		}
		if r.Suspended, err = v.Suspended(); err != nil {
			return err
		}
		if r.DailyLimit, err = d.Registry.DailyLimit(v, m.Admin); err != nil {
			return err
		}
		return d.reportRules(v, m, r)
	})
	if err != nil {
		return nil, err
	}
	for _, rule := range installed {
		if !rule.Shadow && rule.Action != rules.Watch {
			r.Enforced++
		}
	}
	r.Agents = d.surveyAgents(installed, r.Enforced)
	return r, nil
}

func (d *Desk) reportRules(v statecore.View, m Membership, r *Report) error {
	stops, err := v.Ledger().StopsSince(m.Since)
	if err != nil {
		return err
	}
	r.Stopped = stops.Events
	shared, err := registry.SharedBy(v, m.ID, m.Admin)
	if err != nil {
		return err
	}
	latest, err := d.roster(v, m.ID)
	if err != nil {
		return err
	}
	staged, recent := latest.Withheld(""), &recentWork{View: v}
	for _, c := range shared[max(0, len(shared)-maxRules):] {
		own := func(cid, _ string, _ bool) bool { return cid == c.CID || cid == c.AtGate && cid != "" }
		rule := RuleReport{CID: c.CID, State: stateOf(c, r.Suspended), PastRuns: c.Counts.Conflicts}
		rule.Stopped, rule.WouldStop = countStops(stops, own)
		if slices.Contains(staged, c.CID) {
			if rule.Runs, rule.RunsHit, err = recent.runs(c.Changed, c.Scope, own); err != nil {
				return err
			}
		}
		r.Rules = append(r.Rules, rule)
	}
	return nil
}

func stateOf(c registry.Shared, isSuspended bool) string {
	switch {
	case c.Status == registry.Enforced && isSuspended:
		return suspended
	case c.Eased:
		return asks
	case c.Waiting:
		return waiting
	}
	return string(c.Status)
}

func countStops(stops ledger.Stops, among ledger.Among) (stopped, inShadow int) {
	for _, s := range stops.ByRule {
		switch {
		case !among(s.Capsule, s.Rule, s.Shadow):
		case s.Shadow:
			inShadow += s.Count
		default:
			stopped += s.Count
		}
	}
	return stopped, inShadow
}

// recentWork reads it only if it is asked, and then once.
type recentWork struct {
	statecore.View
	read *ledger.RecentWork
}

func (w *recentWork) runs(since time.Time, scope rules.Match, among ledger.Among) (runs, hit int, _ error) {
	if w.read == nil {
		read, err := w.Ledger().RecentWork()
		if err != nil {
			return 0, 0, err
		}
		w.read = &read
	}
	aliases, err := w.Aliases()
	if err != nil {
		return 0, 0, err
	}
	p, err := rules.Compile(rules.Rule{Name: "scope", Match: scope, Action: rules.Watch})
	if err != nil {
		return 0, 0, err
	}
	runs, hit = w.read.Runs(since, rules.NewSet(aliases, p).InScope, among)
	return runs, hit, nil
}

// An agentSurvey is the last look at the agents' settings, which may read transcripts and so is not repeated at once.
type agentSurvey struct {
	found    []Agent
	enforced int
	until    time.Time
}

func (d *Desk) surveyAgents(installed []statecore.Installed, enforced int) []Agent {
	d.mu.Lock()
	last := d.agents
	d.mu.Unlock()
	if last.enforced == enforced && time.Now().Before(last.until) {
		return last.found
	}
	started, found := time.Now(), []Agent{}
	if d.Agents != nil {
		for _, host := range d.Agents(installed) {
			found = append(found, Agent{Host: host.Name, Guarded: host.Problem == ""})
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.agents = agentSurvey{found, enforced, time.Now().Add(min(100*time.Since(started), 2*Heartbeat))}
	return found
}

func sentFile(network string) string { return datadir.Fleet + "/" + network + ".sent.json" }

// A Ref names one of the node's networks that has a hub. It may be empty if there is one.
type Ref struct {
	Network string `json:"network,omitempty"`
}

// Sent returns the last report that a member's hub has taken.
func (d *Desk) Sent(ctx context.Context, ref Ref) (r Report, _ error) {
	m, err := statecore.Read(ctx, d.Store, func(v statecore.View) (Membership, error) { return choose(v, ref.Network) })
	if err != nil {
		return r, err
	}
	data, err := d.Store.Files().Read(sentFile(m.ID))
	if errors.Is(err, fs.ErrNotExist) {
		return r, fault.New(statecore.ErrNotFound, "this node has sent no report in %s", m.Name)
	}
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(data, &r)
	return r, err
}
