package statecore

import "time"

// Advance moves the store's clock forward. Nothing else may be using the store.
func (s *Store) Advance(d time.Duration) {
	before := s.now
	s.now = func() time.Time { return before().Add(d) }
}
