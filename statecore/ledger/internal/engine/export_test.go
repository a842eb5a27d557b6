package engine

import (
	"context"
	"errors"
)

// CommitTogether makes one batch of some writes. Before the late one, the writer has found nothing waiting.
func (db *DB) CommitTogether(writes []func(*Tx) error, late int) (failures error) {
	var batch []*job
	for _, write := range writes {
		batch = append(batch, &job{write: write, done: make(chan struct{})})
	}
	taken := 0
	next := func() *job {
		taken++
		if taken == len(batch) {
			return nil
		}
		if taken == late {
			_ = db.writer.tx.flushAll()
		}
		return batch[taken]
	}
	_ = db.Between(context.Background(), func(*Tx) error { db.writer.commit(batch[0], next); return nil })
	for _, j := range batch {
		failures = errors.Join(failures, j.err)
	}
	return failures
}
