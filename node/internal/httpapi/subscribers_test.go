package httpapi

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
)

var asSubscriber = []string{"Authorization", "Bearer " + captoken.SubscriberToken(operatorToken)}

func TestASubscribersTokenReadsAlertsAndNothingElse(t *testing.T) {
	s := serve(t, func(a *api) { a.guard = captoken.NewGuard(captoken.Keys{}, "the-agent", operatorToken) })
	for _, route := range append(control.Routes(), gate, query) {
		want := http.StatusUnauthorized
		if strings.HasSuffix(route, "/alerts/list") || strings.HasSuffix(route, "/alerts/stream") {
			want = http.StatusOK
			s.expect(route, "", http.StatusUnauthorized, "bad token", "Authorization", "Bearer the-agent")
		}
		resp := s.send(route, nil, asSubscriber...)
		resp.Body.Close()
		testkit.Equal(t, route, resp.StatusCode, want)
	}
	s.expect("POST "+control.Prefix+"alerts/list", strings.Repeat(" ", maxSmallRequest+1),
		http.StatusRequestEntityTooLarge, "1 MiB", asSubscriber...)
}

func TestTheAlertStreamFilters(t *testing.T) {
	const stream = "GET " + control.Prefix + "alerts/stream?"
	s := serve(t)
	for _, kind := range []string{"key", "quota", "security", "key"} {
		testkit.OK(s.store.Update(t.Context(), func(tx *statecore.Tx) error { return alerts.Warn(tx, kind, "m") }))
	}
	resp := s.send(stream+"kind=key,security&severity=warning&after=3", nil, append(asSubscriber, "Last-Event-ID", "1")...)
	defer resp.Body.Close()
	var ids []string
	for lines := bufio.NewScanner(resp.Body); len(ids) < 2 && lines.Scan(); {
		if id, ok := strings.CutPrefix(lines.Text(), "id: "); ok {
			ids = append(ids, id)
		}
	}
	testkit.Equal(t, "alerts", ids, []int{3, 4})
	for query, why := range map[string]string{
		"severity=high": "not a severity", "severity=info&severity=warning": "not a severity", "kind=keys": "not a kind",
		"kinds=key": "not one of", "after=x": "seq", "after=5": "another ledger", "kind=%zz": "escape",
	} {
		s.expect(stream+query, "", http.StatusBadRequest, why, asSubscriber...)
	}
}
