package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A View is a fleet as its hub knows it. A member knows only its own standing.
type View struct {
	Network     string           `json:"network"`
	Self        Standing         `json:"self"`
	Members     []Member         `json:"members"`
	Rules       []SharedRule     `json:"rules"`
	Submissions []registry.Entry `json:"submissions"`
	Invitations []Invitation     `json:"invitations"`
	// SecretOpen is set while anyone who has the network's earlier secret is a member.
	SecretOpen bool `json:"secret_open"`
}

// A Member is as its last report says, which is only its word.
type Member struct {
	Name     string     `json:"name"`
	ID       capsule.ID `json:"id,omitempty"`
	Peer     string     `json:"peer"`
	Joined   time.Time  `json:"joined"`
	LastSeen time.Time  `json:"last_seen,omitzero"`
	// Troubles is empty if all is well, or if nothing is known.
	Troubles []string `json:"troubles"`

	// Reports is set if there is one, and what follows is from it.
	Reports   bool    `json:"reports"`
	Release   string  `json:"release,omitempty"`
	Agents    []Agent `json:"agents"`
	Suspended bool    `json:"suspended"`
	// Enforced counts the shared rules in force there, and Behind those that it lacks, waits for, or should have dropped.
	Enforced int `json:"enforced"`
	Behind   int `json:"behind"`
	// AllRules and Stopped take in its own rules too.
	AllRules int `json:"all_rules"`
	Stopped  int `json:"stopped"`

	passID string
	report *Report
}

// A member's troubles.
const (
	Quiet     = "quiet"
	Muted     = "muted"
	Unguarded = "unguarded"
	Suspended = "suspended"
	Behind    = "behind"
	Limited   = "limited"
	Refusing  = "refusing"
	OnSecret  = "on-secret"
)

// State is the troubles in a few words.
func (m Member) State() string {
	switch {
	case len(m.Troubles) > 0:
		return strings.Join(m.Troubles, ", ")
	case !m.Reports:
		return "no reports"
	}
	return "ok"
}

// Guarded lists its coding agents, each with NOT before it if calls get past the gate.
func (m Member) Guarded() string {
	var hosts []string
	for _, a := range m.Agents {
		if !a.Guarded {
			a.Host = "NOT " + a.Host
		}
		hosts = append(hosts, a.Host)
	}
	return cmp.Or(strings.Join(hosts, ", "), "none found")
}

// A SharedRule is a capsule of the admin's, over all members.
type SharedRule struct {
	CID   string `json:"cid"`
	Title string `json:"title"`
	// Superseded ones are listed while any member enforces them.
	Superseded bool `json:"superseded,omitempty"`
	Evidence

	received time.Time
}

// Evidence is what rules have done so far.
type Evidence struct {
	// These count members: those that have it, that enforce it, and that have held or rejected it.
	Members   int `json:"members"`
	Enforcing int `json:"enforcing"`
	Refusing  int `json:"refusing"`
	// The rest are the sums of their reports.
	Stopped   int `json:"stopped"`
	WouldStop int `json:"would_stop"`
	PastRuns  int `json:"past_runs"`
	Runs      int `json:"runs"`
	RunsHit   int `json:"runs_hit"`

	// runsStopped of runsEnforced are those on the members that enforce it.
	runsEnforced, runsStopped int
}

func (e *Evidence) add(r RuleReport) {
	e.Members++
	e.Stopped += r.Stopped
	e.WouldStop += r.WouldStop
	e.PastRuns += r.PastRuns
	e.Runs += r.Runs
	e.RunsHit += r.RunsHit
	if r.refused() {
		e.Refusing++
	}
	if r.inForce() {
		e.Enforcing++
		e.runsEnforced += r.Runs
		e.runsStopped += r.RunsHit
	}
}

// A survey is the members' reports, set against what the hub has published.
type survey struct {
	members []Member
	// rules has all that is not revoked, and current counts those that every member should have.
	rules   []*SharedRule
	byCID   map[string]*SharedRule
	current int
}

func (d *Desk) survey(v statecore.View, fleet Membership) (*survey, error) {
	shared, err := registry.SharedBy(v, fleet.ID, d.ID())
	if err != nil {
		return nil, err
	}
	s := &survey{byCID: map[string]*SharedRule{}}
	for _, c := range shared {
		// One that was rejected here is offered no more, so a later member never gets it.
		s.byCID[c.CID] = &SharedRule{CID: c.CID, Title: c.Title, Superseded: c.Status == registry.Rejected, received: c.Received}
		s.rules = append(s.rules, s.byCID[c.CID])
	}
	for _, c := range shared {
		if old := s.byCID[c.Replaces]; old != nil {
			old.Superseded = true
		}
	}
	for _, r := range s.rules {
		if !r.Superseded {
			s.current++
		}
	}
	listed, err := membersOf(v, fleet.ID)
	sightings := d.board.all()
	for _, m := range listed {
		s.members = append(s.members, s.add(m, sightings[m.PassID], d.QuietAfter))
	}
	return s, err
}

func (s *survey) add(listed member, last sighting, quietAfter time.Duration) Member {
	m := Member{
		Name:     listed.Name,
		Peer:     listed.Peer,
		Joined:   listed.Joined,
		LastSeen: last.Seen,
		passID:   listed.PassID,
		report:   last.Report,
	}
	if len(listed.Keys) > 0 {
		m.ID = listed.Keys[len(listed.Keys)-1]
	}
	note := func(trouble string, has bool) {
		if has && !slices.Contains(m.Troubles, trouble) {
			m.Troubles = append(m.Troubles, trouble)
		}
	}
	note(OnSecret, listed.Pass == nil)
	note(Quiet, listed.Pass != nil && quietAfter > 0 && time.Since(cmp.Or(last.Seen, listed.Joined)) > quietAfter)
	note(Muted, last.Muted)
	r := last.Report
	if r == nil {
		return m
	}
	m.Reports, m.Release, m.Agents, m.Suspended = true, r.Release, r.Agents, r.Suspended
	m.AllRules, m.Stopped, m.Behind = r.Enforced, r.Stopped, s.current
	note(Unguarded, slices.ContainsFunc(r.Agents, func(a Agent) bool { return !a.Guarded }))
	note(Suspended, r.Suspended)
	for _, rule := range r.Rules {
		shared := s.byCID[rule.CID]
		if shared == nil {
			if rule.inForce() {
				m.Behind++ // it has not heard of a revocation
			}
			continue
		}
		shared.add(rule)
		if rule.inForce() {
			m.Enforced++
		}
		if !shared.Superseded && rule.State != waiting && rule.State != string(registry.Pending) {
			m.Behind--
		}
		note(Limited, rule.State == waiting)
		note(Refusing, rule.refused() && !shared.Superseded)
	}
	note(Behind, m.Behind > 0)
	return m
}

func (d *Desk) View(ctx context.Context, ref Ref) (View, error) {
	return statecore.Read(ctx, d.Store, func(v statecore.View) (view View, _ error) {
		fleet, err := choose(v, ref.Network)
		if err != nil {
			return view, err
		}
		view = View{Network: fleet.Name, Self: *d.Standing(fleet), SecretOpen: fleet.SecretOpen}
		if !fleet.IsHub {
			return view, nil
		}
		s, err := d.survey(v, fleet)
		if err != nil {
			return view, err
		}
		view.Members = s.members
		for _, r := range s.rules {
			if !r.Superseded || r.Enforcing > 0 {
				view.Rules = append(view.Rules, *r)
			}
		}
		if view.Submissions, err = submissionsIn(v, fleet.ID); err != nil {
			return view, err
		}
		invited, err := table.Values(invitations.List(v, key(fleet.ID, "")))
		view.Invitations = slices.DeleteFunc(invited, func(i Invitation) bool { return time.Now().After(i.Expires) })
		return view, err
	})
}

// A Detail is one member, with each shared rule as it stands there.
type Detail struct {
	Member
	Rules []TitledReport `json:"rules"`
}

type TitledReport struct {
	Title string `json:"title"`
	RuleReport
}

func (d *Desk) Show(ctx context.Context, ref MemberRef) (Detail, error) {
	return statecore.Read(ctx, d.Store, func(v statecore.View) (detail Detail, _ error) {
		fleet, err := chooseOwn(v, ref.Network)
		if err != nil {
			return detail, err
		}
		listed, err := memberNamed(v, fleet, ref.Name)
		if err != nil {
			return detail, err
		}
		s, err := d.survey(v, fleet)
		if err != nil {
			return detail, err
		}
		detail.Member = s.members[slices.IndexFunc(s.members, func(m Member) bool { return m.Peer == listed.Peer })]
		if detail.report == nil {
			return detail, nil
		}
		for _, r := range s.rules {
			rule := RuleReport{CID: r.CID, State: "missing"}
			if i := slices.IndexFunc(detail.report.Rules, func(own RuleReport) bool { return own.CID == r.CID }); i >= 0 {
				rule = detail.report.Rules[i]
			}
			if !r.Superseded || rule.inForce() {
				detail.Rules = append(detail.Rules, TitledReport{r.Title, rule})
			}
		}
		return detail, nil
	})
}
