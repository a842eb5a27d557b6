package ledger

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
	"github.com/thymus-network/thymus/statecore/rules"
)

// An Event is what an entry of that kind says has happened: the event, and the gate's decision on it.
type Event struct {
	Place `json:"-"`

	Sent     event.Event  `json:"event"`
	Patched  *event.Event `json:"patched,omitempty"`
	Decision rules.Action `json:"decision,omitempty"` // empty if it was imported
	rules.Reason
	Hits    []Hit `json:"hits,omitempty"`
	Answers int64 `json:"answers,omitempty"`
	Meta
	// Arrived is the node's time for a write that brought its own, so that an
	// agent cannot put a version in the past.
	Arrived time.Time `json:"arrived,omitzero"`
	// PrevCommit is the version that this write has replaced. After a delete there is none.
	PrevCommit string `json:"prev_commit,omitempty"`
	// Idle marks a delete of an object that was not there.
	Idle bool `json:"idle,omitempty"`
	// EventID is the client's, by which the event is recorded once.
	EventID string `json:"event_id,omitempty"`
	// Unjudged marks an event from a client's backlog. Its decision only says whether it happened.
	Unjudged bool `json:"unjudged,omitempty"`
}

// A Place is the entry that an [Event] is in.
type Place struct {
	Namespace string
	Seq       int64
	Hash      []byte
	Size      int // of its payload
}

func PlaceOf(e *chain.Entry) Place { return Place{e.Namespace, e.Seq, e.Hash, len(e.Payload)} }

// Meta is what a put carries that rules do not see.
type Meta struct {
	TTL     *uint64  `json:"ttl_seconds,omitempty"`
	Parents []string `json:"parents,omitempty"` // commits, unchecked
	Cause   *Cause   `json:"cause,omitempty"`
}

// A Cause is the writer's own account of why it wrote.
type Cause struct {
	Actor   string `json:"actor,omitempty"`
	Trigger string `json:"trigger,omitempty"`
	Note    string `json:"note,omitempty"`
}

// WentAhead is false for an imported event too: its writes are history, not this node's objects.
func (e *Event) WentAhead() bool { return e.Decision != "" && !e.Decision.Stops() }

// IsWrite reports whether it is a put or a delete that went ahead.
func (e *Event) IsWrite() bool {
	return (e.Sent.Op == event.Put || e.Sent.Op == event.Delete) && e.WentAhead()
}

// Written is the time of a put's version.
func (e *Event) Written() time.Time { return cmp.Or(e.Arrived, e.Sent.Time) }

// Expires returns the last instant of a put's life, in nanoseconds.
func (e *Event) Expires() int64 {
	if e.TTL == nil || *e.TTL > End/uint64(time.Second) {
		return End
	}
	return Nanos(e.Written().Add(time.Duration(*e.TTL) * time.Second))
}

// AsSent returns the event before any patch, with its place in the history.
func (e *Event) AsSent() event.Event { return e.placed(e.Sent) }

// Happened returns the event after any patch, with its place in the history.
func (e *Event) Happened() event.Event { return e.placed(*cmp.Or(e.Patched, &e.Sent)) }

func (e *Event) placed(form event.Event) event.Event {
	live := e.Decision != ""
	form.Gate = event.GateRecord{Seq: e.Seq, Answers: e.Answers, Live: live, Afresh: live, Stopped: e.Decision.Stops()}
	form.Gate.Unjudged = e.Unjudged
	return form
}

func (e *Event) Decided() rules.Decision {
	d := rules.Decision{Action: cmp.Or(e.Decision, rules.Allow), Reason: e.Reason, Event: e.Happened()}
	for _, h := range e.Hits {
		d.Objections = append(d.Objections, rules.Objections(h.Rule, h.Capsule, h.Things...)...)
	}
	return d
}

func (e *Event) Rows(seq int64) []Row {
	sent := &e.Sent
	rows := []Row{Events.Row(sent.Run, string(sent.Op), sent.Subject(), e.Answers)}
	if sent.Outcome != "" {
		rows = append(rows, Outcomes.Row(sent.Run, string(sent.Outcome)))
	}
	if e.IsWrite() {
		op := string(sent.Op)
		if e.Idle {
			op = "idle"
		}
		rows = append(rows, Versions.Row(sent.ID, sent.Type, op, Nanos(e.Written())))
	}
	return append(rows, HitRows(e.Hits, seq, sent.Run, false)...)
}

// CurrentRows are those that a put has while it is its object's latest, so that
// a query's cost does not grow with the history.
func (e *Event) CurrentRows() []Row {
	put := &e.Sent
	rows := []Row{Current.Row(put.ID, put.Type, e.Expires())}
	for _, key := range jsonv.Keys(put.Tags) {
		rows = append(rows, Tags.Row(key, put.Tags[key], put.ID, e.Expires()))
	}
	return rows
}

// Event returns the one in an entry, or [ErrNotFound].
func (r Reader) Event(ns string, seq int64) (*Event, error) {
	e := new(Event)
	return e, r.LoadEvent(ns, seq, e)
}

// LoadEvent is [Reader.Event] for a payload that embeds an [Event].
func (r Reader) LoadEvent(ns string, seq int64, into eventPayload) error {
	entry, err := r.Entry(ns, seq)
	if err != nil {
		return err
	}
	if entry.Kind != KindEvent {
		return NotFound("event %d of namespace %q", seq, ns)
	}
	return Decode(&entry, into)
}

const selectEvents = `SELECT ns, seq, hash, payload FROM `

func (r Reader) events(query string, args ...any) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		var entry chain.Entry
		for err := range engine.Rows(r.rows, query, args, &entry.Namespace, &entry.Seq, &entry.Hash, &entry.Payload) {
			e := new(Event)
			if err == nil {
				err = Decode(&entry, e)
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// firstEvent returns nil if the query has no row.
func (r Reader) firstEvent(query string, args ...any) (*Event, error) {
	var entry chain.Entry
	if found, err := engine.Get(r.rows, query, args, &entry.Namespace, &entry.Seq, &entry.Hash, &entry.Payload); !found {
		return nil, err
	}
	e := new(Event)
	return e, Decode(&entry, e)
}

// An Arrival is an event's entry, with its position.
type Arrival struct {
	Position int64
	chain.Entry
}

// Arrivals yields the entries of events after a position, in one namespace or in all if ns is empty.
func (r Reader) Arrivals(ns string, after int64) iter.Seq2[Arrival, error] {
	// The hashes are left out, as a monitor reads a great many of these.
	const selectArrivals = `SELECT rowid, ns, seq, NULL, kind, time, NULL, payload, NULL, NULL FROM entries WHERE kind = 'event' `
	if ns == "" {
		return each[Arrival](r, selectArrivals+`AND rowid > ? ORDER BY rowid`, after)
	}
	return each[Arrival](r, selectArrivals+`AND ns = ? AND +rowid > ? ORDER BY seq`, ns, after)
}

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
	v, _ := jsonv.Decode(data) // what fails here is read again, for the error
	members, _ := v.(map[string]any)
	plain := Event{Place: e.Place}
	for key, value := range members {
		text, isText := value.(string)
		var err error
		switch {
		case key == "by":
		case key == "event":
			plain.Sent, err = event.FromValue(value)
		case key == "decision" && isText:
			plain.Decision = rules.Action(text)
		case key == "prev_commit" && isText:
			plain.PrevCommit = text
		case key == "event_id" && isText:
			plain.EventID = text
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
	*e = plain
	return members != nil
}
