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

// unapproved keeps the hits whose event nobody has let through after all.
const unapproved = ` AND NOT EXISTS (SELECT 1 FROM settled
	CROSS JOIN entries AS answer ON answer.ns = settled.ns AND answer.seq = settled.seq
	WHERE settled.ns = hits.ns AND target = hits.seq AND answer.kind != '` + KindDecline + `')`

// ToolsIn returns those that a run has called, among as many events as a [RunSummary] counts.
func (r Reader) ToolsIn(ns, run string) ([]string, error) {
	return all[string](r, `SELECT DISTINCT subject FROM (SELECT op, subject FROM events WHERE ns = ? AND run = ? ORDER BY seq LIMIT ?) AS e
		WHERE op = 'call' ORDER BY subject`, ns, run, maxCounted)
}

// NotesBetween yields up to limit of the node's entries of one kind that lie between two others, the latest first.
func (r Reader) NotesBetween(kind string, after, before int64, limit int) iter.Seq2[chain.Entry, error] {
	const query = selectEntries + `WHERE ns = ? AND seq > ? AND seq < ? AND kind = ? AND payload IS NOT NULL ORDER BY seq DESC LIMIT ?`
	return each[chain.Entry](r, query, NodeNamespace, after, before, kind, limit)
}

// ActorOf returns who has written an entry. It reads only the payload's first member, and is empty if that does not say.
func ActorOf(e *chain.Entry) (actor string) {
	if rest, named := bytes.CutPrefix(e.Payload, []byte(`{"by":`)); named {
		_ = json.NewDecoder(bytes.NewReader(rest)).Decode(&actor)
	}
	return actor
}
