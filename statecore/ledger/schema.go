package ledger

// Format is the newest layout of a ledger that can be opened. An older one is brought up to it.
const Format = 1

// The ledger's entries hold everything once. These tables only point into it:
// each row follows from one entry's payload (in call_keys, given the rules in
// force; in current and tags, while it is its object's latest; in dues, until the
// consequence is checked), and Verify derives them again. shadow_cursors, owed_snapshots,
// monitors and monitor_states only say how far the work behind the ledger has come.
var migrations = [Format]string{`
CREATE TABLE events (ns TEXT, seq INTEGER, run TEXT, op TEXT, subject TEXT, answers INTEGER, PRIMARY KEY (ns, run, seq)) WITHOUT ROWID;
CREATE INDEX events_by_subject ON events (op, subject);
CREATE TABLE outcomes (ns TEXT, seq INTEGER, run TEXT, outcome TEXT, PRIMARY KEY (ns, run, seq)) WITHOUT ROWID;
CREATE TABLE versions (ns TEXT, seq INTEGER, id TEXT, type TEXT, op TEXT, at INTEGER, PRIMARY KEY (ns, id, seq)) WITHOUT ROWID;
CREATE INDEX versions_in_order ON versions (ns, seq, op);
CREATE TABLE current (ns TEXT, seq INTEGER, id TEXT, type TEXT, expires INTEGER, PRIMARY KEY (ns, id)) WITHOUT ROWID;
CREATE INDEX current_by_expiry ON current (ns, expires) WHERE expires < 9223372036854775807;
CREATE TABLE tags (ns TEXT, seq INTEGER, key TEXT, value TEXT, id TEXT, expires INTEGER, PRIMARY KEY (ns, key, value, id)) WITHOUT ROWID;
CREATE TABLE idempotency (ns TEXT, seq INTEGER, key TEXT, request TEXT, PRIMARY KEY (ns, key, seq)) WITHOUT ROWID;
CREATE TABLE leases (ns TEXT, seq INTEGER, key TEXT, expires INTEGER, PRIMARY KEY (ns, key, seq)) WITHOUT ROWID;
CREATE TABLE asks (ns TEXT, seq INTEGER, expires INTEGER, PRIMARY KEY (expires, ns, seq)) WITHOUT ROWID;
CREATE TABLE settled (ns TEXT, seq INTEGER, target INTEGER, PRIMARY KEY (ns, target)) WITHOUT ROWID;
CREATE TABLE hits (ns TEXT, seq INTEGER, nth INTEGER, event INTEGER, run TEXT, capsule TEXT, rule TEXT, action TEXT,
	shadow INTEGER, failed INTEGER, PRIMARY KEY (ns, seq, nth)) WITHOUT ROWID;
CREATE INDEX hits_by_rule ON hits (capsule, rule, shadow);
CREATE TABLE records (ns TEXT, seq INTEGER, kind TEXT, key TEXT, deleted INTEGER, PRIMARY KEY (kind, key, seq)) WITHOUT ROWID;
CREATE INDEX records_in_order ON records (kind, seq, deleted);
CREATE TABLE call_keys (ns TEXT, seq INTEGER, key BLOB, at INTEGER, run TEXT, PRIMARY KEY (ns, key, at, seq)) WITHOUT ROWID;
CREATE TABLE claims (ns TEXT, seq INTEGER, id TEXT, domain TEXT, predicate TEXT, subject TEXT, object TEXT,
	variant BLOB, until INTEGER, PRIMARY KEY (ns, seq)) WITHOUT ROWID;
CREATE INDEX claims_by_id ON claims (ns, id);
CREATE INDEX claims_by_assertion ON claims (ns, predicate, subject, seq);
CREATE TABLE priors (ns TEXT, seq INTEGER, prior INTEGER, PRIMARY KEY (ns, prior, seq)) WITHOUT ROWID;
CREATE TABLE sequels (ns TEXT, seq INTEGER, claim INTEGER, challenge TEXT, consequence INTEGER, PRIMARY KEY (ns, claim, seq)) WITHOUT ROWID;
CREATE INDEX sequels_by_challenge ON sequels (ns, challenge);
CREATE TABLE dues (ns TEXT, seq INTEGER, consequence INTEGER, at INTEGER, PRIMARY KEY (at, ns, seq, consequence)) WITHOUT ROWID;
CREATE TABLE snapshots (ns TEXT, seq INTEGER, id TEXT, target TEXT, agent TEXT, owner TEXT, cause TEXT,
	position INTEGER, root TEXT, PRIMARY KEY (ns, seq)) WITHOUT ROWID;
CREATE INDEX snapshots_by_id ON snapshots (id);
CREATE INDEX snapshots_in_order ON snapshots (target, position, seq, agent, owner, cause);
CREATE TABLE handovers (ns TEXT, seq INTEGER, agent TEXT, holder TEXT, root TEXT, PRIMARY KEY (ns, agent, holder, seq)) WITHOUT ROWID;
CREATE TABLE restores (ns TEXT, seq INTEGER, snapshot TEXT, PRIMARY KEY (ns, seq)) WITHOUT ROWID;
CREATE TABLE owed_snapshots (ns TEXT, position INTEGER, cause TEXT, event INTEGER, PRIMARY KEY (ns, position, cause)) WITHOUT ROWID;
CREATE INDEX erasures ON entries (ns, seq) WHERE kind = 'erasure';
CREATE TABLE shadow_cursors (ns TEXT PRIMARY KEY, seq INTEGER) WITHOUT ROWID;
CREATE TABLE monitors (id TEXT PRIMARY KEY, read INTEGER, installed INTEGER, caught_up INTEGER) WITHOUT ROWID;
CREATE TABLE monitor_states (monitor TEXT, key BLOB, state BLOB, due INTEGER, PRIMARY KEY (monitor, key)) WITHOUT ROWID;
CREATE INDEX monitor_deadlines ON monitor_states (monitor, due) WHERE due IS NOT NULL;
`}

// A Table is one of those that are derived from the entries.
type Table string

const (
	Events      Table = "events"
	Outcomes    Table = "outcomes"
	Versions    Table = "versions"
	Current     Table = "current"
	Tags        Table = "tags"
	Idempotency Table = "idempotency"
	Leases      Table = "leases"
	Asks        Table = "asks"
	Settled     Table = "settled"
	Hits        Table = "hits"
	Records     Table = "records"
	CallKeys    Table = "call_keys"
	Claims      Table = "claims"
	Priors      Table = "priors"
	FollowUps   Table = "sequels" // challenges and outcomes of claims
	Checks      Table = "dues"    // consequences that are yet to be checked
	Snapshots   Table = "snapshots"
	Handovers   Table = "handovers"
	Restores    Table = "restores"
)

// derivedColumns lists each one's columns after ns and seq.
var derivedColumns = map[Table][]string{
	Events:      {"run", "op", "subject", "answers"},
	Outcomes:    {"run", "outcome"},
	Versions:    {"id", "type", "op", "at"},
	Current:     {"id", "type", "expires"},
	Tags:        {"key", "value", "id", "expires"},
	Idempotency: {"key", "request"},
	Leases:      {"key", "expires"},
	Asks:        {"expires"},
	Settled:     {"target"},
	Hits:        {"nth", "event", "run", "capsule", "rule", "action", "shadow", "failed"},
	Records:     {"kind", "key", "deleted"},
	CallKeys:    {"key", "at", "run"},
	Claims:      {"id", "domain", "predicate", "subject", "object", "variant", "until"},
	Priors:      {"prior"},
	FollowUps:   {"claim", "challenge", "consequence"},
	Checks:      {"consequence", "at"},
	Snapshots:   {"id", "target", "agent", "owner", "cause", "position", "root"},
	Handovers:   {"agent", "holder", "root"},
	Restores:    {"snapshot"},
}

// progressColumns counts those of the other tables.
var progressColumns = map[string]int{"owed_snapshots": 4, "shadow_cursors": 2, "monitors": 4, "monitor_states": 4}

// A Row follows from one entry.
type Row struct {
	table  Table
	values []any
}

// Row takes the values of the table's derivedColumns.
func (t Table) Row(values ...any) Row { return Row{t, values} }
