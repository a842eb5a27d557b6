package registry

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
)

// An Alert says that a capsule's status changed.
type Alert struct {
	// Seq only grows, so it serves as a cursor.
	Seq       int64           `json:"seq,omitempty"`
	Time      time.Time       `json:"time,omitzero"`
	Kind      string          `json:"kind"`     // always "capsule"
	Severity  string          `json:"severity"` // "warning" if a person should look, else "info"
	CID       string          `json:"cid"`
	Title     string          `json:"title"`
	Publisher capsule.ID      `json:"publisher"`
	From      Status          `json:"from,omitempty"`
	Status    Status          `json:"status"`
	Verdict   capsule.Verdict `json:"verdict,omitempty"`
	Message   string          `json:"message"`
}

const alerts statecore.Log[Alert] = "alert"

func raise(tx *statecore.Tx, e Entry, from Status) error {
	severity := "info"
	if !e.ByOperator && (e.Status == Held || e.Status == Rejected) || from == Enforced {
		severity = "warning"
	}
	return alerts.Add(tx, Alert{
		Kind: "capsule", Severity: severity, CID: e.CID, Title: e.Title, Publisher: e.Publisher,
		From: from, Status: e.Status, Verdict: e.Verdict, Message: e.Reason,
	})
}

// alertPage is the most alerts that one call returns.
const alertPage = 500

// Alerts returns the next alerts after a cursor, oldest first. There are no
// more for now when it returns none.
func (r *Registry) Alerts(ctx context.Context, after int64) ([]Alert, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]Alert, error) {
		page := []Alert{}
		for note, err := range alerts.After(v, after) {
			if err != nil {
				return nil, err
			}
			note.Value.Seq, note.Value.Time = note.Seq, note.Time
			if page = append(page, note.Value); len(page) == alertPage {
				break
			}
		}
		return page, nil
	})
}

// AwaitAlerts is Alerts that waits until there is one.
func (r *Registry) AwaitAlerts(ctx context.Context, after int64) ([]Alert, error) {
	for {
		changed := r.store.Changed(statecore.NodeNamespace)
		if page, err := r.Alerts(ctx, after); len(page) > 0 || err != nil {
			return page, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
