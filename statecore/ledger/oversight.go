package ledger

import (
	"bytes"
	"encoding/json"
	"iter"

	"github.com/thymus-network/thymus/statecore/chain"
)

// These are for an operator who looks back on what was asked, stopped and told.

// ClosedAsks returns the questions that were answered or have expired, the latest asked first.
func (r Reader) ClosedAsks(skip, limit int) ([]Ref, error) {
	return all[Ref](r, `SELECT ns, seq FROM asks
		WHERE expires <= ? OR EXISTS (SELECT 1 FROM settled WHERE settled.ns = asks.ns AND settled.target = asks.seq)
		ORDER BY expires DESC, ns DESC, seq DESC LIMIT ? OFFSET ?`, r.nanosNow(), limit, skip)
}

// StoppedIn counts the events of a run that a rule has denied, or has held with no approval so far.
// It looks at as many as a [RunSummary] does.
func (r Reader) StoppedIn(ns, run string) (int, error) {
	return one[int](r, `SELECT count(*) FROM (SELECT ns, seq FROM events WHERE ns = ? AND run = ? ORDER BY seq LIMIT ?) AS e
		WHERE EXISTS (SELECT 1 FROM hits WHERE hits.ns = e.ns AND hits.seq = e.seq
			AND hits.action IN ('deny', 'ask') AND (hits.failed = 0 OR hits.capsule = ''))
		AND NOT EXISTS (SELECT 1 FROM settled JOIN entries ON entries.ns = settled.ns AND entries.seq = settled.seq
			WHERE settled.ns = e.ns AND settled.target = e.seq AND entries.kind <> ?)`, ns, run, maxCounted, KindDecline)
}

// ToolsIn returns those that a run has called, among as many events.
func (r Reader) ToolsIn(ns, run string) ([]string, error) {
	return all[string](r, `SELECT DISTINCT subject FROM (SELECT op, subject FROM events WHERE ns = ? AND run = ? ORDER BY seq LIMIT ?) AS e
		WHERE op = 'call'`, ns, run, maxCounted)
}

// NotesBefore yields up to limit of the node's entries of one kind that precede seq, the latest first.
func (r Reader) NotesBefore(kind string, seq int64, limit int) iter.Seq2[chain.Entry, error] {
	return each[chain.Entry](r, selectEntries+`WHERE ns = ? AND seq < ? AND kind = ? AND payload IS NOT NULL ORDER BY seq DESC LIMIT ?`,
		NodeNamespace, seq, kind, limit)
}

// ActorOf returns who has written an entry. It reads only the payload's first member, and is empty if that does not say.
func ActorOf(e *chain.Entry) (actor string) {
	if rest, named := bytes.CutPrefix(e.Payload, []byte(`{"by":`)); named {
		_ = json.NewDecoder(bytes.NewReader(rest)).Decode(&actor)
	}
	return actor
}
