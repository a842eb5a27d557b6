package faults

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
)

var failovers = flag.Int("failovers", 3, "how often the writer of several processes is struck, in each round")

// A cluster is three processes that are one node. Each has a cable of its own to PostgreSQL.
type cluster struct {
	t         *testing.T
	server    *pgtest.Server
	processes []*peer
	cables    map[*peer]*cable
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, server: pgtest.Start(t, "fsync=on"), cables: map[*peer]*cable{}}
	for i := range 3 {
		dir, wire := t.TempDir(), newCable(t, c.server.Address)
		if i > 0 {
			for _, name := range []string{"publisher.key", "transport.key", "mask.key", "operator.token"} {
				testkit.OK(os.Link(filepath.Join(c.processes[0].dir, name), filepath.Join(dir, name)))
			}
		}
		url := strings.Replace(c.server.URL("postgres"), c.server.Address, wire.Addr().String(), 1)
		p := newPeerWith(t, fmt.Sprint("process ", i), dir, settings+"database: "+url+"\n")
		c.processes, c.cables[p] = append(c.processes, p), wire
	}
	return c
}

// settle waits until every process is ready, and returns the writer.
func (c *cluster) settle() (writer *peer) {
	testkit.Eventually(c.t, "all processes to be ready, with one writer", func() bool {
		named := map[string]bool{}
		for _, p := range c.processes {
			if _, err := p.fetch("/health", ""); err != nil {
				return false
			}
			id, err := do(p, control.Identify, control.None{})
			if err != nil {
				return false
			}
			named[id.Shared.Writer] = true
			if id.Shared.Writer == id.API {
				writer = p
			}
		}
		return len(named) == 1 && writer != nil
	})
	return writer
}

// awaitWrite returns how long it takes until a write goes through some process other than one.
func (c *cluster) awaitWrite(except *peer) time.Duration {
	start := time.Now()
	other := c.processes[(slices.Index(c.processes, except)+1)%len(c.processes)]
	testkit.Eventually(c.t, "a write", func() bool {
		_, err := other.gate(`{"op": "message", "text": "anyone there?"}`)
		return err == nil
	})
	return time.Since(start)
}

// A blow strikes the writer, and returns what undoes it.
type blow struct {
	name   string
	strike func(*cluster, *peer) (undo func())
}

var blows = []blow{
	{"killed", func(_ *cluster, p *peer) func() {
		p.stop(os.Kill)
		return p.start
	}},
	{"paused", func(_ *cluster, p *peer) func() {
		process := p.life.Load().process.Process
		testkit.OK(process.Signal(syscall.SIGSTOP))
		testkit.Must(syscall.Wait4(process.Pid, nil, syscall.WUNTRACED, nil))
		return func() { testkit.OK(process.Signal(syscall.SIGCONT)) }
	}},
	// Its clients, and the other processes, still reach it.
	{"cut off", func(c *cluster, p *peer) func() { return c.cables[p].cut() }},
}

func (c *cluster) restartServer(mode string) time.Duration {
	c.server.Stop(mode)
	for _, p := range c.processes {
		testkit.Eventually(c.t, p.name+" to say that it is not ready", func() bool {
			_, err := p.fetch("/health", "")
			return answered(err)
		})
	}
	c.server.Resume()
	return c.awaitWrite(nil)
}

func TestSeveralProcessesAreOneNode(t *testing.T) {
	c := newCluster(t)
	testkit.OK(c.processes[1].addRule(testkit.RefundOnce))
	crowd := startCrowd(c, 64)
	took := map[string][]time.Duration{}
	for n := range *failovers * *rounds {
		writer, next := c.settle(), blows[n%len(blows)]
		crowd.awaitWork()
		undo := next.strike(c, writer)
		took["the writer "+next.name] = append(took["the writer "+next.name], c.awaitWrite(writer))
		// It comes back to a ledger that has gone on without it.
		crowd.awaitWork()
		undo()
		if n%10 == 1 {
			c.settle()
			mode := []string{"immediate", "fast"}[n/10%2]
			took["PostgreSQL back"] = append(took["PostgreSQL back"], c.restartServer(mode))
		}
	}
	c.settle()
	crowd.awaitWork()
	crowd.stopAndJudge()
	c.processes[2].verify()
	for _, name := range slices.Sorted(maps.Keys(took)) {
		times := slices.Sorted(slices.Values(took[name]))
		t.Logf("%s, %d times: a write after %.2f s at the median, and %.2f s at most",
			name, len(times), times[len(times)/2].Seconds(), times[len(times)-1].Seconds())
	}
}
