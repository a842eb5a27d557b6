package statecore

import (
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// A latest is the version of an object that the write under way replaces. A put
// has several questions about it, and one lookup answers them all.
type latest struct {
	of ledger.Subject
	// seq is 0 if the id has no version.
	seq  int64
	op   event.Op
	typ  string
	hash []byte

	payload []byte
	decoded *eventPayload
}

// about returns a reader for the rows of one object.
func (v View) about(ns, id string) ledger.Reader {
	return ledger.About(v.reader, ledger.Subject{Namespace: ns, ID: id})
}

// latest is for the writer's views alone.
func (v View) latest(ns, id string) (*latest, error) {
	l, subject := v.replaced, ledger.Subject{Namespace: ns, ID: id}
	if l.of == subject {
		return l, nil
	}
	*l = latest{}
	_, err := ledger.Get(v.about(ns, id), `SELECT seq, op, type, hash, payload FROM versions CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND id = ? AND op != 'idle' ORDER BY versions.seq DESC LIMIT 1`, []any{ns, id}, &l.seq, &l.op, &l.typ, &l.hash, &l.payload)
	if err == nil {
		l.of = subject
	}
	return l, err
}

func (l *latest) event() (_ *eventPayload, err error) {
	if l.decoded == nil {
		p := new(eventPayload)
		if err := decode(l.of.Namespace, l.seq, l.payload, p); err != nil {
			return nil, err
		}
		l.decoded = p
	}
	return l.decoded, nil
}
