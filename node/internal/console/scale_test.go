package console

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/registry/search"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/event"
)

// together does a job n times, with enough at once to share commits.
func together(n int, job func(int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range 64 {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
				job(int(i))
			}
		})
	}
	workers.Wait()
}

// stock gives a node capsules and ten times as many events. Of those, 3% pass the gate and 1% are denied.
func (d *desk) stock(capsules int) {
	ctx, operator, stranger := context.Background(), d.Client(), capsule.NewKey()
	verdicts := []capsule.Verdict{capsule.Passed, capsule.Passed, capsule.NeedsReview, capsule.Autoimmune}
	together(capsules, func(i int) { d.receive(i, stranger, verdicts[i%len(verdicts)]) })

	d.addRule(testkit.RefundOnce)
	d.addRule("{name: ask-first, match: {tool: deploy}, action: ask}")
	d.prove(capsules / 30)
	for range capsules / 30 {
		testkit.Must(control.TakeSnapshot.Call(ctx, operator, control.NewSnapshot{}))
	}
	together(capsules/10, func(i int) {
		for _, e := range []string{
			testkit.Refund("a"), testkit.Refund("a"), fmt.Sprintf("op: put, type: task, id: t%d, body: {n: %d}", i%2*i, i),
		} {
			d.gate("default", fmt.Sprintf("run: live-%d, agent: shop, %s", i, e))
		}
	})
	const eventsInRun, runsInBatch = 97, 10
	looks := slices.Repeat(testkit.Events("op: call, tool: get_order, args: {id: A7}, result: {status: shipped}"), eventsInRun)
	for batch := range capsules / 10 / runsInBatch {
		var runs []event.Run
		for i := range runsInBatch {
			name := fmt.Sprint("recorded-", batch*runsInBatch+i)
			runs = append(runs, event.Run{
				Name: name, Outcome: event.OK, Events: append(testkit.Events("op: message, role: user, text: "+name), looks[1:]...),
			})
		}
		testkit.Must(d.Store.Import(ctx, "default", runs...))
	}
	for behind := true; behind; {
		behind = testkit.Must(control.SearchOnce.Call(ctx, operator, search.Query{Text: "order"})).Behind
	}
}

// stocked returns a desk and the pages to time on it. THYMUS_BENCH_DIR keeps its data for the next time.
func stocked(b *testing.B, capsules int) (*desk, map[string]string) {
	dir := b.TempDir()
	if kept := os.Getenv("THYMUS_BENCH_DIR"); kept != "" {
		dir = filepath.Join(kept, fmt.Sprint(capsules))
	}
	fresh := !statecore.Exists(dir)
	d := newDesk(b, dir)
	if fresh {
		d.stock(capsules)
	}
	for range pageSize - len(testkit.Must(control.Pending.Call(b.Context(), d.Client(), control.None{}))) {
		d.gate("deploys", "op: call, tool: deploy")
	}
	draft := testkit.Must(d.Capture(b.Context(), "refund-once", immune.Recipe{})).CID
	held, _, err := d.Registry.WithStatus(b.Context(), registry.Held, registry.Bookmark{}, 1)
	testkit.OK(err)
	claims := testkit.Must(statecore.Read(b.Context(), d.Store, func(v statecore.View) ([]claim.Claim, error) {
		return v.Claims().Before("default", 0, 1)
	}))
	taken := testkit.Must(control.ListSnapshots.Call(b.Context(), d.Client(), control.SnapshotFilter{Limit: 1}))
	paths := map[string]string{
		"pack": "pack?name=git", "entry": "entry?name=git-stash-dropped", "snapshot": link("snapshot", "id", taken[0].ID),
		"runs-filtered": "runs?stopped=on&tool=refund",
		"capsule":       link("capsule", "cid", held[0].CID), "preview": link("preview", "cid", draft),
		"proof": link("proof", "id", claims[0].ID),
		"run":   "run?run=recorded-7", "event": "event?seq=1", "editor": "editor?name=refund-once", "object": "object?id=t0",
		"search": "search?q=refunded+twice", "search-rare": "search?q=777", "runs-named": "runs?name=rec",
	}
	for name := range pages {
		if paths[name] == "" {
			paths[name] = name
		}
	}
	return d, paths
}

// BenchmarkPages times each page with 1,000 capsules and 10,000 events, and with
// a hundred times as many. "first" is the overview of a node that has just started.
func BenchmarkPages(b *testing.B) {
	small, smallPaths := stocked(b, 1000)
	large, largePaths := stocked(b, 100_000)
	smallPaths["first"], largePaths["first"] = "overview", "overview"
	for _, name := range slices.Sorted(maps.Keys(smallPaths)) {
		b.Run(name, func(b *testing.B) {
			var took [2][]time.Duration
			for b.Loop() {
				for i, d := range []*desk{small, large} {
					if name == "first" {
						d.Handler = New(d.Service)
					}
					began := time.Now()
					d.page(b, []map[string]string{smallPaths, largePaths}[i][name])
					took[i] = append(took[i], time.Since(began))
				}
			}
			median := func(all []time.Duration) float64 { return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*median(took[1]), "ms-large")
			b.ReportMetric(median(took[1])/median(took[0]), "large/small")
		})
	}
}
