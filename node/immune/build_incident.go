package immune

import (
	"context"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// CaptureIncident is [System.Capture] for an event that went by before there was
// a rule against it. The run ends with that event.
func (s *System) CaptureIncident(ctx context.Context, rule *rules.Program, run event.Run) (*Built, error) {
	built, err := statecore.Read(ctx, s.Store, func(v statecore.View) (*Built, error) {
		aliases, err := v.Aliases()
		if err != nil {
			return nil, err
		}
		return Build(ctx, Recipe{Failure: rule, Violation: &run, History: v, Aliases: aliases}, s.key())
	})
	if err == nil {
		_, err = s.Registry.Keep(ctx, built.Sealed)
	}
	return built, err
}
