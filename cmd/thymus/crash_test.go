package main

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/thymus-network/thymus/internal/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
)

func TestAcknowledgedEventsOutliveACrash(t *testing.T) {
	t.Parallel()
	p := startPeer(t)
	var acknowledged sync.Map
	for crash := range 3 {
		var sent atomic.Int64
		var agents sync.WaitGroup
		for range 8 {
			agents.Go(func() {
				for {
					run := fmt.Sprint(crash, "-", sent.Add(1))
					if _, err := postEvent(p.API, map[string]string{"op": "message", "run": run}); err != nil {
						return
					}
					acknowledged.Store(run, true)
				}
			})
		}
		testkit.Eventually(t, "load", func() bool { return sent.Load() > 100 })
		p.kill()
		agents.Wait()
		// The dead node's announcement must mislead nobody.
		testkit.Equal(t, "running", ask[control.Identity](p, "id").Running, false)
		p.start()
	}
	for _, run := range ask[[]statecore.RunInfo](p, "runs") {
		acknowledged.Delete(run.Name)
	}
	for run := range acknowledged.Range {
		t.Errorf("run %s was acknowledged, and is gone", run)
	}
	testkit.Equal(t, "the ledger", ask[statecore.Verification](p, "verify").Breaks, "[]")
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
	testkit.Equal(t, "runs", len(ask[[]statecore.RunInfo](p, "runs")), 6)
}
