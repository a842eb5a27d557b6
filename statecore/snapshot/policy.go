package snapshot

import "time"

// A Policy says when a node's snapshots are taken, checked and copied. The zero value has the defaults.
type Policy struct {
	// Every is the schedule, ScrubEvery the time between two checks of everything,
	// and PushEvery that between two pushes. [Never] turns one off.
	Every, ScrubEvery, PushEvery time.Duration
	// ScrubMiB is how much the scrubber reads in a second.
	ScrubMiB int
	// IgnoreViolations takes none for a violation, unless its rule is critical.
	IgnoreViolations bool
	// Environment has globs of the variables that a hand-over may keep. Nil allows the usual ones.
	Environment []string
	// Mirrors are pushed to, and are where a damaged part is looked for.
	Mirrors []Mirror
}

// Never is the period of work that is turned off.
const Never time.Duration = -1
