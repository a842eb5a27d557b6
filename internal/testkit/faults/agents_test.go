package faults

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
)

// An agent knows all that it has had acknowledged, and repeats a request until it is.
type agent struct {
	*peer
	id       string
	bearable func(error) bool
	// commits has those of its two objects' latest versions.
	commits              [2]string
	requests, violations int
}

// transfer writes both objects at once. A write that is lost, halved or applied
// twice shows in the next one, which then follows some other version.
func (a *agent) transfer(n int) error {
	const put = `{"op": "put", "type": "account", "id": "%s-%d", "tags": {"n": "%d"}, "body": {"n": %[3]d}}`
	got, err := ask[struct{ Objects [2]statecore.Object }](a.peer, "/v1/default/transactions",
		fmt.Sprintf(`{"writes": [%s, %s]}`, fmt.Sprintf(put, a.id, 0, n), fmt.Sprintf(put, a.id, 1, n)),
		"Idempotency-Key", fmt.Sprint(a.id, "/", n))
	if err != nil {
		return err
	}
	for i, o := range got.Objects {
		if o.PrevCommit != a.commits[i] {
			return fmt.Errorf("%w: version %d of %s follows %.8q, and not the acknowledged %.8q",
				errWrong, n, o.ID, o.PrevCommit, a.commits[i])
		}
		a.commits[i] = o.Commit
	}
	return nil
}

func (a *agent) readBack() error {
	o, err := ask[statecore.Object](a.peer, "/v1/default/objects/"+a.id+"-0", "")
	if err == nil && o.Commit != a.commits[0] {
		return fmt.Errorf("%w: %s reads as %.8q, and not the acknowledged %.8q", errWrong, o.ID, o.Commit, a.commits[0])
	}
	return err
}

func (a *agent) refund(n int, callID, want string) error {
	r, err := a.gate(`{"run": "%s-%d", "call_id": %q, "op": "call", "tool": "refund", "args": {"id": "A"}}`, a.id, n, callID)
	if err == nil && r.Decision != want {
		return fmt.Errorf("%w: %s to the %s refund", errWrong, r.Decision, callID)
	}
	return err
}

func (a *agent) work(n int) error {
	for _, s := range []step{
		{"transfer", func() error { return a.transfer(n) }},
		{"read back", a.readBack},
		{"refund", func() error { return a.refund(n, "first", "allow") }},
		{"refund again", func() error { return a.refund(n, "second", "deny") }},
	} {
		if err := s.persist(a.bearable); err != nil {
			return err
		}
		a.requests++
	}
	a.violations++
	return nil
}

// startAgents has several work at once, so that their writes share commits.
// finish checks that the node has each violation once, and counts the requests.
func startAgents(p *peer, bearable func(error) bool) (finish func() int) {
	testkit.OK(p.addRule(testkit.RefundOnce))
	ctx, stop := context.WithCancel(p.t.Context())
	var working sync.WaitGroup
	p.t.Cleanup(working.Wait)
	agents := make([]agent, 4)
	for i := range agents {
		a := &agents[i]
		*a = agent{
			peer: p, id: fmt.Sprint("agent", i), bearable: func(err error) bool { return bearable(err) && p.t.Context().Err() == nil },
		}
		working.Go(func() {
			// The last turn starts after the last fault.
			for n, last := 0, false; !last; n++ {
				last = !worker.Sleep(ctx, 40*time.Millisecond)
				if err := a.work(n); err != nil {
					p.t.Errorf("%s at %s: %v", a.id, p.name, err)
					return
				}
			}
		})
	}
	return func() (requests int) {
		stop()
		working.Wait()
		var acknowledged, recorded int
		for _, a := range agents {
			requests, acknowledged = requests+a.requests, acknowledged+a.violations
		}
		for _, group := range testkit.Must(do(p, control.Violations, control.None{})) {
			if group.Rule == "refund-once" {
				recorded = group.Count
			}
		}
		testkit.Equal(p.t, "violations at "+p.name, recorded, acknowledged)
		p.verify()
		return requests
	}
}
