package fleet

import (
	"maps"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
)

// A board has what a hub has last heard from each member. Check-ins are too many for the ledger, where each
// would wait for the gate's writer. Members repeat what is lost, so it is saved now and then, and never synced.
type board struct {
	files disk.Files

	mu      sync.Mutex
	entries map[string]sighting // by the ID of the pass; nil until it is read
	changed bool
}

type sighting struct {
	Seen time.Time `json:"seen"`
	// Report is never changed, only replaced.
	Report *Report `json:"report,omitempty"`
	// Muted is set if the member has reported, and has since turned that off.
	Muted bool `json:"muted,omitempty"`
	// Told has the troubles that there has been an alert for.
	Told map[string]told `json:"told,omitempty"`

	fresh bool // the report has come since the hub started
}

type told struct {
	At   time.Time `json:"at"`
	Over bool      `json:"over,omitempty"`
}

type boardFile struct {
	Version int                 `json:"version"`
	Members map[string]sighting `json:"members"`
}

const boardVersion = 1

const boardFileName = datadir.Fleet + "/reports.json"

// lock reads the file on first use. One that is damaged, or another release's, counts as empty.
func (b *board) lock() {
	b.mu.Lock()
	if b.entries != nil {
		return
	}
	b.entries = map[string]sighting{}
	var saved boardFile
	if disk.ReadJSON(b.files, boardFileName, &saved) == nil && saved.Version == boardVersion {
		maps.Copy(b.entries, saved.Members)
	}
}

func (b *board) update(pass string, change func(*sighting)) {
	b.lock()
	defer b.mu.Unlock()
	s := b.entries[pass]
	change(&s)
	b.entries[pass] = s
	b.changed = true
}

// note records a check-in, and reports whether the member should send its report again.
func (b *board) note(pass string, reports bool, r *Report) (again bool) {
	b.update(pass, func(s *sighting) {
		s.Seen = time.Now().UTC()
		s.Muted = !reports && (s.Muted || s.Report != nil)
		if r != nil || !reports {
			s.Report, s.fresh = r, r != nil
		}
		again = reports && !s.fresh
	})
	return again
}

func (b *board) all() map[string]sighting {
	b.lock()
	defer b.mu.Unlock()
	return maps.Clone(b.entries)
}

func (b *board) forget(pass string) {
	b.lock()
	defer b.mu.Unlock()
	delete(b.entries, pass)
	b.changed = true
}

func (b *board) save() error {
	b.mu.Lock()
	entries, changed := maps.Clone(b.entries), b.changed
	b.changed = false
	b.mu.Unlock()
	if !changed {
		return nil
	}
	return disk.WriteJSON(b.files, boardFileName, boardFile{boardVersion, entries})
}
