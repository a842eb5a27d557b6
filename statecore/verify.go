package statecore

import (
	"slices"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// maxBreaks is how many breaks a verification lists before it only counts them.
const maxBreaks = 100

// A Verification is the result of checking the ledger.
type Verification struct {
	OK         bool    `json:"ok"`
	Namespaces int     `json:"namespaces"`
	Entries    int64   `json:"entries"`
	Erased     int64   `json:"erased"` // entries that have no payload
	Breaks     []Break `json:"breaks"`
	More       int     `json:"more_breaks,omitempty"`
}

// A Break is an entry that is not as it was written. One with no namespace is
// about the ledger as a whole.
type Break struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
	Reason    string `json:"reason"`
}

// Add lists a break, unless its entry has one already.
func (r *Verification) Add(b Break) {
	sameEntry := func(known Break) bool { return known.Namespace == b.Namespace && known.Seq == b.Seq }
	r.OK = false
	switch {
	case b.Namespace != "" && slices.ContainsFunc(r.Breaks, sameEntry):
	case len(r.Breaks) < maxBreaks:
		r.Breaks = append(r.Breaks, b)
	default:
		r.More++
	}
}

func (r *Verification) reporter(ns string) func(seq int64, reason string) {
	return func(seq int64, reason string) { r.Add(Break{ns, seq, reason}) }
}

// found is the error for a namespace that was asked for and has left no trace.
func (r *Verification) found(ns string) error {
	if ns != "" && r.Namespaces == 0 && r.OK {
		return noNamespace(ns)
	}
	return nil
}

// Verify recomputes every hash of one namespace, or of all if ns is empty, and
// checks that the tables which point into the ledger follow from it. It cannot
// show that someone rewrote the whole end of a chain along with its head;
// [View.VerifyAgainst] can.
func (v View) Verify(ns string) (Verification, error) {
	result, err := v.verify(ns)
	if err != nil {
		return result, err
	}
	return result, result.found(ns)
}

func (v View) verify(ns string) (Verification, error) {
	result := Verification{OK: true, Breaks: []Break{}}
	awaitFile := func() error { return nil }
	if ns == "" {
		awaitFile = v.db.StartFileCheck()
	}
	err := v.verifyNamespaces(ns, &result)
	if fileErr := awaitFile(); err == nil {
		err = fileErr
	}
	if finding, damaged := ledger.Damage(err); damaged {
		result.Add(Break{Reason: "the file is damaged: " + finding})
		return result, nil
	}
	return result, err
}

func (v View) verifyNamespaces(ns string, result *Verification) error {
	// call_keys follows from the rules too. If they are damaged, that is what is
	// reported, and set is nil.
	var set *rules.Set
	if book, err := v.ruleBook(); err == nil {
		set = book.all
	}
	names, err := v.db.MentionedNamespaces(ns)
	if err != nil {
		return err
	}
	for _, each := range names {
		count, whole, err := v.db.IsWhole(each, v.derivation(set))
		if err != nil || !whole {
			count, err = v.db.LocateBreaks(each, v.derivation(set), result.reporter(each))
		}
		result.Entries += count.Entries
		result.Erased += count.Erased
		if err != nil {
			return err
		}
		result.Namespaces++
		if each == NodeNamespace && len(result.Breaks) > 0 {
			set = nil
		}
	}
	return nil
}

// derivation says which rows follow from each entry. Calls are filed for set, unless that is nil.
func (v View) derivation(set *rules.Set) ledger.Derivation {
	rows := func(e *chain.Entry, isLatest func(*ledger.Event) (bool, error)) ([]ledger.Row, error) {
		p, err := payloadOf(e)
		if p == nil {
			return nil, err
		}
		standing, err := v.standingRows(e, p, isLatest)
		rows := append(p.Rows(e.Seq), standing...)
		if stored, ok := p.(*eventPayload); ok && set != nil && stored.Sent.Op == event.Call {
			rows = append(rows, callKeyRows(new(stored.Happened()), set)...)
		}
		return rows, err
	}
	return ledger.Derivation{Rows: rows, NoCallKeys: set == nil}
}

// payloadOf returns nil for an entry that has no rows.
func payloadOf(e *chain.Entry) (ledger.Payload, error) {
	p := emptyPayload(e.Kind)
	if p == nil || e.Erased() {
		return nil, nil
	}
	if err := ledger.Decode(e, p); err != nil {
		return nil, err
	}
	return p, nil
}

// standingRows returns those of an entry's rows that depend on what came after it.
func (v View) standingRows(e *chain.Entry, p ledger.Payload, isLatest func(*ledger.Event) (bool, error)) ([]ledger.Row, error) {
	stored, ok := p.(*eventPayload)
	if !ok {
		return v.Claims().PendingRows(e.Namespace, e.Seq, p)
	}
	if latest, err := isLatest(&stored.Event); !latest {
		return nil, err
	}
	return stored.CurrentRows(), nil
}
