package console

import (
	"errors"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/statecore"
)

type alertList struct {
	Severity, Kind    string
	Severities, Kinds []string
	Alerts            []alertRow
	Pager             pager
}

type alertRow struct {
	alerts.Alert
	// Page is where what it tells of can be seen, if anywhere.
	Page string
}

func (c *console) alerts(r request, v statecore.View) (alertList, error) {
	l := alertList{Severity: r.Get("severity"), Kind: r.Get("kind"), Severities: alerts.Severities()[1:], Kinds: alerts.Kinds()}
	wanted := alerts.Subscription{Severity: l.Severity}
	if l.Kind != "" {
		wanted.Kinds = []string{l.Kind}
	}
	found, next, err := alerts.Latest(v, wanted, r.number("before"), pageSize)
	for _, a := range found {
		page, err := pageFor(v, a)
		if err != nil {
			return l, err
		}
		l.Alerts = append(l.Alerts, alertRow{a, page})
	}
	l.Pager = r.pageOn("alerts", "before", next)
	return l, err
}

// alertPages are by an alert's kind.
var alertPages = map[string]string{
	"digest": "inbox", "feed": "feeds", "pack": "catalogue", "fleet": "fleet", "submission": "fleet",
	"snapshot": "snapshots", "fail-safe": "approvals", "proposal": "incidents",
}

func pageFor(v statecore.View, a alerts.Alert) (string, error) {
	if a.Violation != "" {
		f, err := v.Ledger().Violation(a.Violation)
		if !errors.Is(err, statecore.ErrNotFound) {
			return firing{Finding: f}.Link(), err
		}
	}
	if page := alertPages[a.Kind]; page != "" {
		return pageLink(page), nil
	}
	if a.CID != "" {
		return pageLink("capsule", "cid", a.CID), nil
	}
	return "", nil
}
