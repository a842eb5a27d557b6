package registry

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

func (c *record) alert(kind, severity, message string) alerts.Alert {
	return alerts.Alert{
		Kind: kind, Severity: severity, Message: message,
		CID: c.CID, Title: c.Title, Publisher: c.Publisher, Status: string(c.Status), Verdict: c.Verdict,
		Tools: alerts.ToolsOf(c.Scope),
	}
}

func raise(tx *statecore.Tx, c *record, kind, message string) error {
	return alerts.Raise(tx, c.alert(kind, alerts.Warning, message))
}

// singleAlerts is how many alerts about strangers' capsules come singly in an hour.
const singleAlerts = 20

// announce tells of a change of status, now or in the next digest.
func (r *Registry) announce(tx *statecore.Tx, c *record, from Status) (err error) {
	c.Muted = 0
	if c.Basis == "" && from != Enforced && !r.strangerAlerts.Allow() {
		c.Muted, err = head(tx.View)
		return err
	}
	alert := c.alert("capsule", alerts.Info, c.Reason)
	if c.Basis != ByOperator && (c.Status == Held || c.Status == Rejected) || from == Enforced && c.Status != Superseded {
		alert.Severity = alerts.Warning
	}
	alert.From = string(from)
	return alerts.Raise(tx, alert)
}

// digested has, under no key, the entry up to which digests have told.
const digested table.Of[int64] = "digested"

// digest raises one alert for all of strangers' capsules that have changed in silence.
func (r *Registry) digest(ctx context.Context) error {
	alert := alerts.Alert{Kind: "digest", Severity: alerts.Info, Counts: map[string]int{}}
	var upTo int64
	err := r.store.View(ctx, func(v statecore.View) error {
		told, _, err := digested.Get(v, "")
		if err != nil {
			return err
		}
		for {
			page, err := records.Since(v, max(told, upTo), pageSize)
			if len(page) == 0 || err != nil {
				return err
			}
			for _, c := range page {
				upTo = c.Seq
				if c.Value.Muted >= max(told, 1) {
					alert.Counts[string(c.Value.Status)]++
				}
			}
		}
	})
	if upTo == 0 || err != nil {
		return err
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(alert.Counts)) {
		parts = append(parts, fmt.Sprint(alert.Counts[status], " ", status))
	}
	alert.Message = "more capsules from strangers: " + strings.Join(parts, ", ")
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		if len(parts) > 0 {
			if err := alerts.Raise(tx, alert); err != nil {
				return err
			}
		}
		return digested.Set(tx, "", upTo)
	})
}
