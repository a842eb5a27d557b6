package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// manyAgents keeps a connection open for each.
var manyAgents = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// send makes a request of the default namespace, and decodes an answer of 200.
func (p *peer) send(route, body, ifMatch string, into any) (status int, _ error) {
	method, path, _ := strings.Cut(route, " ")
	req := testkit.Must(http.NewRequest(method, p.API+"/v1/default/"+path, strings.NewReader(body)))
	if ifMatch != "" {
		req.Header.Set("If-Match", `"`+ifMatch+`"`)
	}
	resp, err := manyAgents.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		into = new(any)
	}
	return resp.StatusCode, json.NewDecoder(resp.Body).Decode(into)
}

func TestAcknowledgedWritesOutliveFiftyCrashes(t *testing.T) {
	t.Parallel()
	p, random := startPeer(t), rand.New(rand.NewPCG(1, 1))
	var acknowledged sync.Map // id → commit
	var total atomic.Int64
	for crash := range 50 {
		var sent atomic.Int64
		var agents sync.WaitGroup
		for range 8 {
			agents.Go(func() {
				for {
					var o statecore.Object
					status, err := p.send(
						"POST objects",
						fmt.Sprintf(`{"type":"t","id":"%d-%d","body":1,"tags":{"k":"v"}}`, crash, sent.Add(1)),
						"",
						&o,
					)
					if err != nil {
						return
					}
					testkit.Equal(t, "status", status, http.StatusOK)
					acknowledged.Store(o.ID, o.Commit)
					total.Add(1)
				}
			})
		}
		load := 16 + random.Int64N(100)
		testkit.Eventually(t, "load", func() bool { return sent.Load() > load })
		p.kill()
		agents.Wait()
		if crash == 0 {
			// The dead node's announcement must mislead nobody.
			testkit.Equal(t, "running", ask[control.Identity](p, "id").Running, false)
		}
		p.start()
	}
	var stored []statecore.Object
	testkit.Must(p.send("POST query", `{"tags":{"k":"v"}}`, "", &stored))
	for _, o := range stored {
		acknowledged.CompareAndDelete(o.ID, o.Commit)
	}
	for id := range acknowledged.Range {
		t.Errorf("object %s was acknowledged, and is gone or different", id)
	}
	testkit.Equal(t, "breaks", ask[statecore.Verification](p, "verify").Breaks, "[]")
	t.Logf("%d writes acknowledged, %d stored", total.Load(), len(stored))
}

func TestRacingAgentsLoseNoUpdate(t *testing.T) {
	t.Parallel()
	const clients, deposits = 64, 2
	p := startPeer(t)
	type balance struct {
		Body   int
		Commit string
	}
	write := func(amount int, ifMatch string) int {
		return testkit.Must(
			p.send("POST objects", fmt.Sprintf(`{"type":"account","id":"balance","body":%d}`, amount), ifMatch, new(balance)),
		)
	}
	read := func() (b balance) {
		testkit.Must(p.send("GET objects/balance", "", "", &b))
		return b
	}
	write(0, "")
	var stale atomic.Int64
	var agents, allHaveRead sync.WaitGroup
	allHaveRead.Add(clients)
	for range clients {
		agents.Go(func() {
			// All think on the same first reading, so the race is certain.
			seen := read()
			allHaveRead.Done()
			allHaveRead.Wait()
			for done := 0; done < deposits; seen = read() {
				switch status := write(seen.Body+1, seen.Commit); status {
				case http.StatusOK:
					done++
				case http.StatusPreconditionFailed:
					stale.Add(1)
				default:
					t.Errorf("a write gave %d", status)
					return
				}
			}
		})
	}
	agents.Wait()
	testkit.Equal(
		t,
		"the balance, and whether the stale were refused",
		[]any{read().Body, stale.Load() >= clients-1},
		[]any{clients * deposits, true},
	)
	t.Logf("%d writes were refused as stale", stale.Load())
}

func TestCommandsTakeTurnsWithNoNode(t *testing.T) {
	t.Parallel()
	p := &peer{t: t, dir: t.TempDir()}
	var ids sync.Map
	var commands sync.WaitGroup
	for i := range 6 {
		trace := p.write(fmt.Sprint(i, ".jsonl"), fmt.Appendf(nil, `{"op":"message","text":"%d"}`, i))
		commands.Go(func() {
			out, err := p.command("id").Output()
			ids.Store(fmt.Sprint(string(out), err, p.command("import", trace).Run()), true)
		})
	}
	commands.Wait()
	for got := range ids.Range {
		testkit.Equal(t, "each command's answer", got, fmt.Sprint(string(testkit.Must(p.command("id").Output())), nil, nil))
	}
	testkit.Equal(t, "runs", len(ask[[]ledger.RunInfo](p, "runs")), 6)
}
