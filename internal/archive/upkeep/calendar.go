package upkeep

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/statecore"
)

// A reckoning is the time by which one namespace's retention goes. It outlasts the
// process, because a clock can as well be wrong from the start, where a [waryClock] sees no jump.
type reckoning struct {
	// Believed is the time of the last pass, and Wall what the clock said then.
	Believed time.Time `json:"believed"`
	Wall     time.Time `json:"wall"`
}

// advance returns the reckoning for a pass at a later wall time.
//
// A gap of up to usual is believed. A longer one is either time switched off or a
// wrong clock, and nothing here can tell which. So it is made up for only as further
// time passes, and a wrong clock costs at most as much again as it has stood.
func (r reckoning) advance(wall time.Time, usual time.Duration) (next reckoning, doubted time.Duration) {
	if wall.Before(r.Wall) {
		r.Wall = r.Believed // the clock has been put back
	}
	gap, owed := wall.Sub(r.Wall), r.Wall.Sub(r.Believed)
	switch {
	case gap < 0:
		return r, 0
	case gap <= usual:
		return reckoning{r.Believed.Add(gap + min(gap, owed)), wall}, 0
	}
	// Without this, a store that is opened only now and then would never be believed.
	credit := min(gap, owed)
	return reckoning{r.Believed.Add(credit), wall}, gap - credit
}

// A calendar has the reckonings by namespace. It is kept outside the ledger, or each pass would add an entry.
type calendar map[string]reckoning

func (k *Keeper) calendarPath() string {
	return filepath.Join(k.store.Dir(), statecore.VaultFolder, "retention.json")
}

// loadCalendar returns an empty one in place of one that cannot be read. The ledger's own dates then stand in.
func (k *Keeper) loadCalendar() calendar {
	var c calendar
	saved, err := os.ReadFile(k.calendarPath())
	if err != nil || json.Unmarshal(saved, &c) != nil || c == nil {
		return calendar{}
	}
	return c
}

func (k *Keeper) saveCalendar(c calendar) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(k.calendarPath()), 0o700); err != nil {
		return err
	}
	return disk.Put(k.calendarPath(), disk.Private, disk.Bytes(data))
}
