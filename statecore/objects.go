package statecore

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"math"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// An Object is one version of a piece of agent state. Rules know an object by
// its type and id; a reader gives the id alone, and gets whichever was put last.
type Object struct {
	ID         string            `json:"id"`
	Namespace  string            `json:"ns"`
	Type       string            `json:"type"`
	Body       any               `json:"body"`
	Tags       map[string]string `json:"tags"`
	Commit     string            `json:"commit"` // the hash of its ledger entry
	PrevCommit string            `json:"prev_commit,omitempty"`
	Time       time.Time         `json:"ts"`
	Seq        int64             `json:"commit_seq"`
}

var errNoObject = fmt.Errorf("object %w", ErrNotFound)

// Object returns an object's current version. [Store.Gate] writes objects.
func (v View) Object(ns, id string) (Object, error) {
	var typ string
	if _, err := ledger.Get(v.r, `SELECT type FROM versions WHERE ns = ? AND id = ? AND op = 'put' ORDER BY seq DESC LIMIT 1`,
		[]any{ns, id}, &typ); err != nil {
		return Object{}, err
	}
	put, entry, err := v.versionBefore(ns, math.MaxInt64, typ, id)
	if put == nil {
		return Object{}, cmp.Or(err, errNoObject)
	}
	return v.objectVersion(ns, put, entry.hash, entry.time)
}

func (v View) objectVersion(ns string, put *event.Event, hash []byte, at time.Time) (Object, error) {
	o := Object{
		ID: put.ID, Namespace: ns, Type: put.Type, Body: put.Body, Tags: put.Tags,
		Commit: hex.EncodeToString(hash), Time: at, Seq: put.Gate.Seq,
	}
	if o.Tags == nil {
		o.Tags = map[string]string{}
	}
	_, err := ledger.Get(v.r, `SELECT lower(hex(hash)) FROM versions JOIN entries USING (ns, seq)
		WHERE ns = ? AND id = ? AND seq < ? ORDER BY seq DESC LIMIT 1`, []any{ns, put.ID, o.Seq}, &o.PrevCommit)
	return o, err
}

// versionBefore returns the put in force just before seq, or nil.
func (v View) versionBefore(ns string, seq int64, typ, id string) (*event.Event, storedEntry, error) {
	found, err := ledger.Get(v.r, `SELECT seq FROM versions WHERE ns = ? AND id = ? AND seq < ? AND type = ? ORDER BY seq DESC LIMIT 1`,
		[]any{ns, id, seq, typ}, &seq)
	if !found {
		return nil, storedEntry{}, err
	}
	p, entry, err := v.event(ns, seq)
	if _, d := p.decided(seq); err == nil && d.Event.Op == event.Put {
		return &d.Event, entry, nil
	}
	return nil, entry, err
}

// ObjectBefore returns the body that an object of this type had just before a
// ledger entry, or nil.
func (v View) ObjectBefore(ns string, seq int64, typ, id string) (any, error) {
	put, _, err := v.versionBefore(ns, seq, typ, id)
	if put == nil {
		return nil, err
	}
	return put.Body, nil
}

// Delete puts the removal of an object through the gate, as an event of run,
// when its type is not at hand.
func (s *Store) Delete(ctx context.Context, ns, id, run string) (r Ruling, err error) {
	err = s.Update(ctx, func(tx *Tx) error {
		o, err := tx.Object(ns, id)
		if err != nil {
			return err
		}
		e, err := admissible(ns, event.Event{Op: event.Delete, Run: run, Type: o.Type, ID: id})
		if err == nil {
			r, err = tx.gate(ns, e)
		}
		return err
	})
	return r, err
}
