package webhook

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/term"
)

const generic, slack = "generic", "slack"

var slackHosts = []string{"hooks.slack.com", "hooks.slack-gov.com"}

const (
	// maxBody keeps a request under the 20 kB that Standard Webhooks asks for.
	maxBody       = 20_000 - 1
	genericAlerts = 100
	// Slack refuses a message whose blocks have much over 12,000 characters.
	slackLines = 20
	slackLine  = 600 // characters
)

// A message is the alerts of one request.
type message struct {
	id, topic string
	node      capsule.ID
	alerts    []alerts.Alert
}

func (m message) encode(format string) []byte {
	body, _ := json.Marshal(m.body(format)) // has nothing that cannot be encoded
	return body
}

// shortened stands in for a message of one alert that cannot be delivered whole. It
// has none of the alert's own text, which may be what the receiver refuses.
func (m message) shortened() message {
	a := m.alerts[0]
	m.id += "_short"
	m.alerts = []alerts.Alert{{
		Seq: a.Seq, Time: a.Time, Kind: a.Kind, Severity: a.Severity,
		Message: fmt.Sprintf("this alert could not be sent whole; see: thymus alerts --after %d", a.Seq-1),
	}}
	return m
}

// fit returns how many of the next alerts go in one message, however long they are.
func fit(format string, alerts []alerts.Alert) int {
	if format != slack {
		return min(len(alerts), genericAlerts)
	}
	lines := 0
	for i := range alerts {
		if i == 0 || !repeats(alerts[i-1], alerts[i]) {
			lines++
		}
		if lines > slackLines {
			return i
		}
	}
	return len(alerts)
}

func repeats(a, b alerts.Alert) bool {
	return a.Kind == b.Kind && a.Severity == b.Severity && a.CID == b.CID && a.Status == b.Status &&
		a.Message == b.Message && slices.Equal(a.Tools, b.Tools)
}

// fold makes one alert, the latest, of each stretch of repeats.
func fold(alerts []alerts.Alert) (folded []alerts.Alert) {
	for _, a := range alerts {
		a.Count = max(a.Count, 1)
		if last := len(folded) - 1; last >= 0 && repeats(folded[last], a) {
			a.Count += folded[last].Count
			folded = folded[:last]
		}
		folded = append(folded, a)
	}
	return folded
}

type object = map[string]any

func (m message) body(format string) object {
	if format != slack {
		return object{"type": m.topic, "timestamp": m.alerts[0].Time, "data": object{"node": m.node, "alerts": m.alerts}}
	}
	var blocks []object
	worst := 0
	for _, a := range fold(m.alerts) {
		what := strings.TrimSpace(a.Kind + " " + a.Status)
		when := a.Time.UTC().Format(time.DateTime + " MST")
		line := fmt.Sprintf("%s · %s · %s\n%s", strings.ToUpper(a.Severity), what, when, inert(a.Line()))
		blocks = append(blocks, object{"type": "section", "text": plain(term.Clip(line, slackLine))})
		worst = max(worst, slices.Index(alerts.Severities(), a.Severity))
	}
	blocks = append(blocks, object{"type": "context", "elements": []object{plain("Thymus node " + string(m.node))}})
	// Slack parses the text of the notification, so that has only our own words.
	text := fmt.Sprintf("Thymus: %s (%s)", term.Count(len(m.alerts), "alert"), alerts.Severities()[worst])
	return object{"text": text, "blocks": blocks, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}
}

func plain(text string) object { return object{"type": "plain_text", "text": text, "emoji": false} }

// defuse escapes what Slack reserves. Plain text needs no more, but other chats read this format too.
var defuse = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "[@]", "://", "[:]//")

// inert keeps a stranger's text from mentioning, linking, starting a line or reversing one.
func inert(text string) string { return defuse.Replace(term.Safe(text)) }
