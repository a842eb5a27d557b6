package alerts

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// ApprovalPage is the path of the page on which an approver answers.
const ApprovalPage = "/console/approve"

// maxQuoted is how many characters of a held call, and of the user's request, are in an alert.
const maxQuoted = 1000

// askAlerts returns an alert for each question after an entry. Someone waits for each, so they are never grouped.
func (w *Watcher) askAlerts(v statecore.View, ns string, after int64) (asks []Alert, _ error) {
	open, err := v.Ledger().OpenAsksAfter(ns, after)
	if err != nil {
		return nil, err
	}
	for _, seq := range open {
		held, err := v.Ledger().Event(ns, seq)
		if err != nil {
			return nil, err
		}
		a := Alert{
			Kind: "ask", Severity: Warning, Message: fmt.Sprintf("the rule %s holds an action for a person; see thymus pending", held.Rule),
			Rule: held.Rule, CID: held.Capsule, Count: 1,
			Namespace: ns, Violation: ledger.HitID{Namespace: ns, Seq: seq}.String(), Question: seq,
		}
		if held.Sent.Tool != "" {
			a.Tools = []string{clipName(held.Sent.Tool)}
		}
		if w.URL != "" {
			a.Link = fmt.Sprintf("%s%s#%s/%d", strings.TrimSuffix(w.URL, "/"), ApprovalPage, url.PathEscape(ns), seq)
		}
		asks = append(asks, a)
	}
	return asks, nil
}

// quote adds what an ask is about. That is not stored with the alert, so it goes when its run is erased.
func (a *Alert) quote(v statecore.View) error {
	if a.Question == 0 {
		return nil
	}
	q, err := v.Question(a.Namespace, a.Question)
	if errors.Is(err, statecore.ErrNotFound) {
		return nil
	}
	a.Run, a.Call, a.Request = q.Event.Run, term.Clip(q.Event.DescribeAction(), maxQuoted), term.Clip(q.Request, maxQuoted)
	return err
}
