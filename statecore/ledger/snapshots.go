package ledger

import (
	"iter"
	"strconv"

	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// The queries for snapshots return the entry that seals one, in [NodeNamespace]. A snapshot's
// position is an entry of its own namespace. Its owner is the agent whose objects it has, or "" if it has all.

func (r Reader) lastSeal(where string, args ...any) (int64, error) {
	return one[int64](r, `SELECT seq FROM snapshots WHERE target = ? AND `+where+` ORDER BY position DESC, seq DESC LIMIT 1`, args...)
}

func (r Reader) LastSeal(ns, owner string, upTo int64) (int64, error) {
	return r.lastSeal(`owner = ? AND position <= ?`, ns, owner, upTo)
}

func (r Reader) LastSealOfAgent(ns, agent string) (int64, error) {
	return r.lastSeal(`agent = ?`, ns, agent)
}

// LastAnomalySeal returns the latest of a whole namespace that was taken for a violation, after a position.
func (r Reader) LastAnomalySeal(ns string, after int64) (int64, error) {
	return r.lastSeal(`owner = '' AND cause = ? AND position > ?`, ns, snapshot.Anomaly, after)
}

// LastGoodSeal returns the latest of either of two owners in a span of positions that was not taken for a violation.
func (r Reader) LastGoodSeal(ns, owner, orOwner string, from, before int64) (int64, error) {
	return r.lastSeal(`position >= ? AND position < ? AND cause != ? AND owner IN (?, ?)`,
		ns, from, before, snapshot.Anomaly, owner, orOwner)
}

// SealsWithPrefix returns up to two snapshots whose IDs start so.
func (r Reader) SealsWithPrefix(id string) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM snapshots WHERE id >= ?1 AND id < ?1 || 'g' ORDER BY id LIMIT 2`, id)
}

// Seals returns up to limit before an entry, newest first. An empty ns or agent is any, and a limit of 0 is none.
func (r Reader) Seals(ns, agent string, before int64, limit int) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM snapshots WHERE ns = ?1 AND seq < ?2 AND ?3 IN ('', target) AND ?4 IN ('', agent)
		ORDER BY seq DESC LIMIT ?5`, NodeNamespace, before, ns, agent, orAll(limit))
}

// A Restore is the entry that took a namespace back to a snapshot.
type Restore struct {
	Seq      int64
	Snapshot string
}

func (r Reader) LastRestore(ns string, upTo int64) (Restore, error) {
	return one[Restore](r, `SELECT seq, snapshot FROM restores WHERE ns = ? AND seq <= ? ORDER BY seq DESC LIMIT 1`, ns, upTo)
}

// agentOfEvent selects the agent that an event's entry is of. The object routes have no field for it.
const agentOfEvent = `coalesce(payload ->> '$.event.agent', payload ->> '$.event.tags.agent', payload ->> '$.cause.actor', '')`

func (r Reader) AgentOf(ns string, seq int64) (string, error) {
	return one[string](r, `SELECT `+agentOfEvent+` FROM entries WHERE ns = ? AND seq = ?`, ns, seq)
}

// A Placed object is the entry that holds its version.
type Placed struct {
	ID  string
	Seq int64
	// Replaced is set if a later version has come, and then this one may have expired.
	Replaced bool
}

// ObjectsAt yields, in order of id, the objects that stood at an entry: all, or those
// that one agent wrote last. It reads only as much of the history as has come since.
func (r Reader) ObjectsAt(ns, owner string, seq int64) iter.Seq2[Placed, error] {
	const owned = `(?4 = '' OR ?4 = (SELECT ` + agentOfEvent + ` FROM entries WHERE ns = ?1 AND seq = o.seq))`
	return each[Placed](r, `SELECT id, seq, FALSE FROM current AS o WHERE ns = ?1 AND seq <= ?2 AND +expires >= ?3 AND `+owned+`
		UNION ALL SELECT o.id, o.seq, TRUE
		FROM (SELECT DISTINCT id FROM `+versionsInOrder+` WHERE ns = ?1 AND seq > ?2 AND op != 'idle') AS since
		CROSS JOIN versions AS o ON o.ns = ?1 AND o.id = since.id AND o.seq =
			(SELECT seq FROM versions WHERE ns = ?1 AND id = since.id AND seq <= ?2 AND op != 'idle' ORDER BY seq DESC LIMIT 1)
		WHERE o.op = 'put' AND `+owned+` ORDER BY 1`, ns, seq, r.nanosNow(), owner)
}

// A Root is the part where the objects of a snapshot, or a hand-over, start.
type Root struct {
	Name, Namespace, Snapshot string
	// KeptBy is the entry that keeps it alive.
	KeptBy Ref
}

// Roots lists all that are alive.
func (r Reader) Roots() ([]Root, error) {
	return all[Root](r, `SELECT root, target, id, ns, seq FROM snapshots
		UNION ALL SELECT root, ns, coalesce(payload ->> '$.snapshot', ''), ns, seq FROM handovers CROSS JOIN entries USING (ns, seq)
		WHERE root != '' ORDER BY ns, seq`)
}

// A Handover is where an agent's stands.
type Handover struct {
	Agent, Holder, Root string
	Seq                 int64
}

// Handovers returns the latest of each agent, or of one.
func (r Reader) Handovers(ns, agent string) ([]Handover, error) {
	return all[Handover](r, `SELECT agent, holder, root, seq
		FROM (SELECT ns, agent, holder, max(seq) AS seq FROM handovers WHERE ns = ?1 AND ?2 IN ('', agent)
			GROUP BY ns, agent, holder) AS latest
		CROSS JOIN handovers USING (ns, agent, holder, seq) ORDER BY agent, holder`, ns, agent)
}

// LastHandover returns the entry of an agent's latest, up to another.
func (r Reader) LastHandover(ns, agent, holder string, upTo int64) (int64, error) {
	return one[int64](r, `SELECT seq FROM handovers WHERE ns = ? AND agent = ? AND holder = ? AND seq <= ? ORDER BY seq DESC LIMIT 1`,
		ns, agent, holder, upTo)
}

// A PendingSnapshot is one that an event has called for, and that is not taken yet.
type PendingSnapshot struct {
	Namespace string
	Position  int64
	Trigger   snapshot.Trigger
	Event     int64
}

// QueueSnapshot adds one, unless it is there.
func (w Writer) QueueSnapshot(p PendingSnapshot) error {
	return w.tx.Exec(`INSERT INTO owed_snapshots VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`, p.Namespace, p.Position, p.Trigger, p.Event)
}

func (w Writer) DequeueSnapshot(p PendingSnapshot) error {
	return w.tx.Exec(`DELETE FROM owed_snapshots WHERE ns = ? AND position = ? AND cause = ?`, p.Namespace, p.Position, p.Trigger)
}

// PendingSnapshots returns those up to a position, in one namespace or in all if ns is empty.
func (r Reader) PendingSnapshots(ns string, upTo int64) ([]PendingSnapshot, error) {
	return all[PendingSnapshot](r, `SELECT ns, position, cause, event FROM owed_snapshots WHERE ?1 IN ('', ns) AND position <= ?2
		ORDER BY position, ns, cause`, ns, upTo)
}

// AwaitsSnapshot reports whether an event may not be told to go ahead yet.
func (r Reader) AwaitsSnapshot(ns string, event int64) (bool, error) {
	return one[bool](r, `SELECT 1 FROM owed_snapshots WHERE ns = ? AND event = ? AND cause = ?`, ns, event, snapshot.PreAction)
}

const purgedKey = "purged"

// Purged returns how many erasures have been carried out on the snapshots' files.
func (r Reader) Purged() (int64, error) {
	text, err := engine.Meta(r.rows, purgedKey)
	erasures, _ := strconv.ParseInt(text, 10, 64) // with none noted, all are still to do
	return erasures, err
}

func (w Writer) SetPurged(erasures int64) error {
	return w.tx.SetMeta(purgedKey, strconv.FormatInt(erasures, 10))
}
