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

// A Recipe says what to make a capsule from.
type Recipe struct {
	Failure *rules.Program
	// Repair defaults to the failure's rule, as deny if it only watches. For a
	// temporal property it is its guards if it has any, and else its monitor.
	Repair []*rules.Program
	// Violation is a run that ends with the failure. If it is nil, one is found in History.
	Violation *event.Run
	// History supplies the healthy look-alikes.
	History harness.History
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

// A builder makes one capsule.
type builder struct {
	Recipe
	repair    *rules.Set // under the built-in aliases, as a peer will run it
	sanitizer *sanitize.Sanitizer
}

// Build minimises a failure, sanitizes it, adds healthy look-alikes, and signs
// the result. The same recipe and key always give the same capsule.
func Build(ctx context.Context, r Recipe, key *capsule.Key) (*Built, error) {
	if r.History == nil {
		r.History = harness.Runs{}
	}
	if r.Failure.Property != nil {
		return buildTemporal(ctx, r, key)
	}
	if len(r.Repair) == 0 {
		r.Repair = []*rules.Program{r.Failure}
		if r.Failure.Action == rules.Watch {
			r.Repair[0] = r.Failure.As(rules.Deny)
		}
	}
	b := &builder{Recipe: r, repair: rules.NewSet(nil, r.Repair...), sanitizer: sanitize.New(append([]*rules.Program{r.Failure}, r.Repair...)...)}
	found, err := b.survey(ctx)
	if err != nil {
		return nil, err
	}
	found.healthy = append(b.written(), found.healthy...)
	for _, s := range slices.Concat(found.failures, found.healthy) {
		b.sanitizer.Protect(s.run.Events)
		b.sanitizer.Protect(s.scenario)
	}
	err = refuse("rule %q matches no event of these runs", r.Failure.Name)
	for i, failure := range found.failures {
		built, refused := b.from(ctx, failure, found.healthy, key)
		if !errors.Is(refused, ErrRefused) {
			return built, refused
		} else if i == 0 {
			err = refused
		}
	}
	return nil, err
}

func (b *builder) from(ctx context.Context, failure specimen, healthy []specimen, key *capsule.Key) (*Built, error) {
	same := repro.SameViolation(b.Failure, failure.scenario)
	if !same(failure.scenario) {
		return nil, refuse("rule %q, as it is written now, does not match that event: it has changed since, or matches only with tuned values, "+
			"which are never published", b.Failure.Name)
	}
	// Where a patch mends the original, the capsule must not show it only refusing.
	mended := b.mends(failure.scenario)
	reproduction, err := b.distil(failure, func(scenario []event.Event) bool {
		return ctx.Err() == nil && same(scenario) && (!mended || b.mends(scenario))
	})
	if err != nil {
		return nil, cmp.Or(ctx.Err(), refuse("%w", err))
	}
	built := &Built{Provenance: Provenance{Run: failure.run.Name, EventsBefore: max(failure.index+1, len(failure.scenario)), EventsAfter: len(reproduction)}}
	regressions := b.regressions(ctx, healthy, capsule.MaxEvents-len(reproduction))
	built.NearMiss = len(regressions) == 0
	if built.NearMiss {
		miss := b.nearMiss(ctx, reproduction)
		if miss == nil {
			return nil, cmp.Or(ctx.Err(), refuse("no healthy look-alike was found or could be made: a capsule needs an event inside the rule's match "+
				"that it lets through; add a healthy run, or narrow the rule"))
		}
		regressions = [][]event.Event{miss}
	}
	return b.seal(ctx, built, reproduction, regressions, key)
}

// seal completes built with a signed capsule that is fit to leave.
func (b *builder) seal(ctx context.Context, built *Built, reproduction []event.Event, regressions [][]event.Event, key *capsule.Key) (_ *Built, err error) {
	c := capsule.Capsule{
		Title: cmp.Or(b.Title, b.Failure.Name), Supersedes: b.Supersedes,
		Failure: capsule.Failure{Rule: b.Failure.Rule}, Reproduction: reproduction, Regressions: regressions,
	}
	for _, p := range b.Repair {
		c.Repair = append(c.Repair, p.Rule)
	}
	if built.Sealed, err = capsule.Seal(c, key); err != nil {
		return nil, refuse("%w", err)
	}
	if err := cmp.Or(checkOutgoing(b.sanitizer, built.Sealed), selfTest(ctx, built.Sealed)); err != nil {
		return nil, err
	}
	built.Detector = built.Capsule.Detector
	return built, nil
}

// distil minimises and sanitizes a specimen, keeping holds true.
func (b *builder) distil(s specimen, holds func([]event.Event) bool) ([]event.Event, error) {
	scenario, err := b.sanitizer.Scenario(repro.Minimize(s.scenario, holds), holds)
	// A stand-in can make more of it needless, as when one amount now tops a sum.
	return repro.Minimize(scenario, holds), err
}

// mends reports whether the repair patches the scenario's last event.
func (b *builder) mends(scenario []event.Event) bool {
	steps := repro.Play(b.repair, scenario)
	return len(steps) > 0 && steps[len(steps)-1].Index == len(scenario)-1 && steps[len(steps)-1].Decision.Action == rules.Patch
}

// checkOutgoing takes a capsule through the sanitizer's last gate.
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

// selfTest runs the stages that every peer will run alike.
func selfTest(ctx context.Context, sealed *capsule.Sealed) error {
	report, err := harness.SelfTest(ctx, sealed.Bytes)
	if err == nil && report.Verdict != capsule.Passed {
		err = refuse("every peer would find it %s: %s", report.Verdict, report.Reason())
	}
	return err
}
