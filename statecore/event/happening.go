package event

import "time"

// A Happening is an event that went ahead, and where and when it was recorded.
type Happening struct {
	Namespace string
	// Arrived is by the node's clock, which deadlines are counted down on. An
	// agent's own may be hours off.
	Arrived time.Time
	// Erased is set if there was an event here, and nothing is known of it.
	Erased bool
	Event
}
