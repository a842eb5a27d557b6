package control

import (
	"cmp"
	"context"
	"time"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/archive/migrate"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/bundle"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

var (
	Import     = define("runs/import", (*Service).importRuns)
	Runs       = define("runs/list", reading(listRuns))
	ShowRun    = define("runs/show", querying(showRun))
	ExportRun  = define("runs/export", (*Service).exportRun)
	Mark       = define("runs/mark", (*Service).mark)
	Label      = define("runs/label", (*Service).Label)
	Unjudged   = define("violations/unjudged", reading(listUnjudged))
	Violations = define("violations/list", (*Service).violations)
)

func (s *Service) violations(ctx context.Context, _ None) ([]ledger.ViolationGroup, error) {
	// With no node running, nothing else looks at the deadlines.
	if s.unattended() {
		if err := alerts.Monitor(ctx, s.Store); err != nil {
			return nil, err
		}
	}
	return statecore.ReadLedger(ctx, s.Store, ledger.Reader.Violations)
}

type Batch struct {
	Namespace string      `json:"ns"`
	Runs      []event.Run `json:"runs"`
	// Last has the capsules that waited for history retested before the answer.
	Last bool `json:"last"`
}

func (s *Service) importRuns(ctx context.Context, b Batch) (statecore.Imported, error) {
	added, err := s.Store.Import(ctx, cmp.Or(b.Namespace, statecore.DefaultNamespace), b.Runs...)
	if err != nil || !b.Last {
		return added, err
	}
	if err := s.Registry.Requeue(ctx, false); err != nil {
		return added, err
	}
	return added, s.settle(ctx)
}

// importBatch is about how many events go in one transaction, which the gate waits for.
const importBatch = 2000

type Importer struct {
	Namespace string
	Total     statecore.Imported

	waiting []event.Run
	events  int
}

// Add imports a run, now or with a later one.
func (im *Importer) Add(ctx context.Context, c *Client, run event.Run) error {
	im.waiting = append(im.waiting, run)
	im.events += len(run.Events)
	if im.events < importBatch {
		return nil
	}
	return im.send(ctx, c, false)
}

func (im *Importer) Finish(ctx context.Context, c *Client) error { return im.send(ctx, c, true) }

func (im *Importer) send(ctx context.Context, c *Client, last bool) error {
	added, err := Import.Call(ctx, c, Batch{Namespace: im.Namespace, Runs: im.waiting, Last: last})
	im.waiting, im.events = nil, 0
	im.Total.Runs += added.Runs
	im.Total.Events += added.Events
	im.Total.Known += added.Known
	return err
}

// reconsider retests the untested capsules.
func (s *Service) reconsider(ctx context.Context) error {
	if err := s.Registry.Requeue(ctx, true); err != nil {
		return err
	}
	return s.settle(ctx)
}

// settleWait is how long a command waits for a running node's retests.
const settleWait = 5 * time.Second

// settleAfter has an operation wait for the retests that it has queued. [define] applies it to all.
func settleAfter[In, Out any](do work[In, Out]) work[In, Out] {
	return func(s *Service, ctx context.Context, in In) (Out, error) {
		ctx, queued := registry.TrackQueued(ctx)
		out, err := do(s, ctx, in)
		if err != nil || !queued.Load() {
			return out, err
		}
		return out, s.settle(ctx)
	}
}

// settle lets a change have its whole effect before the command returns. A
// running node does the retests anyway, so a long queue is not waited for.
func (s *Service) settle(ctx context.Context) error {
	if s.unattended() {
		return s.Settle(ctx)
	}
	for patience := time.After(settleWait); ; {
		changed := s.Store.Changed(statecore.NodeNamespace)
		if settled, err := s.Registry.Settled(ctx); settled || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-patience:
			return nil
		}
	}
}

type RunDetail struct {
	event.Run
	About
	Stopped []int `json:"stopped"`
	// Unjudged has the events that came in a client's backlog.
	Unjudged []int `json:"unjudged,omitempty"`
}

func showRun(_ context.Context, v statecore.View, ref incident.Ref) (RunDetail, error) {
	ns, err := v.Ledger().Locate(ref.Namespace, ref.Run)
	if err != nil {
		return RunDetail{}, err
	}
	run, err := v.Run(ns, ref.Run)
	if err != nil {
		return RunDetail{}, err
	}
	detail := RunDetail{Run: run, Stopped: []int{}}
	for i, e := range run.Events {
		if e.Gate.Stopped {
			detail.Stopped = append(detail.Stopped, i)
		}
		if e.Gate.Unjudged {
			detail.Unjudged = append(detail.Unjudged, i)
		}
	}
	detail.About, err = AboutRun(v, ns, ref.Run)
	return detail, err
}

type Marking struct {
	incident.Ref
	Outcome event.Outcome `json:"outcome"`
}

func (s *Service) mark(ctx context.Context, m Marking) (Marking, error) {
	if err := s.Store.Mark(ctx, m.Namespace, m.Run, m.Outcome); err != nil {
		return m, err
	}
	return m, s.reconsider(ctx)
}

// Labels are outcomes in bulk, for [statecore.Store.Label].
type Labels struct {
	Namespace string            `json:"ns"`
	Labels    []statecore.Label `json:"outcomes"`
	LiveOnly  bool              `json:"-"`
}

// Label sets the outcomes, and queues the retests that waited for some.
func (s *Service) Label(ctx context.Context, l Labels) (statecore.Labelled, error) {
	done, err := s.Store.Label(ctx, l.Namespace, l.Labels, l.LiveOnly)
	if err != nil || done.Changed == 0 {
		return done, err
	}
	return done, s.Registry.Requeue(ctx, true)
}

// An UnjudgedEvent ran during an outage, and a rule would have denied, held or mended it.
type UnjudgedEvent struct {
	Violation string       `json:"violation"`
	Namespace string       `json:"ns"`
	Rule      string       `json:"rule"`
	Action    rules.Action `json:"decision"`
	Event     event.Event  `json:"event"`
}

const maxUnjudged = 1000

func listUnjudged(v statecore.View) (all []UnjudgedEvent, _ error) {
	findings, err := v.Ledger().UnjudgedFindings(maxUnjudged)
	for _, f := range findings {
		e, err := v.Ledger().Event(f.Namespace, f.Event)
		if err != nil {
			return nil, err
		}
		all = append(all, UnjudgedEvent{f.Violation(), f.Namespace, f.Rule, f.Action, e.Sent})
	}
	return all, err
}

// exportRun returns a run of the history as a sealed State OS bundle.
func (s *Service) exportRun(ctx context.Context, ref incident.Ref) (*bundle.Bundle, error) {
	run, err := ShowRun.do(s, ctx, ref)
	if err != nil {
		return nil, err
	}
	questions, err := Pending.do(s, ctx, None{})
	if err != nil {
		return nil, err
	}
	var held int64
	for _, q := range questions {
		if q.Namespace == run.Namespace && q.Event.Run == run.Name {
			held = q.Seq
		}
	}
	b, err := bundle.FromRun(run.Run, held, time.Now())
	if err != nil {
		return nil, httpx.BadRequest(err)
	}
	return b.Seal(s.Registry.Key().Signer())
}

var migratePart = define("migrate", func(s *Service, ctx context.Context, p migrate.Part) (migrate.Migrated, error) {
	return migrate.Apply(ctx, s.Store, p)
})

// A part ends at either of these. It is one transaction, which the gate waits for.
const (
	changesInPart = 500
	bytesInPart   = 4 << 20
)

// Migrate brings in a source, part by part. It keeps no bookmark: the objects'
// own histories show what is missing, so it can be cut off and run again.
func (c *Client) Migrate(ctx context.Context, source *migrate.Source, progress func(done int)) (migrate.Migrated, error) {
	total := migrate.Migrated{Refused: []migrate.Refused{}}
	for rest := source.Changes; ; {
		n := partLength(rest)
		p := migrate.Part{Changes: rest[:n]}
		rest = rest[n:]
		if len(rest) == 0 {
			p.Invariants = source.Invariants
		}
		if err := ctx.Err(); err != nil {
			return total, err
		}
		m, err := migratePart.Call(ctx, c, p)
		if err != nil {
			return total, err
		}
		total.Add(m)
		if len(rest) == 0 {
			return total, nil
		}
		progress(len(source.Changes) - len(rest))
	}
}

func partLength(changes []migrate.Change) (n int) {
	for size := 0; n < min(len(changes), changesInPart) && size < bytesInPart; n++ {
		size += len(changes[n].Body)
	}
	return n
}
