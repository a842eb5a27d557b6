package formats

import (
	"cmp"

	"github.com/thymus-network/thymus/statecore/event"
)

type codex struct {
	sessions
	session, cwd string
}

func newCodex() reader { return new(codex) }

func (c *codex) add(rec record) ([]event.Run, error) {
	line, err := rec.object()
	if err != nil {
		return nil, errUnknownRecord
	}
	payload := objectOf(line["payload"])
	switch line.kind() {
	case "session_meta":
		c.session, c.cwd = shared(payload["id"]), shared(payload["cwd"])
	case "turn_context":
		c.cwd = cmp.Or(shared(payload["cwd"]), c.cwd)
	case "event_msg", "compacted": // these repeat what the items say
	case "response_item":
		t := c.named(c.session)
		t.agent, t.cwd = "codex", c.cwd
		return nil, t.addItem(payload, moment(line["timestamp"]))
	default:
		return nil, errUnknownRecord
	}
	return nil, nil
}
