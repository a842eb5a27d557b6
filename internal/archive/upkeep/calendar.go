package upkeep

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

// A trustedTime is the time by which one namespace's retention goes. It outlasts the
// process, because a clock can as well be wrong from the start, where a [waryClock] sees no jump.
type trustedTime struct {
	// Believed is the time of the last pass, and Wall what the clock said then.
	Believed time.Time `json:"believed"`
	Wall     time.Time `json:"wall"`
}

// advance returns the trustedTime for a pass at a later wall time.
//
// A gap of up to usual is believed. A longer one is either time switched off or a
// wrong clock, and nothing here can tell which. So it is made up for only as further
// time passes, and a wrong clock costs at most as much again as it has stood.
func (r trustedTime) advance(wall time.Time, usual time.Duration) (next trustedTime, doubted time.Duration) {
	if wall.Before(r.Wall) {
		r.Wall = r.Believed // the clock has been put back
	}
	gap, behind := wall.Sub(r.Wall), r.Wall.Sub(r.Believed)
	switch {
	case gap < 0:
		return r, 0
	case gap <= usual:
		return trustedTime{r.Believed.Add(gap + min(gap, behind)), wall}, 0
	}
	// Without this, a store that is opened only now and then would never be believed.
	credit := min(gap, behind)
	return trustedTime{r.Believed.Add(credit), wall}, gap - credit
}

// A calendar has the trusted times by namespace. It is kept outside the ledger, or each pass would add an entry.
type calendar map[string]trustedTime

func (k *Keeper) calendarPath() string {
	return filepath.Join(k.store.Dir(), snapstore.Folder, "retention.json")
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
