package registry

import (
	"cmp"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A Census counts what is in the registry. The zero value has counted nothing yet.
type Census struct {
	capsules, offers table.Census
	lanes            [len(lanes)]table.Census
}

// Update costs only what has changed since the last one.
func (c *Census) Update(v statecore.View) error {
	err := cmp.Or(records.Count(v, &c.capsules, "status"), offers.Count(v, &c.offers, "ours"))
	for lane, queue := range lanes {
		err = cmp.Or(err, queue.Count(v, &c.lanes[lane], "none"))
	}
	return err
}

// Capsules counts those with a status.
func (c *Census) Capsules(s Status) int { return c.capsules.Counts[string(s)] }

// Queued counts the retests that wait in a lane.
func (c *Census) Queued(l Lane) int { return c.lanes[l].Counts[""] }

// Offered counts the documents that entered a network here, and those that came from peers.
func (c *Census) Offered() (published, received int) {
	return c.offers.Counts["1"], c.offers.Counts[""]
}
