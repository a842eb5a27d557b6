//go:build linux

package faults

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/webhook"
	"github.com/thymus-network/thymus/internal/testkit"
)

const (
	shortSoak = 6 * time.Second
	samples   = 240
	mib       = 1 << 20
)

// A gauge is something that must not grow. Its slack is how far the median of the
// last third of the samples may lie above that of the first third.
type gauge struct {
	name  string
	slack float64
	// cached says that it grows until the caches are full.
	cached bool
	read   func(metrics map[string]float64) float64
}

var gauges = []gauge{
	{"goroutines", 8, false, func(m map[string]float64) float64 { return m["go_goroutines"] }},
	{"descriptors", 8, false, func(m map[string]float64) float64 { return m["process_open_fds"] }},
	// The collector aims at twice what it last found alive.
	{"live heap, MiB", 2, true, func(m map[string]float64) float64 { return m["go_memstats_next_gc_bytes"] / 2 / mib }},
	// Mostly SQLite's. Its eight reading connections keep up to 2 MB each, and come and go.
	{"resident beside Go's, MiB", 8, true, func(m map[string]float64) float64 {
		return (m["process_resident_memory_bytes"] - m["go_memstats_sys_bytes"] + m["go_memstats_heap_released_bytes"]) / mib
	}},
}

func (p *peer) metrics() map[string]float64 {
	metrics := map[string]float64{}
	for line := range strings.Lines(string(testkit.Must(p.fetch("/metrics", "")))) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		metrics[name], _ = strconv.ParseFloat(value, 64) // a comment has no value
	}
	return metrics
}

// Two nodes stay up and exchange capsules, while a stranger to both comes and goes.
func TestSoak(t *testing.T) {
	t.Parallel()
	a := newPeer(t, "a", t.TempDir())
	b := newPeer(t, "b", t.TempDir(), a)
	stranger := newPeer(t, "stranger", t.TempDir(), a, b)
	a.trust(b)
	b.trust(a)
	var deliveries atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if deliveries.Add(1)%5 == 0 {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer receiver.Close()
	shadowRefunds(stranger, a, b)
	chores := []chore{
		{"cycles", 6 * time.Second, func(n int) error {
			pair := []*peer{a, b}
			return (&cycle{from: pair[n%2], to: pair[1-n%2], tool: fmt.Sprint("pay_", n)}).complete()
		}},
	}
	for _, p := range []*peer{a, b} {
		testkit.OK(try(p, control.AddWebhook, webhook.Request{Name: "soak", URL: receiver.URL}))
		chores = append(chores, p.chores()...)
		p.openReaders()
		if *soakFor > 0 {
			p.fillCaches()
		}
	}

	length := max(*soakFor, shortSoak)
	ctx, stop := context.WithCancel(t.Context())
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	for _, c := range chores {
		working.Go(func() { c.repeat(ctx, t, stop) })
	}
	history := map[*peer][]map[string]float64{}
	// What comes before sample 0 is warm-up.
	for i, tick := -samples/20, time.Tick(length/samples); i < samples && ctx.Err() == nil; i++ {
		<-tick
		if i%max(4, int(3*time.Second*samples/length)) == 0 {
			stranger.stop([]os.Signal{os.Kill, os.Interrupt}[dice(i).IntN(2)])
			stranger.start()
		}
		if i >= 0 && (*soakFor > 0 || i%4 == 0) {
			history[a], history[b] = append(history[a], a.metrics()), append(history[b], b.metrics())
		}
	}
	stop()
	working.Wait()
	if t.Failed() {
		return
	}
	t.Log(deliveries.Load(), "requests to the webhook")
	if deliveries.Load() == 0 {
		t.Error("the webhook was never called")
	}
	for _, p := range []*peer{a, b} {
		p.judgeGrowth(history[p])
		p.verify()
		if strings.Contains(p.log(), `"level":"ERROR"`) {
			t.Errorf("%s has logged an error", p.name)
		}
	}
}

func (p *peer) judgeGrowth(history []map[string]float64) {
	for _, g := range gauges {
		var medians []float64
		for third := range slices.Chunk(history, len(history)/3) {
			var values []float64
			for _, metrics := range third {
				values = append(values, g.read(metrics))
			}
			slices.Sort(values)
			medians = append(medians, values[len(values)/2])
		}
		p.t.Logf("%s: %s by thirds: %.1f", p.name, g.name, medians)
		if medians[0] == 0 || medians[2] > medians[0]+g.slack && (*soakFor > 0 || !g.cached) {
			p.t.Errorf("%s: %s went from %.1f to %.1f", p.name, g.name, medians[0], medians[2])
		}
	}
	last := history[len(history)-1]
	p.t.Logf("%s: %.0f entries, %.0f MiB resident", p.name, last["wal_records_total"], last["process_resident_memory_bytes"]/mib)
}

// A chore is one kind of work, done again and again.
type chore struct {
	name  string
	pause time.Duration
	do    func(n int) error
}

func (c chore) repeat(ctx context.Context, t *testing.T, stop func()) {
	n, pause := 0, c.pause
	if *soakFor == 0 {
		pause = min(pause, shortSoak/20)
	}
	for more := true; more; more = worker.Sleep(ctx, pause) {
		if err := c.do(n); err != nil {
			t.Errorf("%s: %v", c.name, err)
			stop()
		}
		n++
	}
	t.Log(n, c.name)
}
