package sqlite

import (
	"slices"
	"strings"
)

// A statement costs SQLite more than a row does, and a savepoint more than
// either. So rows wait in a queue, from which a failed write simply takes its
// own back, and go in together when something could see them: at the next
// query, at the next other statement, or at the commit.

// A queued change is a row for a table, or a deletion.
type queued struct {
	table, deletion string
	values          []any
}

// maxQueue bounds the memory of a write with very many rows.
const maxQueue = 4096

// Insert adds a row to a table.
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
	if len(tx.queue) >= maxQueue {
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

func (p pastQueue) each(statement string, args, dest []any, more func() bool) error {
	if p.tx.broken != nil {
		return p.tx.broken
	}
	return p.tx.note(p.tx.conn.each(statement, args, dest, more))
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
		_ = tx.must(`INSERT INTO heads VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET seq = ?2, hash = ?3`, ns, entry[1], entry[7])
	}
	clear(tx.newHeads)
	tx.queue = slices.Delete(tx.queue, 0, n)
	tx.others = 0
	if len(tx.queue) == 0 {
		clear(tx.touched)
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
		// FAIL spares SQLite a journal for the statement; a failure ends the whole transaction anyway.
		tx.insertions[key] = "INSERT OR FAIL INTO " + table + " VALUES " + strings.Repeat(row, rows)[2:]
	}
	return tx.insertions[key]
}
