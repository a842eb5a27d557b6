package upkeep

import "time"

const (
	// jumpGrace is how long a jump ahead must stand before it is believed.
	jumpGrace = time.Hour
	// jumpSize is the least that counts as a jump.
	jumpSize = time.Minute
)

// A waryClock is for what cannot be undone. It follows the wall clock back at
// once, but ahead only after a while, in which a wrong clock may be put right.
// A suspend looks the same as a jump.
type waryClock struct {
	// Each is when the process started, by the wall clock at some time since.
	believed, doubted time.Time
	doubtedSince      time.Duration
}

// now takes the wall clock, and how long the process has been running.
func (c *waryClock) now(wall time.Time, running time.Duration) time.Time {
	start := wall.Round(0).Add(-running)
	switch {
	case c.believed.IsZero() || start.Sub(c.believed) < jumpSize:
		c.believed, c.doubted = start, time.Time{}
	case c.doubted.IsZero():
		c.doubted, c.doubtedSince = start, running
	case c.doubted.Sub(start) >= jumpSize: // it was put partly right
		c.doubted = start
	case running-c.doubtedSince >= jumpGrace:
		c.believed, c.doubted = c.doubted, time.Time{}
	}
	return c.believed.Add(running)
}
