package protection

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Agents are looked for in the last day's entries, up to so many in each of so many namespaces.
const (
	lately        = 24 * time.Hour
	maxEntries    = 1000
	maxNamespaces = 1000
)

// A Caller is an agent that has lately used the gate in one namespace. Its name may be empty. A coding agent's subagents count as itself.
type Caller struct {
	Namespace string    `json:"ns"`
	Agent     string    `json:"agent"`
	Last      time.Time `json:"last"`
	// Covered are the tools and types that it has used and that a rule could stop, and Uncovered the others.
	Covered   []string `json:"covered"`
	Uncovered []string `json:"uncovered"`
	// Protected is set if any is covered or, for a coding agent, if its commands would be.
	Protected bool `json:"protected"`
}

// Traffic is the callers, the unprotected first and then the latest.
type Traffic struct {
	Callers []Caller `json:"callers"`
	// Unread is set if more namespaces are in use than were looked at.
	Unread bool `json:"unread,omitempty"`
}

// A Survey finds the traffic. It reads a namespace again only once that, or the rules, may have changed.
type Survey struct {
	known *lru.Cache[surveyed, []Caller]
}

type surveyed struct {
	ns             string
	head, nodeHead int64
}

func NewSurvey() *Survey {
	known, _ := lru.New[surveyed, []Caller](2 * maxNamespaces) // the size is valid
	return &Survey{known}
}

func (s *Survey) Traffic(v statecore.View) (t Traffic, _ error) {
	chains, err := v.Ledger().Chains(maxNamespaces + 2)
	if err != nil {
		return t, err
	}
	nodeHead, err := v.Ledger().Head(statecore.NodeNamespace)
	if err != nil {
		return t, err
	}
	since := v.Ledger().Now().Add(-lately)
	chains = slices.DeleteFunc(chains, func(c ledger.Chain) bool { return c.Namespace == statecore.NodeNamespace || c.Time.Before(since) })
	t.Unread = len(chains) > maxNamespaces
	installed := sync.OnceValues(v.Rules)
	for _, chain := range chains[:min(len(chains), maxNamespaces)] {
		key := surveyed{chain.Namespace, chain.Seq, nodeHead}
		callers, known := s.known.Get(key)
		if !known {
			scope, err := scopeIn(v, chain.Namespace, installed)
			if err != nil {
				return t, err
			}
			if callers, err = callersIn(v, chain, since, scope); err != nil {
				return t, err
			}
			s.known.Add(key, callers)
		}
		t.Callers = append(t.Callers, callers...)
	}
	t.Callers = slices.DeleteFunc(t.Callers, func(c Caller) bool { return c.Last.Before(since) })
	slices.SortFunc(t.Callers, func(a, b Caller) int {
		return cmp.Or(ledger.Bit(a.Protected)-ledger.Bit(b.Protected), b.Last.Compare(a.Last), cmp.Compare(a.Agent, b.Agent))
	})
	return t, nil
}

// Stops reports whether a rule can keep an event in a namespace from happening as it was sent.
func Stops(r statecore.Installed, ns string) bool {
	return !r.Shadow && r.Property == nil && r.Action != rules.Watch && r.AppliesIn(ns)
}

// scopeIn returns what the rules that can stop an event in a namespace look at.
func scopeIn(v statecore.View, ns string, installed func() ([]statecore.Installed, error)) (*rules.Set, error) {
	all, err := installed()
	if err != nil {
		return nil, err
	}
	var matches []rules.Match
	for _, r := range all {
		if Stops(r, ns) {
			matches = append(matches, r.Match)
		}
	}
	return v.Scope(matches...)
}

// A sighting is one agent so far.
type sighting struct {
	last    time.Time
	covered map[string]bool
	hooked  bool
}

func callersIn(v statecore.View, chain ledger.Chain, since time.Time, scope *rules.Set) (callers []Caller, _ error) {
	seen := map[string]*sighting{}
	for entry, err := range v.Ledger().Entries(chain.Namespace, max(chain.Seq-maxEntries, 0)) {
		if err != nil {
			return nil, err
		}
		written := time.Unix(0, entry.Time).UTC()
		if entry.Kind != ledger.KindEvent || len(entry.Payload) == 0 || written.Before(since) {
			continue
		}
		var e ledger.Event
		if err := ledger.Decode(&entry, &e); err != nil {
			return nil, err
		}
		by := ledger.ActorOf(&entry)
		if !isAgentsAct(&e, by) {
			continue
		}
		name := e.Sent.Agent
		if by == actor.Hook {
			name, _, _ = strings.Cut(name, "/")
		}
		if seen[name] == nil {
			seen[name] = &sighting{covered: map[string]bool{}}
		}
		s, subject := seen[name], e.Sent.Subject()
		s.last, s.hooked = written, by == actor.Hook
		s.covered[subject] = s.covered[subject] || scope.Covers(&e.Sent)
	}
	for name, s := range seen {
		callers = append(callers, s.caller(chain.Namespace, name, scope))
	}
	return callers, nil
}

// isAgentsAct leaves out what was imported, and the writes of a restore or a migration.
func isAgentsAct(e *ledger.Event, by string) bool {
	isWrite := e.Sent.Op == event.Put || e.Sent.Op == event.Delete
	return e.Decision != "" && (e.Sent.Op == event.Call || isWrite && by != actor.Operator && by != actor.Local)
}

func (s *sighting) caller(ns, name string, scope *rules.Set) Caller {
	c := Caller{Namespace: ns, Agent: name, Last: s.last}
	for _, subject := range jsonv.Keys(s.covered) {
		if s.covered[subject] {
			c.Covered = append(c.Covered, subject)
		} else {
			c.Uncovered = append(c.Uncovered, subject)
		}
	}
	// A coding agent that has so far only made plans is guarded for when it acts.
	command := event.Event{Op: event.Call, Tool: "Bash", Args: map[string]any{"command": "rm file"}}
	c.Protected = len(c.Covered) > 0 || s.hooked && scope.Covers(&command)
	return c
}
