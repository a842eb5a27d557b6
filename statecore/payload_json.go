package statecore

import (
	"encoding/json"
	"strconv"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Nearly all entries are events, and encoding/json would go over each one's
// text several times. These give the same results in one pass.

// appendMembers appends the payload's JSON without its braces.
func (p *eventPayload) appendMembers(b []byte) ([]byte, error) {
	b, err := p.Sent.AppendJSON(append(b, `"event":`...))
	if err != nil {
		return nil, err
	}
	rest, err := jsonv.Marshal(struct {
		*eventPayload
		Sent *struct{} `json:"event,omitempty"`
	}{eventPayload: p})
	if err != nil || len(rest) == len("{}") {
		return b, err
	}
	return append(append(b, ','), rest[1:len(rest)-1]...), nil
}

// readPlain reads a payload that has little but its event, and reports whether this was one.
func (p *eventPayload) readPlain(data []byte) bool {
	v, _ := jsonv.DecodeMembers(data, 2) // what fails here is read again, for the error
	members, _ := v.(jsonv.Members)
	var plain eventPayload
	for _, m := range members {
		key, value := m.Key, m.Value
		var err error
		switch text, isText := value.(string); {
		case key == "by":
		case key == "event":
			plain.Sent, err = event.FromValue(value)
		case key == "decision" && isText:
			plain.Decision = rules.Action(text)
		case key == "prev_commit" && isText:
			plain.PrevCommit = text
		case key == "answers":
			number, _ := value.(json.Number)
			plain.Answers, err = strconv.ParseInt(string(number), 10, 64)
		default:
			return false
		}
		if err != nil {
			return false
		}
	}
	*p = plain
	return members != nil
}

func unmarshal(payload []byte, into any) error {
	if p, ok := into.(*eventPayload); ok && p.readPlain(payload) {
		return nil
	}
	return jsonv.Unmarshal(payload, into)
}
