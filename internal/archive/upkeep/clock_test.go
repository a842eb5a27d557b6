package upkeep

import (
	"testing"
	"time"
)

func TestAJumpAheadIsBelievedOnlyOnceItHasStood(t *testing.T) {
	const minute, year = time.Minute, 365 * 24 * time.Hour
	var clock waryClock
	start := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	for _, step := range []struct {
		name                    string
		running, wall, believed time.Duration
	}{
		{"the start", 0, 0, 0},
		{"drift", minute, time.Second, time.Second},
		{"a wrong jump", 2 * minute, year, time.Second},
		{"that stands for a while", 60 * minute, year, time.Second},
		{"and is put right", 61 * minute, 0, 0},
		{"a suspend", 70 * minute, 500 * minute, 0},
		{"and a wrong jump after it", 100 * minute, year, 0},
		{"the suspend has stood", 130 * minute, year, 500 * minute},
		{"the jump has not", 131 * minute, year, 500 * minute},
		{"until an hour has passed", 191 * minute, year, year},
		{"a jump back", 192 * minute, -year, -year},
	} {
		now := start.Add(step.running)
		if got := clock.now(now.Add(step.wall), step.running).Sub(now); got != step.believed {
			t.Errorf("%s: %v ahead, want %v", step.name, got, step.believed)
		}
	}
}
