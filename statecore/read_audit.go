package statecore

import (
	"context"
	"sync"

	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

// auditedTable has the namespaces whose reads are recorded.
const auditedTable table.Of[bool] = "audit-reads"

// auditedSet mirrors that table, so that an ordinary read costs no lookup.
type auditedSet struct {
	mu         sync.Mutex
	namespaces map[string]bool // nil until it is read
}

// AuditReads turns the recording of a namespace's reads on or off.
func (s *Store) AuditReads(ctx context.Context, ns string, on bool) error {
	if err := ledger.CheckNamespace(ns); err != nil {
		return err
	}
	s.audited.mu.Lock()
	defer s.audited.mu.Unlock()
	s.audited.namespaces = nil
	return s.Update(ctx, func(tx *Tx) error { return auditedTable.Set(tx, ns, on) })
}

func (s *Store) auditsReads(ctx context.Context, ns string) (bool, error) {
	s.audited.mu.Lock()
	defer s.audited.mu.Unlock()
	if s.audited.namespaces == nil {
		records, err := Read(ctx, s, func(v View) ([]table.Record[bool], error) { return auditedTable.List(v, "") })
		if err != nil {
			return false, err
		}
		s.audited.namespaces = map[string]bool{}
		for _, r := range records {
			s.audited.namespaces[r.Key] = r.Value
		}
	}
	return s.audited.namespaces[ns], nil
}

type readPayload struct {
	What any `json:"read"`
}

func (*readPayload) Rows(int64) []ledger.Row { return nil }

// NoteRead records a read, if the namespace audits them. Call it before
// answering: a read that cannot be recorded must not be served.
func (s *Store) NoteRead(ctx context.Context, ns string, what any) error {
	if on, err := s.auditsReads(ctx, ns); !on {
		return err
	}
	return s.Update(ctx, func(tx *Tx) error { return tx.append(ns, ledger.KindRead, &readPayload{what}) })
}
