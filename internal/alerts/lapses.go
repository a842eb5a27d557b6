package alerts

import (
	"context"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Monitor brings a store's monitors up to now, and raises alerts for what they find.
func Monitor(ctx context.Context, store *statecore.Store) error {
	return store.RunMonitors(ctx, raiseLapses)
}

// raiseLapses tells, in one alert, of what a monitor has found. One in shadow only counts.
// One that keeps finding more has its alerts grouped, for a [Lookout] to release.
func raiseLapses(tx *statecore.Tx, lapses []statecore.Lapse) error {
	latest := lapses[len(lapses)-1]
	m := latest.Monitor
	if m.Shadow {
		return nil
	}
	subject := fmt.Sprintf("run %.80q", latest.Event.Run)
	if m.Property.Each == rules.EachObject {
		subject = fmt.Sprintf("%.80s %.80q", latest.Event.Type, latest.Event.ID)
	}
	a := Alert{
		Kind: "monitor", Severity: Warning, Message: subject + ": " + latest.Reason,
		Rule: m.Name, Count: len(lapses), Violation: latest.ID,
	}
	if m.Capsule == "" {
		a.Message = m.Name + ": " + a.Message
	} else {
		a.CID, a.Title, a.Publisher = m.Capsule, m.Name, capsule.ID(m.Signer)
	}
	if m.Message != "" {
		a.Message += ". " + m.Message
	}
	for _, l := range lapses {
		if l.Event.Tool != "" {
			a.absorb(Alert{Tools: []string{clipName(l.Event.Tool)}})
		}
	}
	return repeat(tx, m.Capsule+"/"+m.Name, a, time.Now())
}
