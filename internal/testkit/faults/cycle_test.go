package faults

import (
	"errors"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

var (
	// errNotYet is the error of a step that waits for the nodes' own work.
	errNotYet = errors.New("not yet")
	errWrong  = errors.New("a wrong answer")
)

// A cycle takes one failure, of a tool of its own, from a violation at one peer
// to enforcement at another, and back. Each step may be repeated.
type cycle struct {
	from, to  *peer
	tool, cid string
	tries     int
}

type step struct {
	name string
	run  func() error
}

func (c *cycle) steps() []step {
	return []step{
		{"add the rule", func() error { return c.from.addRule(onceOnly(c.tool)) }},
		{"import history", c.importHistory},
		{"violate", func() error { return c.callTwice(c.from, "deny") }},
		{"build", c.build},
		{"publish", func() error { return try(c.from, control.Publish, control.Ref{CID: c.cid}) }},
		{"await enforcement", func() error { return c.to.has(c.cid, registry.Enforced) }},
		{"be immune", func() error { return c.callTwice(c.to, "deny") }},
		{"retest", func() error { return try(c.to, control.Retest, control.Ref{CID: c.cid}) }},
		{"adopt", func() error { return try(c.to, control.Adopt, control.Adoption{CID: c.cid, Force: true}) }},
		{"revoke", func() error { return try(c.from, control.Revoke, control.Ref{CID: c.cid}) }},
		{"await revocation", func() error { return c.to.has(c.cid, registry.Revoked) }},
		{"be free of it", func() error { return c.callTwice(c.to, "allow") }},
		{"remove the rule", c.removeRule},
	}
}

func onceOnly(tool string) string {
	return fmt.Sprintf("{name: %s, match: {op: call, tool: %[1]s}, "+
		"when: 'calls(%[1]q).exists(c, c.args.id == args.id)', message: Done already.}", tool)
}

func (p *peer) addRule(yaml string) error {
	return try(p, control.AddRules, rulebook.NewRules{Rules: []rules.Rule{testkit.Rule(yaml).Rule}})
}

func (p *peer) trust(other *peer) {
	testkit.OK(try(p, control.Trust, control.Signer{ID: other.life.Load().ID}))
}

func (p *peer) has(cid string, want registry.Status) error {
	stored, err := do(p, control.ShowCapsule, control.Ref{CID: cid})
	if errors.Is(err, statecore.ErrNotFound) || err == nil && stored.Status != want {
		return fmt.Errorf("%w %s at %s, but %q: %s", errNotYet, want, p.name, stored.Status, stored.Reason)
	}
	return err
}

func (c *cycle) importHistory() error {
	var batch control.Batch
	for i := range 12 {
		batch.Runs = append(batch.Runs, testkit.Run(fmt.Sprint(c.tool, "-healthy-", i), event.OK,
			fmt.Sprintf("op: call, tool: %s, args: {id: H%d}, result: done", c.tool, i)))
	}
	batch.Namespace = statecore.DefaultNamespace
	return try(c.to, control.Import, batch)
}

// callTwice does so in a run that is known to have failed, so that no retest holds it against the repair.
func (c *cycle) callTwice(p *peer, want string) (err error) {
	c.tries++
	run := fmt.Sprint(c.tool, "-try-", c.tries)
	var r ruling
	for range 2 {
		if r, err = p.gate(`{"run": %q, "op": "call", "tool": %q, "args": {"id": "A"}}`, run, c.tool); err != nil {
			return err
		}
	}
	if r.Decision != want {
		return fmt.Errorf("%w: %s says %s to a second %s, want %s", errWrong, p.name, r.Decision, c.tool, want)
	}
	_, err = p.gate(`{"run": %q, "op": "end", "outcome": "failed"}`, run)
	return err
}

func (c *cycle) build() error {
	built, err := do(c.from, control.Build, incident.DraftRequest{Violation: c.tool})
	c.cid = built.CID
	return err
}

func (c *cycle) removeRule() error {
	_, err := c.from.fetch(control.Prefix+"rules/remove", fmt.Sprintf(`{"name": %q}`, c.tool))
	if errors.Is(err, statecore.ErrNotFound) {
		return nil // an earlier try has done it
	}
	return err
}

// persist repeats a step while it has to wait, or while its error is one to put up with.
func (s step) persist(bearable func(error) bool) error {
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		err := s.run()
		if err == nil {
			return nil
		}
		if !errors.Is(err, errNotYet) && !bearable(err) || time.Now().After(deadline) {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
}

func never(error) bool { return false }

func (c *cycle) complete() error {
	for _, s := range c.steps() {
		if err := s.persist(never); err != nil {
			return err
		}
	}
	return nil
}
