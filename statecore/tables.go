package statecore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/chain"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// The ledger's entries hold everything once. These tables only point into it:
// each row follows from one entry's payload (in call_keys, given the rules in
// force; in current and tags, while it is its object's latest), and Verify derives them again. shadow_cursors is only a bookmark.
var migrations = []string{`
CREATE TABLE events (ns TEXT, seq INTEGER, run TEXT, op TEXT, subject TEXT, answers INTEGER, PRIMARY KEY (ns, run, seq)) WITHOUT ROWID;
CREATE INDEX events_by_subject ON events (op, subject);
CREATE TABLE outcomes (ns TEXT, seq INTEGER, run TEXT, outcome TEXT, PRIMARY KEY (ns, run, seq)) WITHOUT ROWID;
CREATE TABLE versions (ns TEXT, seq INTEGER, id TEXT, type TEXT, op TEXT, at INTEGER, PRIMARY KEY (ns, id, seq)) WITHOUT ROWID;
CREATE INDEX versions_in_order ON versions (ns, seq, op);
CREATE TABLE current (ns TEXT, seq INTEGER, id TEXT, type TEXT, expires INTEGER, PRIMARY KEY (ns, id)) WITHOUT ROWID;
CREATE INDEX current_by_expiry ON current (ns, expires) WHERE expires < 9223372036854775807;
CREATE TABLE tags (ns TEXT, seq INTEGER, key TEXT, value TEXT, id TEXT, PRIMARY KEY (ns, key, value, id)) WITHOUT ROWID;
CREATE INDEX tags_by_version ON tags (ns, seq);
CREATE TABLE idempotency (ns TEXT, seq INTEGER, key TEXT, request TEXT, PRIMARY KEY (ns, key, seq)) WITHOUT ROWID;
CREATE TABLE leases (ns TEXT, seq INTEGER, key TEXT, expires INTEGER, PRIMARY KEY (ns, key, seq)) WITHOUT ROWID;
CREATE TABLE asks (ns TEXT, seq INTEGER, expires INTEGER, PRIMARY KEY (expires, ns, seq)) WITHOUT ROWID;
CREATE TABLE settled (ns TEXT, seq INTEGER, target INTEGER, PRIMARY KEY (ns, target)) WITHOUT ROWID;
CREATE TABLE hits (ns TEXT, seq INTEGER, nth INTEGER, event INTEGER, run TEXT, capsule TEXT, rule TEXT, action TEXT, shadow INTEGER, failed INTEGER, PRIMARY KEY (ns, seq, nth)) WITHOUT ROWID;
CREATE INDEX hits_by_rule ON hits (capsule, rule, shadow);
CREATE TABLE records (ns TEXT, seq INTEGER, kind TEXT, key TEXT, deleted INTEGER, PRIMARY KEY (kind, key, seq)) WITHOUT ROWID;
CREATE TABLE call_keys (ns TEXT, seq INTEGER, key BLOB, at INTEGER, run TEXT, PRIMARY KEY (ns, key, at, seq)) WITHOUT ROWID;
CREATE INDEX erasures ON entries (ns, seq) WHERE kind = 'erasure';
CREATE TABLE shadow_cursors (ns TEXT PRIMARY KEY, seq INTEGER) WITHOUT ROWID;
`}

// derivedColumns lists each derived table's columns after ns and seq.
var derivedColumns = map[string][]string{
	"events":      {"run", "op", "subject", "answers"},
	"outcomes":    {"run", "outcome"},
	"versions":    {"id", "type", "op", "at"},
	"current":     {"id", "type", "expires"},
	"tags":        {"key", "value", "id"},
	"idempotency": {"key", "request"},
	"leases":      {"key", "expires"},
	"asks":        {"expires"},
	"settled":     {"target"},
	"hits":        {"nth", "event", "run", "capsule", "rule", "action", "shadow", "failed"},
	"records":     {"kind", "key", "deleted"},
	"call_keys":   {"key", "at", "run"},
}

// The kinds of entry, apart from notes, whose kinds callers choose.
const (
	kindEvent   = "event"
	kindMark    = "mark"
	kindShadow  = "shadow"
	kindRecord  = "record"
	kindLease   = "lease"
	kindPermit  = "permit"
	kindDecline = "decline"
	kindRead    = "read"
)

// A payload is the content of an entry, and knows the rows that follow from it.
type payload interface{ rows(seq int64) []row }

type row struct {
	table  string
	values []any
}

// emptyPayload returns what an entry of this kind decodes into, or nil if it has no rows.
func emptyPayload(kind string) payload {
	switch kind {
	case kindEvent:
		return new(eventPayload)
	case kindMark:
		return new(markPayload)
	case kindShadow:
		return new(shadowPayload)
	case kindRecord:
		return new(recordPayload)
	case kindLease:
		return new(leasePayload)
	case kindPermit:
		return new(permitPayload)
	case kindDecline:
		return new(declinePayload)
	}
	return nil
}

// An eventPayload is an event and the gate's decision on it.
type eventPayload struct {
	Sent     event.Event  `json:"event"`
	Patched  *event.Event `json:"patched,omitempty"`
	Decision rules.Action `json:"decision,omitempty"` // empty if it was imported
	rules.Reason
	Hits    []hitPayload `json:"hits,omitempty"`
	Answers int64        `json:"answers,omitempty"`

	Meta
	// Arrived is the node's time for a write that brought its own, so that an
	// agent cannot put a version in the past.
	Arrived time.Time `json:"arrived,omitzero"`
	// Idle marks a delete of an object that was not there.
	Idle bool `json:"idle,omitempty"`

	// The terms that it came on, and the state that broke them.
	Assume  []Assumption `json:"assume,omitempty"`
	Changed []Change     `json:"changed,omitempty"`
	Fence   *Fence       `json:"fence,omitempty"`
	Key     string       `json:"idempotency_key,omitempty"`
	Request string       `json:"request,omitempty"` // a digest of what came under Key

	// AskUntil is how long a person may answer. Settles is the question or permit
	// that this event goes ahead on, and Waived the objections that were approved.
	AskUntil time.Time    `json:"ask_until,omitzero"`
	Settles  int64        `json:"settles,omitempty"`
	Waived   []hitPayload `json:"waived,omitempty"`
	// Permit is set on a held call that is to get a permit if it is approved.
	Permit *permitTerms `json:"permit,omitempty"`
	// inGroup marks one write of several, which cannot be approved alone.
	inGroup bool
}

// written is the time of a put's version.
func (p *eventPayload) written() time.Time { return cmp.Or(p.Arrived, p.Sent.Time) }

// wentAhead is false for an imported event too: its writes are history, not this node's objects.
func (p *eventPayload) wentAhead() bool { return p.Decision != "" && !p.Decision.Stops() }

type hitPayload struct {
	Rule    string       `json:"rule"`
	Capsule string       `json:"capsule,omitempty"`
	Action  rules.Action `json:"action"`
	Error   string       `json:"error,omitempty"`
}

func hitPayloads(hits []rules.Hit) (stored []hitPayload) {
	for _, hit := range hits {
		h := hitPayload{Rule: hit.Program.Name, Capsule: hit.Program.Capsule, Action: hit.Action}
		if hit.Err != nil {
			h.Error = fmt.Sprintf("%.300s", hit.Err)
		}
		stored = append(stored, h)
	}
	return stored
}

func (p *eventPayload) rows(seq int64) []row {
	e := &p.Sent
	rows := []row{{"events", []any{e.Run, string(e.Op), e.Subject(), p.Answers}}}
	if e.Outcome != "" {
		rows = append(rows, row{"outcomes", []any{e.Run, string(e.Outcome)}})
	}
	if op := string(e.Op); (e.Op == event.Put || e.Op == event.Delete) && p.wentAhead() {
		if p.Idle {
			op = "idle"
		}
		rows = append(rows, row{"versions", []any{e.ID, e.Type, op, nanos(p.written())}})
	}
	if p.Key != "" && (p.wentAhead() || !p.AskUntil.IsZero()) {
		rows = append(rows, row{"idempotency", []any{p.Key, p.Request}})
	}
	if !p.AskUntil.IsZero() {
		rows = append(rows, row{"asks", []any{nanos(p.AskUntil)}})
	}
	if p.Settles != 0 {
		rows = append(rows, row{"settled", []any{p.Settles}})
	}
	return append(rows, hitRows(p.Hits, seq, e.Run, false)...)
}

func hitRows(hits []hitPayload, event int64, run string, shadow bool) (rows []row) {
	for nth, h := range hits {
		rows = append(rows, row{"hits", []any{nth, event, run, h.Capsule, h.Rule, string(h.Action), flag(shadow), flag(h.Error != "")}})
	}
	return rows
}

// decided returns the event as it was sent and the decision that it met.
func (p *eventPayload) decided(seq int64) (event.Event, rules.Decision) {
	sent := p.Sent
	sent.Gate = event.Passage{Seq: seq, Answers: p.Answers, Live: p.Decision != "", Afresh: p.Decision != "", Stopped: p.Decision.Stops()}
	d := rules.Decision{Action: rules.Allow, Reason: p.Reason, Event: sent}
	if p.Decision != "" {
		d.Action = p.Decision
	}
	if p.Patched != nil {
		d.Event = *p.Patched
		d.Event.Gate = sent.Gate
	}
	return sent, d
}

// A markPayload sets a run's outcome.
type markPayload struct {
	Run     string        `json:"run"`
	Outcome event.Outcome `json:"outcome"`
}

func (p *markPayload) rows(int64) []row { return []row{{"outcomes", []any{p.Run, string(p.Outcome)}}} }

// A shadowPayload says what shadow rules would have done to an earlier event.
type shadowPayload struct {
	Event int64        `json:"event"`
	Run   string       `json:"run"`
	Hits  []hitPayload `json:"hits"`
}

func (p *shadowPayload) rows(int64) []row { return hitRows(p.Hits, p.Event, p.Run, true) }

// A recordPayload sets a record, or deletes it if it has no value.
type recordPayload struct {
	Kind  string          `json:"kind"`
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value,omitempty"`
}

func (p *recordPayload) rows(int64) []row {
	return []row{{"records", []any{p.Kind, p.Key, flag(p.Value == nil)}}}
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// append adds an entry and the rows that follow from it.
func (tx *Tx) append(ns, kind string, p payload) (chain.Entry, error) {
	data, err := tx.signed(p)
	if err != nil {
		return chain.Entry{}, err
	}
	entry, err := tx.tx.Append(ns, kind, data)
	if err != nil {
		return entry, err
	}
	return entry, tx.insert(ns, entry.Seq, p.rows(entry.Seq))
}

func (tx *Tx) insert(ns string, seq int64, rows []row) error {
	for _, r := range rows {
		statement := "INSERT INTO " + r.table + " VALUES (?, ?" + strings.Repeat(", ?", len(r.values)) + ")"
		if err := tx.tx.Exec(statement, append([]any{ns, seq}, r.values...)...); err != nil {
			return err
		}
	}
	return nil
}

// marshal leaves <, > and & alone, so that the ledger can be read and searched.
func marshal(v any) ([]byte, error) {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return []byte(strings.TrimSuffix(out.String(), "\n")), err
}

// A storedEntry is an entry as it is read back.
type storedEntry struct {
	kind    string
	time    time.Time
	hash    []byte
	payload []byte
}

func (v View) entry(ns string, seq int64) (e storedEntry, err error) {
	var nanos int64
	found, err := ledger.Get(v.r, `SELECT kind, time, hash, payload FROM entries WHERE ns = ? AND seq = ? AND payload IS NOT NULL`,
		[]any{ns, seq}, &e.kind, &nanos, &e.hash, &e.payload)
	if err == nil && !found {
		err = fmt.Errorf("entry %d of namespace %q: %w", seq, ns, ErrNotFound)
	}
	e.time = time.Unix(0, nanos).UTC()
	return e, err
}

func (v View) event(ns string, seq int64) (p eventPayload, e storedEntry, err error) {
	if e, err = v.entry(ns, seq); err != nil {
		return p, e, err
	} else if e.kind != kindEvent {
		return p, e, fmt.Errorf("event %d of namespace %q: %w", seq, ns, ErrNotFound)
	}
	return p, e, decode(ns, seq, e.payload, &p)
}

func decode(ns string, seq int64, payload []byte, into any) error {
	if err := jsonv.Unmarshal(payload, into); err != nil {
		return fmt.Errorf("entry %d of namespace %q is unreadable (%w); run thymus verify", seq, ns, err)
	}
	return nil
}
