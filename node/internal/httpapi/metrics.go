package httpapi

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	figures "github.com/thymus-network/thymus/node/internal/metrics"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
)

// metrics have AgentState's names. Anyone may read them, so no label holds what an agent sent.
type metrics struct {
	public http.Handler
	// named also has the figures by namespace and rule.
	named http.Handler

	ops, events, snapshots                           *prometheus.CounterVec
	opSeconds, gateSeconds                           *prometheus.HistogramVec
	queryMicros, vectorSeconds, snapshotSeconds, lag prometheus.Histogram
	watchers                                         prometheus.Gauge
	resumes, drops                                   prometheus.Counter
}

func newMetrics(service *control.Service, dir datadir.Dir) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counter := func(name, help string, labels prometheus.Labels) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help, ConstLabels: labels})
	}
	counters := func(name, help, label string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	// Buckets run from 100 µs to 26 s, in a unit of which a second has perSecond.
	timing := func(name, help string, perSecond float64) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(perSecond/1e4, 4, 10)}
	}
	timings := func(name, help, label string) *prometheus.HistogramVec {
		return add.NewHistogramVec(timing(name, help, 1), []string{label})
	}
	watchStorage(add, service.Store, dir)

	records := counter("wal_records_total", "Ledger entries written.", nil)
	written := counter("wal_bytes_total", "Bytes of payload written.", nil)
	syncs := counter("wal_fsync_total", "Commits synced to disk.", nil)
	syncSeconds := add.NewHistogram(timing("wal_fsync_seconds", "Time to commit and sync.", 1))
	batchBytes := add.NewHistogram(prometheus.HistogramOpts{
		Name: "wal_batch_bytes", Help: "Bytes of payload in a commit.", Buckets: prometheus.ExponentialBuckets(256, 4, 8),
	})
	service.Store.ObserveCommits(func(entries, bytes int, took time.Duration) {
		records.Add(float64(entries))
		written.Add(float64(bytes))
		syncs.Inc()
		syncSeconds.Observe(took.Seconds())
		batchBytes.Observe(float64(bytes))
	})
	all := prometheus.Gatherers{registry, service.Metrics}
	sse := prometheus.Labels{"proto": "sse"}
	return &metrics{
		public:          promhttp.HandlerFor(withoutNames(all), promhttp.HandlerOpts{}),
		named:           promhttp.HandlerFor(all, promhttp.HandlerOpts{}),
		gateSeconds:     timings("thymus_gate_duration_seconds", "Time to judge an event and make the decision durable.", "via"),
		ops:             counters("agentstate_ops_total", "HTTP requests admitted.", "op"),
		events:          counters("watch_events_total", "Events sent to watchers.", "type"),
		snapshots:       counters("snapshot_total", "Snapshots attempted.", "result"),
		opSeconds:       timings("op_duration_seconds", "Time to answer an HTTP request.", "op"),
		queryMicros:     add.NewHistogram(timing("query_planner_micros", "Time to plan and run a query.", 1e6)),
		vectorSeconds:   add.NewHistogram(timing("vector_query_seconds", "Time to run a query that ranks by a vector.", 1)),
		snapshotSeconds: add.NewHistogram(timing("snapshot_duration_seconds", "Time to take a snapshot.", 1)),
		lag:             add.NewHistogram(timing("watch_emit_lag_seconds", "Age of a put when a watcher is sent it.", 1)),
		watchers:        add.NewGauge(prometheus.GaugeOpts{Name: "watch_clients", Help: "Open watches.", ConstLabels: sse}),
		resumes:         counter("watch_resumes_total", "Watches started from a cursor.", sse),
		drops:           counter("watch_drops_total", "Watchers dropped for being slow.", prometheus.Labels{"reason": "overflow"}),
	}
}

func withoutNames(all prometheus.Gatherer) prometheus.GathererFunc {
	return func() ([]*dto.MetricFamily, error) {
		families, err := all.Gather()
		return slices.DeleteFunc(families, func(f *dto.MetricFamily) bool { return f.GetName() == figures.ByName }), err
	}
}

// scrape answers anyone. A namespace may be named after a customer, so only those who can learn the names anyway are told them.
func (a *api) scrape(w http.ResponseWriter, r *http.Request) {
	token := r.Header.Get("Authorization")
	_, err := a.guard.Check(token, captoken.Need{Namespace: captoken.Global, Verb: captoken.Admin})
	if err == nil && a.guard.CheckOwner(r) == nil || a.guard.CheckSubscriber(token) == nil {
		a.metrics.named.ServeHTTP(w, r)
		return
	}
	a.metrics.public.ServeHTTP(w, r)
}

func watchStorage(add promauto.Factory, store *statecore.Store, dir datadir.Dir) {
	size := func(kind string, bytes func() float64) {
		labels := prometheus.Labels{"kind": kind}
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: "storage_bytes_total", Help: "Bytes on disk.", ConstLabels: labels}, bytes)
	}
	size("ledger", func() float64 { return sizeOf(dir.Path(ledgerFile)) })
	size("wal", func() float64 { return sizeOf(dir.Path(ledgerFile + "-wal")) })
	size("snapshot", func() float64 { return sizeWithin(dir.Path(datadir.Snapshots)) })
	failing := prometheus.GaugeOpts{Name: "thymus_storage_failing", Help: "1 while writes fail, or the disk is full."}
	add.NewGaugeFunc(failing, func() float64 {
		if store.CheckStorage(context.Background()) != nil {
			return 1
		}
		return 0
	})
	unchecked := prometheus.CounterOpts{Name: "thymus_unchecked_calls_total", Help: "Calls that the gate failed to judge or to record."}
	add.NewCounterFunc(unchecked, func() float64 { return float64(dir.Unchecked().Calls) })
}

func (m *metrics) timer(op string) func(start time.Time) {
	observers := []prometheus.Observer{m.opSeconds.WithLabelValues(op)}
	if op == "gate" {
		observers = append(observers, m.gateSeconds.WithLabelValues("http"))
	}
	return func(start time.Time) {
		for _, o := range observers {
			o.Observe(time.Since(start).Seconds())
		}
	}
}

// timeAgents times the calls by which hooks and the MCP proxy reach the gate.
func (m *metrics) timeAgents(service *control.Service) {
	gates := map[string]prometheus.Observer{}
	for _, via := range []string{actor.Hook, actor.MCP} {
		gates[via] = m.gateSeconds.WithLabelValues(via)
	}
	service.ObserveGate = func(via string, took time.Duration) { gates[via].Observe(took.Seconds()) }
}

func (m *metrics) timeQuery(start time.Time, vector bool) {
	took := time.Since(start).Seconds()
	m.queryMicros.Observe(took * 1e6)
	if vector {
		m.vectorSeconds.Observe(took)
	}
}

func (m *metrics) timeSnapshot(start time.Time, err error) {
	result := "ok"
	if err != nil {
		result = "error"
	}
	m.snapshots.WithLabelValues(result).Inc()
	m.snapshotSeconds.Observe(time.Since(start).Seconds())
}

func sizeOf(file string) float64 {
	info, err := os.Stat(file)
	if err != nil {
		return 0
	}
	return float64(info.Size())
}

func sizeWithin(folder string) (total float64) {
	entries, _ := os.ReadDir(folder) // one that is not there is empty
	for _, entry := range entries {
		total += sizeOf(filepath.Join(folder, entry.Name()))
	}
	return total
}
