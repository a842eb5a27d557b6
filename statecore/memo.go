package statecore

import (
	"context"
	"maps"
	"reflect"

	"github.com/thymus-network/thymus/statecore/rules"
)

// A Memo is what a store has compiled and decoded. It spares a process that
// opens the store for every event from doing all that again.
type Memo struct {
	programs map[string]*rules.Program
	// These hold only while the ledger stands at the checkpoint.
	at     Checkpoint
	book   *ruleBook
	trails *trailCache
}

// Memo takes a memo from a store that is about to be closed. If it cannot, the memo is empty.
func (s *Store) Memo() (m Memo) {
	err := s.Update(context.Background(), func(tx *Tx) (err error) {
		m.book, m.trails = s.book, s.trails
		s.trails = newTrailCache()
		m.at, err = tx.Checkpoint("")
		return err
	})
	if err != nil {
		return Memo{}
	}
	s.compiler.mu.Lock()
	defer s.compiler.mu.Unlock()
	m.programs = map[string]*rules.Program{}
	maps.Copy(m.programs, s.compiler.unused)
	maps.Copy(m.programs, s.compiler.used)
	return m
}

// Recall uses up a memo on a store that was just opened, as far as it still holds.
func (s *Store) Recall(m Memo) {
	s.compiler.mu.Lock()
	s.compiler.unused = m.programs
	s.compiler.mu.Unlock()
	// On a failure the store does without.
	_ = s.Update(context.Background(), func(tx *Tx) error {
		now, err := tx.Checkpoint("")
		if err == nil && reflect.DeepEqual(now, m.at) {
			s.book, s.trails = m.book, m.trails
		}
		return err
	})
}
