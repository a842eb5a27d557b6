package immune

import (
	"context"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

const (
	maxRegressions = 3
	// maxWritten is the most that there are if the rule's author has written them.
	maxWritten = 8
	// maxVariations is how many near misses of a small reproduction are tried in a round.
	maxVariations = 10_000
)

// regressions distils the best healthy specimens, within a number of events.
// One that cannot be sanitized is passed over.
func (b *builder) regressions(ctx context.Context, healthy []specimen, room int) (scenarios [][]event.Event) {
	var shown []specimen
	for _, s := range healthy {
		most := maxRegressions
		if s.written {
			most = maxWritten
		}
		covered := slices.ContainsFunc(shown, func(earlier specimen) bool { return earlier.rule == s.rule && s.why.Facts.Within(earlier.why.Facts) })
		same := repro.SameNearMiss(s.rule, s.scenario)
		holds := func(scenario []event.Event) bool { return ctx.Err() == nil && same(scenario) && b.spares(scenario) }
		if covered || len(scenarios) >= most || !holds(s.scenario) {
			continue
		}
		if scenario, err := b.distil(s, holds); err == nil && len(scenario) <= room {
			scenarios, shown, room = append(scenarios, scenario), append(shown, s), room-len(scenario)
		}
	}
	return scenarios
}

func (b *builder) spares(scenario []event.Event) bool {
	return len(repro.Play(b.repair, scenario)) == 0
}

// nearMiss returns the variation of the reproduction that comes closest to
// being stopped and is not, or nil.
func (b *builder) nearMiss(ctx context.Context, reproduction []event.Event) []event.Event {
	var best specimen
	for _, round := range b.sanitizer.Variations(reproduction) {
		tries := maxVariations / (1 + encodedSize(reproduction)>>10)
		for variation := range round {
			tries--
			if tries < 0 || ctx.Err() != nil {
				break
			}
			for _, s := range b.asHealthy(specimen{scenario: variation}) {
				if (best.rule == nil || closer(s.why, best.why) < 0) && b.spares(variation) {
					best = s
				}
			}
		}
		// One that is spared only for want of a field shows little, so the search goes on.
		if best.rule != nil && !best.why.Absent {
			break
		}
	}
	if best.rule == nil {
		return nil
	}
	same := repro.SameNearMiss(best.rule, best.scenario)
	return repro.Minimize(best.scenario, func(scenario []event.Event) bool { return same(scenario) && b.spares(scenario) })
}

func encodedSize(scenario []event.Event) (bytes int) {
	for _, e := range scenario {
		bytes += len(jsonv.Encode(e.Value()))
	}
	return bytes
}
