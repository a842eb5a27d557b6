// Package demo takes one failure through the whole cycle on three real nodes.
// It uses them only as an operator and an agent would, and reports only what
// they answer.
package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// patience bounds the whole demo, which takes about a second.
const patience = 2 * time.Minute

// An Outcome is how the demo ended.
type Outcome struct {
	CID string         `json:"cid"`
	B   registry.Entry `json:"b"`
	C   registry.Entry `json:"c"`
	// Decision is B's, on its own agent's second refund.
	Decision rules.Action `json:"decision"`
	// Consoles are there while the nodes are left up.
	Consoles []Console `json:"consoles,omitempty"`
	// Start is one more link to B's, so that opening it spends none of those.
	Start control.SignInLink `json:"-"`
}

type story struct {
	ctx     context.Context
	out     *term.Printer
	dir     string
	a, b, c *shop

	incident  []event.Event
	published time.Time
	Outcome
}

// Run narrates the demo to out. It fails if any node does not do as told.
// If stay is set, the nodes get more to explore, and are up until it returns.
func Run(ctx context.Context, out *term.Printer, stay func(Outcome)) (_ Outcome, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s := &story{ctx: ctx, out: out}
	if s.dir, err = os.MkdirTemp("", "thymus-demo-"); err != nil {
		return s.Outcome, err
	}
	defer func() { err = errors.Join(err, s.c.close(), s.b.close(), s.a.close(), os.RemoveAll(s.dir)) }()
	scenes := []func() error{s.setUp, s.fail, s.publish, s.immunise, s.reject}
	if stay != nil {
		scenes = append(scenes, s.furnishB, s.furnishA, s.openConsoles)
	}
	for _, scene := range scenes {
		if err := scene(); err != nil {
			return s.Outcome, fmt.Errorf("demo: %w", err)
		}
	}
	if stay != nil {
		stay(s.Outcome)
	}
	return s.Outcome, nil
}

func (s *story) setUp() (err error) {
	if s.a, err = s.open("a"); err != nil {
		return err
	}
	if s.b, err = s.open("b", s.a); err != nil {
		return err
	}
	if s.c, err = s.open("c", s.a); err != nil {
		return err
	}
	s.out.Line("Three nodes are up on loopback. B and C trust A, and only A has a rule about refunds.")
	if err := s.a.addRules(s.ctx, "refund-once.yaml"); err != nil {
		return err
	}
	return s.a.awaitPeers(s.ctx, 2)
}

func (s *story) fail() (err error) {
	s.out.Line("\n1. A's agent tries to refund an order twice, and breaks that rule.")
	s.incident, _, err = s.play(s.a, "a-incident.jsonl")
	return err
}

// play has a shop's agent go through a run, whose last call must be denied.
func (s *story) play(at *shop, file string) (events []event.Event, last answer, err error) {
	runs, err := exampleRuns(file)
	if err != nil {
		return nil, last, err
	}
	for _, e := range runs[0].Events {
		if last, err = at.act(s.ctx, e); err != nil {
			return nil, last, err
		}
		e.Run = ""
		if e.Tool == "refund" {
			s.out.Line("   %-5s  %s", last.Decision, e.Describe())
		}
	}
	if last.Decision != rules.Deny {
		return nil, last, fmt.Errorf("the second refund got the decision %q", last.Decision)
	}
	s.out.Line("          \"%s\"", last.Message)
	return runs[0].Events, last, nil
}

func (s *story) publish() error {
	built, err := s.a.draft(s.ctx, "refund-once", "An order is refunded twice")
	if err != nil {
		return err
	}
	sealed, err := capsule.Open(built.Envelope)
	if err != nil {
		return err
	}
	c := sealed.Capsule
	s.out.Line("\n2. A cuts %d events down to %d, replaces every value, signs and publishes.", built.EventsBefore, built.EventsAfter)
	s.out.Line("   capsule       %s, %d bytes", built.CID, len(built.Envelope))
	s.out.Line("   rule          %s", c.Failure.Rule.When)
	s.out.Line("   reproduction  %s", oneLine(c.Reproduction))
	s.out.Line("   look-alike    %s", oneLine(c.Regressions[0]))
	var gone []string
	args, _ := s.incident[len(s.incident)-1].Args.(map[string]any)
	for _, key := range []string{"order", "email"} {
		value := fmt.Sprint(args[key])
		if strings.Contains(string(sealed.Payload), value) {
			return fmt.Errorf("the capsule holds the private %s", key)
		}
		gone = append(gone, value)
	}
	s.out.Line("   not in it     %s", strings.Join(gone, ", "))

	s.CID = built.CID
	s.published = time.Now()
	_, err = control.Publish.Call(s.ctx, s.a.Client, control.Ref{CID: built.CID})
	return err
}

func oneLine(events []event.Event) string {
	var parts []string
	for _, e := range events {
		parts = append(parts, e.Describe())
	}
	return strings.Join(parts, ", then ")
}

// verdict waits for a shop to retest the capsule, and narrates how that went.
func (s *story) verdict(at *shop, want registry.Status) (registry.Entry, error) {
	stored, err := at.awaitVerdict(s.ctx, s.CID)
	if err != nil {
		return stored.Entry, err
	}
	if stored.Status != want {
		return stored.Entry, fmt.Errorf("the capsule is %s, not %s: %s", stored.Status, want, stored.Reason)
	}
	var stages []string
	for _, stage := range stored.Report.Stages {
		mark := "✗"
		if stage.OK {
			mark = "✓"
		}
		stages = append(stages, mark+" "+stage.Name)
	}
	s.out.Line("   %s", strings.Join(stages, "  "))
	return stored.Entry, nil
}

func (s *story) immunise() (err error) {
	s.out.Line("\n3. B has never seen this failure. It retests the capsule on its own history.")
	if s.B, err = s.verdict(s.b, registry.Enforced); err != nil {
		return err
	}
	s.out.Line("   %s: %s, %d ms after it was published.", s.B.Verdict, s.B.Status, s.B.Changed.Sub(s.published).Milliseconds())
	s.out.Line("\n4. B's own agent makes the same mistake, and B stops it.")
	_, last, err := s.play(s.b, "b-incident.jsonl")
	s.Decision = last.Decision
	return err
}

func (s *story) reject() (err error) {
	s.out.Line("\n5. C refunds each trip in parts, so for C a second refund is healthy.")
	if s.C, err = s.verdict(s.c, registry.Rejected); err == nil {
		s.out.Line("   %s: %s, because %s.", s.C.Verdict, s.C.Status, s.C.Reason)
	}
	return err
}
