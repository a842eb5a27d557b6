package immune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/sanitize"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// maxFailures is how many failing runs are tried before a build is refused.
const maxFailures = 5

// ErrRefused is wrapped by the error of a build or a publication that could be
// tried, and must not go ahead.
var ErrRefused = fault.New(fault.ErrFinding, "capsule refused")

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{ErrRefused}, args...)...)
}

type Recipe struct {
	Failure *rules.Program
	// Repair defaults to the failure's rule, as deny if it only watches. For a
	// temporal property it is its guards if it has any, and else its monitor.
	Repair []*rules.Program
	// Violation is a run that ends with the failure. If it is nil, one is found in History.
	Violation *event.Run
	History   harness.History
	// LookAlikes are scenarios that the rule's author wants spared. They come before those of History.
	LookAlikes [][]event.Event
	Aliases    []rules.Alias

	Title      string // defaults to the rule's name
	Supersedes string
}

// Built is a new capsule, and how it came about.
type Built struct {
	*capsule.Sealed
	Provenance
}

// Provenance names private runs, so it stays on the node.
type Provenance struct {
	Run string `json:"run"`
	// EventsBefore counts the run's events up to the failure, with any that the rule read
	// from other runs. EventsAfter counts the reproduction's.
	EventsBefore int `json:"events_before"`
	EventsAfter  int `json:"events_after"`
	// NearMiss is set if no healthy run was at hand, so the regression was made from the reproduction.
	NearMiss bool `json:"near_miss"`
	Detector bool `json:"detector"` // as in the capsule
}

type builder struct {
	Recipe
	ctx       context.Context
	key       *capsule.Key
	repair    *rules.Set // under the built-in aliases, as a peer will run it
	sanitizer *sanitize.Sanitizer
}

// Build minimises a failure, sanitizes it, adds healthy look-alikes, and signs
// the result. The same recipe and key always give the same capsule.
func Build(ctx context.Context, r Recipe, key *capsule.Key) (*Built, error) {
	if r.History == nil {
		r.History = harness.Runs{}
	}
	if len(r.Repair) == 0 {
		r.Repair = defaultRepair(r.Failure)
	}
	all := append([]*rules.Program{r.Failure}, r.Repair...)
	b := &builder{Recipe: r, ctx: ctx, key: key, repair: rules.NewSet(nil, r.Repair...), sanitizer: sanitize.New(all...)}
	build := b.fromEvent
	if r.Failure.Property != nil {
		build = (&traceBuilder{b, rules.NewSet(nil, r.Failure).Properties()[0], rules.NewSet(r.Aliases, all...)}).fromTrace
	}
	built, err := build()
	if errors.Is(err, ErrRefused) && ctx.Err() != nil {
		return nil, ctx.Err() // a search that was cut short has shown nothing
	}
	return built, err
}

func defaultRepair(failure *rules.Program) []*rules.Program {
	switch {
	case failure.Property != nil && failure.Guards() != nil:
		return failure.Guards()
	case failure.Property == nil && failure.Action == rules.Watch:
		return []*rules.Program{failure.As(rules.Deny)}
	}
	return []*rules.Program{failure}
}

// fromEvent makes a capsule of a rule, whose failure is the last event of a scenario.
func (b *builder) fromEvent() (*Built, error) {
	found, err := b.survey()
	if err != nil {
		return nil, err
	}
	found.healthy = append(b.written(), found.healthy...)
	for _, s := range slices.Concat(found.failures, found.healthy) {
		b.sanitizer.Protect(s.run.Events)
		b.sanitizer.Protect(s.scenario)
	}
	err = refuse("rule %q matches no event of these runs", b.Failure.Name)
	for i, failure := range found.failures {
		built, refused := b.from(failure, found.healthy)
		if !errors.Is(refused, ErrRefused) {
			return built, refused
		}
		if i == 0 {
			err = refused
		}
	}
	return nil, err
}

func (b *builder) from(failure sample, healthy []sample) (*Built, error) {
	same := repro.SameViolation(b.Failure, failure.scenario)
	if !same(failure.scenario) {
		return nil, refuse("rule %q, as it is written now, does not match that event: it has changed since, "+
			"or matches only with tuned values, which are never published", b.Failure.Name)
	}
	// Where a patch mends the original, the capsule must not show it only refusing.
	mended := b.mends(failure.scenario)
	reproduction, err := b.reduce(failure.scenario, func(scenario []event.Event) bool {
		return b.ctx.Err() == nil && same(scenario) && (!mended || b.mends(scenario))
	})
	if err != nil {
		return nil, refuse("%w", err)
	}
	p := Provenance{Run: failure.run.Name, EventsBefore: max(failure.index+1, len(failure.scenario))}
	regressions := b.regressions(healthy, capsule.MaxEvents-len(reproduction))
	p.NearMiss = len(regressions) == 0
	if p.NearMiss {
		miss := b.nearMiss(reproduction)
		if miss == nil {
			return nil, refuse("no healthy look-alike was found or could be made: a capsule needs an event inside the rule's match " +
				"that it lets through; add a healthy run, or narrow the rule")
		}
		regressions = [][]event.Event{miss}
	}
	return b.seal(p, reproduction, regressions)
}

// seal signs the capsule, and checks that it is fit to leave.
func (b *builder) seal(p Provenance, reproduction []event.Event, regressions [][]event.Event) (*Built, error) {
	c := capsule.Capsule{
		Title: cmp.Or(b.Title, b.Failure.Name), Supersedes: b.Supersedes,
		Failure: capsule.Failure{Rule: b.Failure.Rule}, Reproduction: reproduction, Regressions: regressions,
	}
	for _, repair := range b.Repair {
		c.Repair = append(c.Repair, repair.Rule)
	}
	sealed, err := capsule.Seal(c, b.key)
	if err != nil {
		return nil, refuse("%w", err)
	}
	if err := checkOutgoing(b.sanitizer, sealed); err != nil {
		return nil, err
	}
	report, err := harness.SelfTest(b.ctx, sealed.Bytes)
	if err != nil {
		return nil, err
	}
	if report.Verdict != capsule.Passed {
		return nil, refuse("every peer would find it %s: %s", report.Verdict, report.Reason())
	}
	p.EventsAfter, p.Detector = len(reproduction), sealed.Capsule.Detector
	return &Built{sealed, p}, nil
}

// reduce minimises and sanitizes a scenario, keeping holds true.
func (b *builder) reduce(scenario []event.Event, holds func([]event.Event) bool) ([]event.Event, error) {
	scenario, err := b.sanitizer.Scenario(repro.Minimize(scenario, holds), holds)
	// A stand-in can make more of it needless, as when one amount now tops a sum.
	return repro.Minimize(scenario, holds), err
}

func (b *builder) mends(scenario []event.Event) bool {
	steps := repro.Play(b.repair, scenario)
	return len(steps) > 0 && steps[len(steps)-1].Index == len(scenario)-1 && steps[len(steps)-1].Decision.Action == rules.Patch
}

func checkOutgoing(s *sanitize.Sanitizer, sealed *capsule.Sealed) error {
	payload, err := jsonv.Decode(sealed.Payload)
	if err != nil {
		return refuse("%w", err)
	}
	// These are public and of a verified form, and look as random as any secret.
	for _, identifier := range []string{"publisher", "fingerprint", "supersedes"} {
		payload = jsonv.Delete(payload, jsonv.Path{identifier})
	}
	c := &sealed.Capsule
	out := sanitize.Outgoing{Payload: payload, Title: c.Title, Scenarios: map[string][]event.Event{"reproduction": c.Reproduction}}
	for i, scenario := range c.Regressions {
		out.Scenarios[fmt.Sprintf("regressions[%d]", i)] = scenario
	}
	if err := s.Check(out); err != nil {
		return refuse("%w", err)
	}
	return nil
}

// Capture builds a capsule from a violation, named by its id or its rule, and
// keeps it as a draft. Of the recipe it reads Title, Repair, LookAlikes and Supersedes. The
// rule goes out as it is written: tuned values are this node's own, and may be private.
func (s *System) Capture(ctx context.Context, violation string, r Recipe) (*Built, error) {
	built, err := s.draft(ctx, func(v statecore.View) (Recipe, error) {
		found, err := v.Violation(violation)
		if err != nil {
			return r, err
		}
		r.Violation = &found.Run
		r.Failure, err = rules.Compile(found.Rule.Rule)
		return r, err
	})
	if s.OnCapture != nil {
		s.OnCapture(err)
	}
	return built, err
}

// CaptureIncident is [System.Capture] for an event that went by before there was
// a rule against it. The run ends with that event.
func (s *System) CaptureIncident(ctx context.Context, rule *rules.Program, run event.Run, lookAlikes ...[]event.Event) (*Built, error) {
	recipe := Recipe{Failure: rule, Violation: &run, LookAlikes: lookAlikes}
	return s.draft(ctx, func(statecore.View) (Recipe, error) { return recipe, nil })
}

// draft completes a recipe with the node's history and aliases, and keeps what is built from it.
func (s *System) draft(ctx context.Context, recipe func(statecore.View) (Recipe, error)) (*Built, error) {
	built, err := statecore.Read(ctx, s.Store, func(v statecore.View) (*Built, error) {
		r, err := recipe(v)
		if err != nil {
			return nil, err
		}
		return s.buildIn(ctx, v, r)
	})
	if err == nil {
		_, err = s.Registry.Keep(ctx, built.Sealed)
	}
	return built, err
}

func (s *System) buildIn(ctx context.Context, v statecore.View, r Recipe) (_ *Built, err error) {
	r.History = v
	if r.Aliases, err = v.Aliases(); err != nil {
		return nil, err
	}
	return Build(ctx, r, s.key())
}
