package registry

import (
	"fmt"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// RaiseLapses tells, in one alert, of what a monitor has found. One in shadow only counts.
func RaiseLapses(tx *statecore.Tx, lapses []statecore.Lapse) error {
	first := lapses[0]
	m := first.Monitor
	if m.Shadow {
		return nil
	}
	subject := fmt.Sprintf("run %.80q", first.Event.Run)
	if m.Property.Each == rules.EachObject {
		subject = fmt.Sprintf("%.80s %.80q", first.Event.Type, first.Event.ID)
	}
	message := fmt.Sprintf("%s: %s (%s)", subject, first.Reason, first.ID)
	if m.Capsule == "" {
		message = m.Name + ": " + message // only a capsule's alert is shown with its title
	}
	if len(lapses) > 1 {
		message += fmt.Sprintf(", and %d more", len(lapses)-1)
	}
	if m.Message != "" {
		message += ". " + m.Message
	}
	return alerts.Add(tx, Alert{Kind: "monitor", Severity: warning, CID: m.Capsule, Title: m.Name, Publisher: capsule.ID(m.Signer), Message: message})
}
