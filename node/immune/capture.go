package immune

import (
	"context"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Capture builds a capsule from a violation, named by its id or its rule, and
// keeps it as a draft. Of the recipe it reads Title, Repair, LookAlikes and Supersedes. The
// rule goes out as it is written: tuned values are this node's own, and may be private.
func (s *System) Capture(ctx context.Context, violation string, r Recipe) (*Built, error) {
	built, err := s.draft(ctx, func(v statecore.View) (Recipe, error) {
		found, err := v.Violation(violation)
		r.Violation = &found.Run
		if err == nil {
			r.Failure, err = rules.Compile(found.Rule.Rule)
		}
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
		r.History = v
		if err == nil {
			r.Aliases, err = v.Aliases()
		}
		if err != nil {
			return nil, err
		}
		return Build(ctx, r, s.key())
	})
	if err == nil {
		_, err = s.Registry.Keep(ctx, built.Sealed)
	}
	return built, err
}
