package ledger

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Nearly all entries are events, and encoding/json would go over each one's text
// several times. The paths for events here give the same results in one pass.

// An eventPayload is an [Event], or a struct that embeds one.
type eventPayload interface{ event() *Event }

func (e *Event) event() *Event { return e }

// encode returns a payload's JSON, with the actor as its first member.
func encode(actor string, payload any) ([]byte, error) {
	data := jsonv.AppendString(append(make([]byte, 0, 512), `{"by":`...), actor)
	if p, ok := payload.(interface{ Split() (*event.Event, any) }); ok {
		sent, rest := p.Split()
		var err error
		if data, err = sent.AppendJSON(append(data, `,"event":`...)); err != nil {
			return nil, err
		}
		payload = rest
	}
	members, err := jsonv.Marshal(payload)
	if err != nil {
		return nil, err
	}
	if len(members) > len("{}") {
		data = append(data, ',')
	}
	return append(data, members[1:]...), nil
}

// Decode reads an entry's payload into a new value.
func Decode(entry *chain.Entry, into any) error {
	if p, ok := into.(eventPayload); ok {
		e := p.event()
		e.Place = PlaceOf(entry)
		if e.readPlain(entry.Payload) {
			return nil
		}
	}
	if err := jsonv.Unmarshal(entry.Payload, into); err != nil {
		return fmt.Errorf("entry %d of namespace %q is unreadable (%w); run thymus verify", entry.Seq, entry.Namespace, err)
	}
	return nil
}

// readPlain reads a payload that has little but its event, and reports whether this was one.
func (e *Event) readPlain(data []byte) bool {
	v, _ := jsonv.DecodeMembers(data, 2) // what fails here is read again, for the error
	members, _ := v.(jsonv.Members)
	plain := Event{Place: e.Place}
	for _, m := range members {
		text, isText := m.Value.(string)
		var err error
		switch {
		case m.Key == "by":
		case m.Key == "event":
			plain.Sent, err = event.FromValue(m.Value)
		case m.Key == "decision" && isText:
			plain.Decision = rules.Action(text)
		case m.Key == "prev_commit" && isText:
			plain.PrevCommit = text
		case m.Key == "answers":
			number, _ := m.Value.(json.Number)
			plain.Answers, err = strconv.ParseInt(string(number), 10, 64)
		default:
			return false
		}
		if err != nil {
			return false
		}
	}
	*e = plain
	return members != nil
}
