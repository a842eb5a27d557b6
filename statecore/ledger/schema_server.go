package ledger

import "github.com/thymus-network/thymus/statecore/ledger/internal/postgres"

// serverMigrations make the same tables on PostgreSQL. Only the indexes differ: it takes no key of more
// than about 2,700 bytes, so a tag or a claim's subject is hashed, and only [postgres.OnlyIfNamed] holds its planner to a hint.
var serverMigrations = [Format]string{postgres.Definitions(`
CREATE TABLE events (ns TEXT, seq INTEGER, run TEXT, op TEXT, subject TEXT, answers INTEGER, PRIMARY KEY (ns, run, seq));
CREATE INDEX events_by_subject ON events (op, subject);
CREATE TABLE outcomes (ns TEXT, seq INTEGER, run TEXT, outcome TEXT, PRIMARY KEY (ns, run, seq));
CREATE TABLE versions (ns TEXT, seq INTEGER, id TEXT, type TEXT, op TEXT, at INTEGER, PRIMARY KEY (ns, id, seq));
CREATE INDEX versions_in_order ON versions (ns, seq) ` + postgres.OnlyIfNamed + `;
CREATE TABLE current (ns TEXT, seq INTEGER, id TEXT, type TEXT, expires INTEGER, PRIMARY KEY (ns, id));
CREATE INDEX current_by_expiry ON current (ns, expires) WHERE expires < 9223372036854775807;
CREATE TABLE tags (ns TEXT, seq INTEGER, key TEXT, value TEXT, id TEXT, expires INTEGER);
CREATE INDEX tags_by_hash ON tags (ns, ` + postgres.Hashed("key") + `, ` + postgres.Hashed("value") + `, id);
CREATE TABLE idempotency (ns TEXT, seq INTEGER, key TEXT, request TEXT, PRIMARY KEY (ns, key, seq));
CREATE TABLE leases (ns TEXT, seq INTEGER, key TEXT, expires INTEGER, PRIMARY KEY (ns, key, seq));
CREATE TABLE asks (ns TEXT, seq INTEGER, expires INTEGER, PRIMARY KEY (expires, ns, seq));
CREATE TABLE settled (ns TEXT, seq INTEGER, target INTEGER, PRIMARY KEY (ns, target));
CREATE TABLE hits (ns TEXT, seq INTEGER, nth INTEGER, event INTEGER, run TEXT, capsule TEXT, rule TEXT, action TEXT,
	shadow INTEGER, failed INTEGER, PRIMARY KEY (ns, seq, nth));
CREATE INDEX hits_by_rule ON hits (capsule, rule, shadow);
CREATE TABLE records (ns TEXT, seq INTEGER, kind TEXT, key TEXT, deleted INTEGER, PRIMARY KEY (kind, key, seq));
CREATE INDEX records_in_order ON records (kind, seq) ` + postgres.OnlyIfNamed + `;
CREATE TABLE call_keys (ns TEXT, seq INTEGER, key BLOB, at INTEGER, run TEXT, PRIMARY KEY (ns, key, at, seq));
CREATE TABLE claims (ns TEXT, seq INTEGER, id TEXT, domain TEXT, predicate TEXT, subject TEXT, object TEXT,
	variant BLOB, until INTEGER, PRIMARY KEY (ns, seq));
CREATE INDEX claims_by_id ON claims (ns, id);
CREATE INDEX claims_by_assertion ON claims (ns, predicate, ` + postgres.Hashed("subject") + `, seq);
CREATE TABLE priors (ns TEXT, seq INTEGER, prior INTEGER, PRIMARY KEY (ns, prior, seq));
CREATE TABLE sequels (ns TEXT, seq INTEGER, claim INTEGER, challenge TEXT, consequence INTEGER, PRIMARY KEY (ns, claim, seq));
CREATE INDEX sequels_by_challenge ON sequels (ns, challenge);
CREATE TABLE dues (ns TEXT, seq INTEGER, consequence INTEGER, at INTEGER, PRIMARY KEY (at, ns, seq, consequence));
CREATE TABLE snapshots (ns TEXT, seq INTEGER, id TEXT, target TEXT, agent TEXT, owner TEXT, cause TEXT,
	position INTEGER, root TEXT, PRIMARY KEY (ns, seq));
CREATE INDEX snapshots_by_id ON snapshots (id);
CREATE INDEX snapshots_in_order ON snapshots (target, position, seq);
CREATE TABLE handovers (ns TEXT, seq INTEGER, agent TEXT, holder TEXT, root TEXT, PRIMARY KEY (ns, agent, holder, seq));
CREATE TABLE restores (ns TEXT, seq INTEGER, snapshot TEXT, PRIMARY KEY (ns, seq));
CREATE TABLE owed_snapshots (ns TEXT, position INTEGER, cause TEXT, event INTEGER, PRIMARY KEY (ns, position, cause));
CREATE INDEX erasures ON entries (ns, seq) WHERE kind = 'erasure';
CREATE TABLE shadow_cursors (ns TEXT PRIMARY KEY, seq INTEGER);
CREATE TABLE monitors (id TEXT PRIMARY KEY, read INTEGER, installed INTEGER, caught_up INTEGER);
CREATE TABLE monitor_states (monitor TEXT, key BLOB, state BLOB, due INTEGER, PRIMARY KEY (monitor, key));
CREATE INDEX monitor_deadlines ON monitor_states (monitor, due) WHERE due IS NOT NULL;
`)}
