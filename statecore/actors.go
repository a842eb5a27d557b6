package statecore

import (
	"cmp"
	"context"
	"sync"

	"github.com/thymus-network/thymus/internal/jsonv"
)

type actorKey struct{}

// WithActor says who does what is written under ctx. Without it, that is "local":
// the node itself, or a command that has opened the store.
func WithActor(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, actorKey{}, name)
}

func actorOf(ctx context.Context) string {
	name, _ := ctx.Value(actorKey{}).(string)
	return cmp.Or(name, "local")
}

// signed encodes an entry's payload, an object, with the actor as its first member.
func (tx *Tx) signed(v any) ([]byte, error) {
	b := jsonv.AppendString(append(make([]byte, 0, 512), `{"by":`...), tx.actor)
	if p, ok := v.(*eventPayload); ok {
		b, err := p.appendMembers(append(b, ','))
		return append(b, '}'), err
	}
	data, err := jsonv.Marshal(v)
	if err != nil {
		return nil, err
	} else if len(data) > len("{}") {
		b = append(b, ',')
	}
	return append(b, data[1:]...), nil
}

// auditedTable has the namespaces whose reads are recorded.
const auditedTable Table[bool] = "audit-reads"

// auditedSet mirrors that table, so that an ordinary read costs no lookup.
type auditedSet struct {
	mu         sync.Mutex
	namespaces map[string]bool // nil until it is read
}

// AuditReads turns the recording of a namespace's reads on or off.
func (s *Store) AuditReads(ctx context.Context, ns string, on bool) error {
	if err := checkNamespace(ns); err != nil {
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
		records, err := Read(ctx, s, func(v View) ([]Record[bool], error) { return auditedTable.List(v, "") })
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

// A readPayload says what was asked for.
type readPayload struct {
	What any `json:"read"`
}

func (*readPayload) rows(int64) []row { return nil }

// NoteRead records a read, if the namespace audits them. Call it before
// answering: a read that cannot be recorded must not be served.
func (s *Store) NoteRead(ctx context.Context, ns string, what any) error {
	if on, err := s.auditsReads(ctx, ns); !on {
		return err
	}
	return s.Update(ctx, func(tx *Tx) error {
		_, err := tx.append(ns, kindRead, &readPayload{what})
		return err
	})
}
