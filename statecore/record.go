package statecore

import (
	"cmp"
	"encoding/hex"
	"slices"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

var allowed = Decision{Decision: rules.Decision{Action: rules.Allow}}

// record appends an event with its decision, and gives it its effect.
func (tx *Tx) record(ns string, p *eventPayload, d Decision) (Decision, error) {
	book, err := tx.rules()
	if err != nil {
		return d, err
	}
	p.Decision, p.Reason, p.Changed = d.Action, d.Reason, d.Changed
	p.Hits = storedHits(d.Hits)
	switch {
	case d.Action == rules.Patch:
		p.Patched = new(d.Event)
	case d.Action == rules.Ask && !p.inGroup:
		p.AskUntil = tx.db.Now().Add(askPatience)
	}
	if err := tx.appendToRun(ns, p); err != nil {
		return d, err
	}
	d.Seq, d.Event = p.Seq, p.Happened()
	if p.Sent.Op == event.Put && p.WentAhead() {
		d.Object = new(objectOf(&p.Event))
	}
	if err := tx.fileCall(ns, &d.Event, book.all); err != nil {
		return d, err
	}
	tx.firstEvent = cmp.Or(tx.firstEvent, p.Seq)
	tx.stopped = d.Action.Stops()
	return d, tx.safeguard(p)
}

// appendToRun adds the entry of an event that has its decision, to the ledger and to its run in memory.
func (tx *Tx) appendToRun(ns string, p *eventPayload) error {
	run, err := tx.place(ns, &p.Sent)
	if err != nil {
		return err
	}
	p.Answers = p.Sent.Gate.Answers
	if p.IsWrite() {
		err = tx.appendWrite(ns, p)
	} else {
		err = tx.appendEvent(ns, p)
	}
	if err != nil {
		return err
	}
	tx.store.trails.record(run, &p.Event)
	return nil
}

func (tx *Tx) appendEvent(ns string, p *eventPayload) error {
	entry, err := tx.w.Append(ns, ledger.KindEvent, p)
	p.Place = ledger.PlaceOf(&entry)
	return err
}

// appendWrite adds the entry of a put or a delete that goes ahead, and applies it.
func (tx *Tx) appendWrite(ns string, p *eventPayload) error {
	old, err := tx.latest(ns, p.Sent.ID)
	if err != nil {
		return err
	}
	defer func() { *old = ledger.Latest{} }()
	tx.store.objects.drop(old.Of, tx.w.Batch())
	if p.Sent.Op == event.Delete {
		p.Idle = old.Op != event.Put || old.Type != p.Sent.Type
	}
	p.PrevCommit = ""
	if old.Op == event.Put && !p.Idle {
		p.PrevCommit = hex.EncodeToString(old.Entry.Hash)
	}
	if err := tx.appendEvent(ns, p); err != nil {
		return err
	}
	return tx.w.Replace(old, &p.Event)
}

// latest returns the version that a write to an object replaces, and keeps it at hand until then.
func (tx *Tx) latest(ns, id string) (_ *ledger.Latest, err error) {
	if tx.replaced.Of != (ledger.ObjectKey{Namespace: ns, ID: id}) {
		*tx.replaced, err = tx.db.Latest(ns, id)
	}
	return tx.replaced, err
}

// safeguard does what the operator's own rules ask for, once an event is recorded: a snapshot from before it, or a fail-safe.
func (tx *Tx) safeguard(p *eventPayload) error {
	wantsSnapshot := func(h ledger.Hit) bool { return h.Snapshot }
	if p.WentAhead() && slices.ContainsFunc(slices.Concat(p.Hits, p.Waived), wantsSnapshot) {
		if err := tx.queueSnapshot(p, tx.firstEvent-1, snapshot.PreAction); err != nil {
			return err
		}
	}
	critical := slices.IndexFunc(p.Hits, func(h ledger.Hit) bool { return h.Critical })
	if critical < 0 {
		return nil
	}
	if err := tx.enterFailSafe(p, critical); err != nil {
		return err
	}
	return tx.queueSnapshot(p, p.Seq, snapshot.Anomaly)
}
