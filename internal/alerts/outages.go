package alerts

import (
	"fmt"
	"time"

	"github.com/thymus-network/thymus/statecore"
)

// Delivered tells of what a client's backlog has brought to light. It is for [statecore.Store.Deliver].
func Delivered(tx *statecore.Tx, b *statecore.Backlog) error {
	tell := func(a Alert) error {
		a.Kind, a.Namespace = "outage", b.Namespace
		if a.Count == 0 {
			return nil
		}
		return repeat(tx, "outage/"+a.Message, a, time.Now())
	}
	unjudged := Alert{Severity: Info, Count: b.Receipt.Unjudged, Message: "a call ran unjudged while its client got no answer"}
	if err := tell(unjudged); err != nil {
		return err
	}
	missing := b.Dropped + len(b.Receipt.Refused)
	lost := Alert{Severity: Warning, Count: missing, Message: "an event of an outage is missing from the history"}
	if err := tell(lost); err != nil {
		return err
	}
	var messages []string
	byMessage := map[string]Alert{}
	for _, w := range b.Receipt.WouldStop {
		a := Alert{Severity: Warning, Count: 1, Rule: w.Rule, Violation: w.Violation}
		a.Message = fmt.Sprintf("the rule %s would have said %s to an action that ran unjudged; see thymus unjudged", w.Rule, w.Decision)
		if w.Tool != "" {
			a.Tools = []string{clipName(w.Tool)}
		}
		if _, seen := byMessage[a.Message]; !seen {
			messages = append(messages, a.Message)
		}
		a.absorb(byMessage[a.Message])
		byMessage[a.Message] = a
	}
	for _, message := range messages {
		if err := tell(byMessage[message]); err != nil {
			return err
		}
	}
	return nil
}
