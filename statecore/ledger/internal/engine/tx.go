package engine

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/chain"
)

// entriesTable is how [Tx.Insert] names that table. An entry's rowid is its position among those of all namespaces.
const entriesTable = "entries (ns, seq, prev, kind, time, salt, commitment, hash, payload, rowid)"

// A Tx is the writer's view of the ledger during one [DB.Update].
type Tx struct {
	db    *DB
	conn  WriteConn
	heads map[string]chain.Head
	// position is the last entry's among those of all namespaces, or 0 if it has to be read.
	position int64

	// Of this batch:
	appended    map[string]bool // namespaces; "" stands for any
	batch       tally
	queue       []queued
	queuedBytes int // of the payloads in it
	touched     map[Subject]bool
	// broken is a failure after which the database may have rolled back, so that a
	// further statement would stand alone. None is run.
	broken error

	// Of this job:
	inJob, wrote bool
	others       int  // how much of the queue is from earlier jobs
	saved        bool // it has a savepoint

	// Kept from one flush to the next:
	byTable    map[string]*tableRows
	newHeads   map[any][]any
	insertions map[insertion]string
}

func newTx(db *DB, c WriteConn) *Tx {
	return &Tx{
		db: db, conn: c, heads: map[string]chain.Head{}, touched: map[Subject]bool{},
		byTable: map[string]*tableRows{}, newHeads: map[any][]any{}, insertions: map[insertion]string{},
	}
}

// run keeps a fault in one write from taking the writer, and so the gate, down.
func (tx *Tx) run(write func(*Tx) error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			tx.wrote = true
			err = fmt.Errorf("%w: internal error: %v", ErrNotStored, fault)
		}
	}()
	return write(tx)
}

func (tx *Tx) query(q Query, take func([]any) bool) error {
	if err := tx.flush(); err != nil {
		return err
	}
	return tx.note(tx.conn.Query(q, take))
}

// Exec runs a statement that writes.
func (tx *Tx) Exec(statement string, args ...any) error {
	tx.wrote = true
	if err := tx.save(); err != nil {
		return err
	}
	return notStored(tx.note(tx.conn.Exec(statement, args...)))
}

// must runs a statement without which the transaction cannot go on.
func (tx *Tx) must(statement string, args ...any) error {
	if tx.broken == nil {
		tx.broken = notStored(tx.conn.Exec(statement, args...))
	}
	return tx.broken
}

// note breaks the transaction if the database cannot go on with it after err.
func (tx *Tx) note(err error) error {
	if err == nil || !tx.conn.Breaks(err) {
		return err
	}
	tx.broken = notStored(err)
	return tx.broken
}

func notStored(err error) error {
	if err == nil || errors.Is(err, ErrNotStored) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrNotStored, err)
}

func (tx *Tx) Head(ns string) (chain.Head, error) {
	if head, known := tx.heads[ns]; known {
		return head, nil
	}
	var head chain.Head
	_, err := Get(tx, `SELECT seq, hash FROM heads WHERE ns = ?`, []any{ns}, &head.Seq, &head.Hash)
	return head, err
}

func (tx *Tx) Append(ns, kind string, payload []byte) (chain.Entry, error) {
	head, err := tx.Head(ns)
	if err != nil {
		return chain.Entry{}, err
	}
	e := chain.Entry{
		Namespace: ns, Seq: head.Seq + 1, Prev: head.Hash, Kind: kind,
		Time: time.Now().UnixNano(), Salt: make([]byte, 16), Payload: payload,
	}
	rand.Read(e.Salt)
	e.Seal(tx.db.ID)
	tx.appended[ns], tx.appended[""] = true, true
	tx.batch.entries++
	tx.batch.bytes += len(payload)
	return e, tx.Store(&e)
}

// Store adds an entry that is sealed already, after all others, and makes it its namespace's head.
func (tx *Tx) Store(e *chain.Entry) error {
	if tx.position == 0 {
		if _, err := Get(tx, `SELECT coalesce(max(rowid), 0) FROM entries`, nil, &tx.position); err != nil {
			return err
		}
	}
	var payload *string // none if it is erased
	if len(e.Payload) > 0 {
		payload = new(string(e.Payload))
	}
	tx.position++
	tx.queuedBytes += len(e.Payload)
	tx.heads[e.Namespace] = chain.Head{Seq: e.Seq, Hash: e.Hash}
	return tx.Insert(entriesTable, e.Namespace, e.Seq, e.Prev, e.Kind, e.Time, e.Salt, e.Commitment, e.Hash, payload, tx.position)
}

// A statement costs a database more than a row does, and a savepoint more than
// either. So rows wait in a queue, from which a failed write simply takes its
// own back, and go in together when something could see them: at the next
// query, at the next other statement, or at the commit.

// A queued change is a row for a table, or a deletion.
type queued struct {
	table, deletion string
	values          []any
}

// These bound the memory of a write with very many rows.
const maxQueue, maxQueuedBytes = 4096, 16 << 20

func (tx *Tx) Insert(table string, values ...any) error {
	return tx.enqueue(queued{table: table, values: values})
}

// Delete runs a statement that deletes rows, none of which may be still in the
// queue: the caller has just read them through [About].
func (tx *Tx) Delete(statement string, args ...any) error {
	return tx.enqueue(queued{deletion: statement, values: args})
}

func (tx *Tx) enqueue(q queued) error {
	tx.wrote = true
	tx.queue = append(tx.queue, q)
	if len(tx.queue) >= maxQueue || tx.queuedBytes >= maxQueuedBytes {
		return tx.flush()
	}
	return tx.broken
}

// A Subject names the rows of one thing, such as an object.
type Subject struct{ Namespace, ID string }

// Touch says that the rows just inserted or deleted concern a subject.
func (tx *Tx) Touch(s Subject) { tx.touched[s] = true }

// About returns a reader for queries that only the rows of one subject can
// answer. Unless some of those are in the queue, it leaves the queue waiting.
func About(r Reader, s Subject) Reader {
	if tx, ok := r.(*Tx); ok && !tx.touched[s] {
		return pastQueue{tx}
	}
	return r
}

type pastQueue struct{ tx *Tx }

func (p pastQueue) query(q Query, take func([]any) bool) error {
	if p.tx.broken != nil {
		return p.tx.broken
	}
	return p.tx.note(p.tx.conn.Query(q, take))
}

// flush empties the queue, so that the current job can still be undone.
func (tx *Tx) flush() error {
	if len(tx.queue) > tx.others {
		return tx.save()
	}
	return tx.flushAll()
}

// save empties the queue, with a savepoint between the earlier jobs' changes and this one's.
func (tx *Tx) save() error {
	if tx.inJob && !tx.saved && tx.flushFirst(tx.others) == nil {
		tx.saved = tx.must("SAVEPOINT job") == nil
	}
	return tx.flushAll()
}

func (tx *Tx) flushAll() error { return tx.flushFirst(len(tx.queue)) }

func (tx *Tx) flushFirst(n int) error {
	if n == 0 {
		return tx.broken
	}
	// An error breaks the transaction, and is returned once at the end.
	for _, q := range tx.queue[:n] {
		if q.deletion != "" {
			_ = tx.must(q.deletion, q.values...)
		} else if rows := tx.byTable[q.table]; rows != nil {
			rows.values = append(rows.values, q.values...)
		} else {
			tx.byTable[q.table] = &tableRows{len(q.values), append([]any{}, q.values...)}
		}
		if q.table == entriesTable {
			tx.newHeads[q.values[0]] = q.values
		}
	}
	for table, rows := range tx.byTable {
		tx.insertAll(table, rows.width, rows.values)
		clear(rows.values)
		rows.values = rows.values[:0]
	}
	for ns, entry := range tx.newHeads {
		_ = tx.must(`INSERT INTO heads VALUES (?1, ?2, ?3) ON CONFLICT (ns) DO UPDATE SET seq = ?2, hash = ?3`, ns, entry[1], entry[7])
	}
	clear(tx.newHeads)
	tx.queue = slices.Delete(tx.queue, 0, n)
	tx.others = 0
	if len(tx.queue) == 0 {
		clear(tx.touched)
		tx.queuedBytes = 0
	}
	return tx.broken
}

type tableRows struct {
	width  int
	values []any
}

// insertAll takes rows in a few sizes of group, so that few statements are prepared.
func (tx *Tx) insertAll(table string, width int, values []any) {
	for group := 32; len(values) > 0; group /= 2 {
		for size := group * width; len(values) >= size; values = values[size:] {
			_ = tx.must(tx.insertion(table, width, group), values[:size]...)
		}
	}
}

type insertion struct {
	table string
	rows  int
}

func (tx *Tx) insertion(table string, width, rows int) string {
	key := insertion{table, rows}
	if tx.insertions[key] == "" {
		row := ", (?" + strings.Repeat(", ?", width-1) + ")"
		// OR FAIL spares SQLite a journal for the statement; a failure ends the whole transaction anyway.
		tx.insertions[key] = "INSERT OR FAIL INTO " + table + " VALUES " + strings.Repeat(row, rows)[2:]
	}
	return tx.insertions[key]
}
