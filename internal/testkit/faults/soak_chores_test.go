//go:build linux

package faults

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/registry"
)

// The work has more runs than a node keeps decoded, and so few objects that all stay.
const (
	cachedRuns = 10_000
	objects    = 500
)

var consolePages = []string{
	"overview", "inbox", "outbox", "approvals", "runs", "rules", "search?q=pay", "objects", "chains", "snapshots", "claims",
}

func (p *peer) chores() []chore {
	testkit.OK(p.addRule(testkit.RefundOnce))
	session := p.signIn()
	chores := []chore{
		{"runs", 100 * time.Millisecond, func(n int) error { return p.serveCustomer("soak", n) }},
		{"puts, with two gets each", 100 * time.Millisecond, p.putAndGet},
		{"queries", 250 * time.Millisecond, func(n int) error {
			_, err := p.fetch("/v1/default/query", fmt.Sprintf(`{"tags": {"team": "t%d"}, "limit": 10}`, n%20))
			return err
		}},
		{"watches", 300 * time.Millisecond, func(int) error { return p.glance("/v1/default/watch?from_commit=0") }},
		{"idle watches", time.Second, func(n int) error {
			resp, err := p.open(fmt.Sprintf("/v1/idle-%d/watch", n), "")
			if err != nil {
				return err
			}
			return resp.Body.Close()
		}},
		{"alert streams", time.Second, func(int) error { return p.glance(control.Prefix + "alerts/stream") }},
		{"console pages", 2 * time.Second, func(n int) error {
			_, err := p.fetch("/console/pages/"+consolePages[n%len(consolePages)], "", session...)
			if changesErr := p.glance("/console/changes", session...); err == nil {
				return changesErr
			}
			return err
		}},
		{"snapshots", 15 * time.Second, func(int) error { return try(p, control.TakeSnapshot, control.NewSnapshot{}) }},
	}
	for i := range chores {
		chores[i].name += " at " + p.name
	}
	return chores
}

// serveCustomer is one run, of which every fiftieth has a violation.
func (p *peer) serveCustomer(series string, n int) error {
	const refund = `{"run": "%s-%07d", "op": "call", "tool": "refund", "args": {"id": "%07[2]d", "cents": 1200}}`
	r, err := p.gate(refund, series, n)
	if err != nil {
		return err
	}
	_, err = p.fetch("/v1/default/gate/"+r.ID+"/result", `{"result": "done"}`)
	if err == nil && n%50 == 0 {
		if r, err = p.gate(refund, series, n); err == nil && r.Decision != "deny" {
			return fmt.Errorf("%w: %s to a second refund", errWrong, r.Decision)
		}
	}
	return err
}

func (p *peer) putAndGet(n int) error {
	id := fmt.Sprint("o", n%objects)
	_, err := p.fetch("/v1/default/objects",
		fmt.Sprintf(`{"type": "note", "id": %q, "tags": {"team": "t%d"}, "body": {"n": %d, "text": %q}}`,
			id, n%20, n, strings.Repeat("x", 200)))
	for range 2 {
		got, getErr := ask[struct{ Body struct{ N int } }](p, "/v1/default/objects/"+id, "")
		if err == nil {
			err = getErr
		}
		if err == nil && got.Body.N != n {
			return fmt.Errorf("%w: %s is at %d, after a put of %d", errWrong, id, got.Body.N, n)
		}
	}
	return err
}

// glance hangs up on a stream after its first line.
func (p *peer) glance(path string, headers ...string) error {
	resp, err := p.open(path, "", headers...)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = bufio.NewReader(resp.Body).ReadString('\n')
	return err
}

// signIn returns the headers of a console session.
func (p *peer) signIn() []string {
	resp, err := p.open("/console/sign-in", "token="+p.life.Load().token, "Content-Type", "application/x-www-form-urlencoded")
	testkit.OK(err)
	defer resp.Body.Close()
	var session struct{ Key string }
	testkit.OK(json.NewDecoder(resp.Body).Decode(&session))
	return []string{"Thymus-Console", session.Key, "Cookie", resp.Cookies()[0].Name + "=" + resp.Cookies()[0].Value}
}

// shadowRefunds gives peers a stranger's rule that reads every run, and objects to none.
func shadowRefunds(stranger *peer, peers ...*peer) {
	testkit.OK(stranger.addRule(`{name: refund, match: {op: call, tool: refund}, when: 'args.id == "A" && size(calls("refund")) > 0'}`))
	c := &cycle{tool: "refund", from: stranger}
	testkit.OK(c.callTwice(stranger, "deny"))
	testkit.OK(c.build())
	testkit.OK(try(stranger, control.Publish, control.Ref{CID: c.cid}))
	for _, p := range peers {
		testkit.OK(step{"await the shadow", func() error { return p.has(c.cid, registry.Shadow) }}.persist(never))
	}
}

// fillCaches brings the bounded caches to their bounds, with work of the soak's own shape:
// the runs kept for the gate and for shadow rules, the objects, and the writer's 16 MB of pages.
func (p *peer) fillCaches() {
	const workers = 20
	var working sync.WaitGroup
	for w := range workers {
		working.Go(func() {
			for n := w; n < cachedRuns*11/10; n += workers {
				testkit.OK(p.serveCustomer("fill", n))
				if n < objects {
					testkit.OK(p.putAndGet(n))
				}
			}
		})
	}
	working.Wait()
	for range 24 {
		testkit.Must(p.fetch("/v1/ballast/objects", fmt.Sprintf(`{"type": "note", "body": %q}`, strings.Repeat("x", mib/2))))
	}
	p.t.Logf("%s: the ledger starts at %.0f MiB", p.name, p.metrics()[`storage_bytes_total{kind="ledger"}`]/mib)
}

// openReaders fills the pool of reading connections, each of which holds two descriptors.
func (p *peer) openReaders() {
	var reading sync.WaitGroup
	for range 12 {
		reading.Go(func() { testkit.Must(p.fetch(control.Prefix+"verify", "{}")) })
	}
	reading.Wait()
}
