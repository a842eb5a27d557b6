package replica

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

// A Copy is a mirror that may have the ledger.
type Copy struct {
	// Mirror is as [snapshot.Mirror] prints it. For a directory that is its address.
	Mirror string
	// LockedUntil is when the last of what it was sent can be deleted. It is zero if it has no lock.
	LockedUntil time.Time
	// Purged is how many of the ledger's erasures have reached it.
	Purged int64
	// Configured is set if it is among the node's mirrors now.
	Configured bool

	sent statecore.Checkpoint
}

// Has reports whether the mirror was sent any of some erased entries.
func (c Copy) Has(erased statecore.Erased) bool {
	for _, in := range erased.Namespaces {
		if slices.ContainsFunc(c.sent.Heads, func(h ledger.Head) bool { return h.Namespace == in.Namespace && h.Seq >= in.Spans[0][0] }) {
			return true
		}
	}
	return false
}

// Copies lists the configured mirrors, and any other that a store has been pushed to.
func Copies(store *statecore.Store, configured []snapshot.Mirror) (copies []Copy, _ error) {
	listed := map[string]bool{}
	for _, m := range configured {
		path := cursorPath(store, m)
		c := loadCursor(path)
		if c.LockedUntil.IsZero() {
			c.noteLock(m) // an earlier release did not note it, so this is the latest that it can be
		}
		listed[path] = true
		copies = append(copies, Copy{Mirror: m.String(), LockedUntil: c.LockedUntil, Purged: c.Purged, Configured: true, sent: c.Sent})
	}

	folder := filepath.Join(store.Dir(), snapstore.Folder)
	files, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		path := filepath.Join(folder, file.Name())
		if listed[path] || !strings.HasPrefix(file.Name(), cursorPrefix) {
			continue
		}
		if c := loadCursor(path); c.Mirror != "" {
			copies = append(copies, Copy{Mirror: c.Mirror, LockedUntil: c.LockedUntil, Purged: c.Purged, sent: c.Sent})
		}
	}
	return copies, nil
}

const cursorPrefix = "pushed-"

func cursorPath(store *statecore.Store, m snapshot.Mirror) string {
	return filepath.Join(store.Dir(), snapstore.Folder, cursorPrefix+digest([]byte(m.String()))[:16]+".json")
}

// loadCursor returns an empty cursor in place of one that cannot be read, so that all is sent again.
func loadCursor(path string) (c cursor) {
	saved, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(saved, &c) != nil {
		return cursor{}
	}
	return c
}

// noteLock records that a mirror has just been sent something.
func (c *cursor) noteLock(m snapshot.Mirror) {
	if until := time.Now().Add(m.Lock()).UTC().Truncate(time.Second); m.Lock() > 0 && until.After(c.LockedUntil) {
		c.LockedUntil = until
	}
}
