package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/base/disk"
)

const (
	// reserve is the room that the disk must have, in bytes, so that a usual write will fit.
	reserve = 256 << 10
	// checkLasts is how long the answer of CheckStorage stands, since anyone may ask for it.
	checkLasts = time.Second
)

type storageCheck struct {
	sync.Mutex
	at  time.Time
	err error
}

// CheckStorage returns the reason why writes fail or are about to, or nil.
func (db *DB) CheckStorage(ctx context.Context) error {
	db.checked.Lock()
	defer db.checked.Unlock()
	if db.checked.err == nil && !db.failing.Load() && time.Since(db.checked.at) < checkLasts {
		return nil
	}
	err := hasRoom(filepath.Dir(db.readers.path))
	if err == nil && db.failing.Load() {
		// Only a commit shows that the fault has passed.
		err = db.Update(ctx, func(tx *Tx) error { return tx.Exec(`REPLACE INTO meta VALUES ('checked', ?)`, rand.Text()) })
		db.failing.Store(err != nil)
	}
	db.checked.at, db.checked.err = time.Now(), err
	return err
}

func hasRoom(dir string) error {
	f, err := os.CreateTemp(dir, ".room-*")
	if err != nil {
		return disk.Advise(err)
	}
	defer os.Remove(f.Name())
	_, err = f.Write(make([]byte, reserve))
	return disk.Advise(errors.Join(err, f.Close()))
}
