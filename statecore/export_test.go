package statecore

import "time"

// Advance moves the store's clock forward. Nothing else may be using the store.
func (s *Store) Advance(d time.Duration) {
	before := s.now
	s.now = func() time.Time { return before().Add(d) }
}

// PassesQuickly reports whether verifying a namespace needs no second pass.
func (v View) PassesQuickly(ns string) (bool, error) {
	book, err := v.ruleBook()
	if err != nil {
		return false, err
	}
	_, whole, err := v.isWhole(ns, book.all)
	return whole, err
}
