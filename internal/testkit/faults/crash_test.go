package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/registry"
)

func silence(err error) bool { return !answered(err) && !errors.Is(err, errWrong) }

// One node or both are killed during or just after every step of the cycle, while
// agents write to both. A request is sent again only if it got no answer.
func TestKill(t *testing.T) {
	t.Parallel()
	forEachRound(t, killInCycle)
}

func killInCycle(t *testing.T, n int, dice *rand.Rand) {
	a := newPeer(t, "a", t.TempDir())
	b := newPeer(t, "b", t.TempDir(), a)
	a.trust(b)
	b.trust(a)
	peers := []*peer{a, b}
	checkA, checkB := startAgents(a, silence), startAgents(b, silence)
	c, kills := &cycle{from: peers[n%2], to: peers[1-n%2], tool: "pay"}, 0
	for _, s := range c.steps() {
		victims := [][]*peer{{c.from}, {c.to}, peers}[dice.IntN(3)]
		done := make(chan error, 1)
		go func() { done <- s.persist(silence) }()
		// Steps take from a millisecond to a few hundred.
		time.Sleep(time.Duration(dice.Int64N(int64(time.Millisecond) << dice.IntN(9))))
		for _, p := range victims {
			p.stop(os.Kill)
		}
		for _, p := range victims {
			kills++
			if dice.IntN(4) == 0 {
				kills++
				p.killAtStart(time.Duration(dice.IntN(200)) * time.Millisecond)
			}
			p.start()
			p.verify()
		}
		if err := <-done; err != nil {
			t.Fatal(err)
		}
		c.checkKept(s)
	}
	c.checkToldOnce()
	t.Logf("%d kills; %d and %d acknowledged requests by agents", kills, checkA(), checkB())
}

func (p *peer) killAtStart(after time.Duration) {
	process, _ := p.launch()
	time.Sleep(after)
	_, _ = process.Process.Kill(), process.Wait() // it reports the signal
}

// checkKept looks for an operator's decision, which must be there with no waiting.
func (c *cycle) checkKept(s step) {
	var err error
	switch s.name {
	case "publish":
		err = c.from.has(c.cid, registry.Published)
	case "revoke":
		err = c.from.has(c.cid, registry.Revoked)
	case "adopt":
		if basis := testkit.Must(do(c.to, control.ShowCapsule, control.Ref{CID: c.cid})).Basis; basis != registry.ByOperator {
			err = fmt.Errorf("its basis is %q", basis)
		}
	}
	if err != nil {
		c.to.t.Fatalf("%s was acknowledged, and is lost: %v", s.name, err)
	}
}

// checkToldOnce counts the changes of status, each of which is an alert.
func (c *cycle) checkToldOnce() {
	changes := map[registry.Status]int{}
	for sub := (alerts.Subscription{}); ; {
		page := testkit.Must(do(c.to, control.Alerts, sub))
		if len(page) == 0 {
			break
		}
		for _, alert := range page {
			sub.After = alert.Seq
			if alert.CID == c.cid && alert.From != alert.Status {
				changes[registry.Status(alert.Status)]++
			}
		}
	}
	testkit.Equal(c.to.t, "times enforced, and revoked", []int{changes[registry.Enforced], changes[registry.Revoked]}, []int{1, 1})
}

// What a node has promised to send while it was alone outlasts its death.
func TestKillWithPublicationsQueued(t *testing.T) {
	t.Parallel()
	a := newPeer(t, "a", t.TempDir())
	b := newPeer(t, "b", t.TempDir(), a)
	b.trust(a)
	for n := range *rounds {
		c := &cycle{from: a, to: b, tool: fmt.Sprint("pay_", n)}
		for _, s := range c.steps() {
			alone := s.name == "publish" || s.name == "revoke"
			if alone {
				b.stop(os.Kill)
			}
			if err := s.persist(never); err != nil {
				t.Fatalf("round %d: %v", n, err)
			} else if alone {
				a.stop(os.Kill)
				a.start()
				b.start()
			}
		}
		c.checkToldOnce()
	}
	a.verify()
	b.verify()
}
