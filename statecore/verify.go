package statecore

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// maxBreaks is how many breaks a verification lists before it only counts them.
const maxBreaks = 100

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
	if book, err := v.bookOf(nil, &v.store.compiler, ruleTable); err == nil {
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

// A Checkpoint is where a ledger's chains ended at one moment. A hash covers all
// before it, so a copy kept elsewhere fixes the whole history up to then.
type Checkpoint struct {
	Ledger string        `json:"ledger"`
	Heads  []ledger.Head `json:"heads"`
}

// Checkpoint returns the head of one namespace, or of all if ns is empty.
func (v View) Checkpoint(ns string) (Checkpoint, error) {
	heads, err := v.db.Heads(ns)
	if err == nil && ns != "" && len(heads) == 0 {
		err = noNamespace(ns)
	}
	return Checkpoint{Ledger: v.db.ID(), Heads: heads}, err
}

func noNamespace(ns string) error { return ledger.NotFound("namespace %.80q", ns) }

// EntriesSince yields the entries of all namespaces that came after a checkpoint
// of this ledger, in the order that they were written.
func (v View) EntriesSince(earlier Checkpoint) iter.Seq2[chain.Entry, error] {
	var after int64
	for _, h := range earlier.Heads {
		stamp, err := v.db.Stamp(h.Namespace, h.Seq)
		if err != nil {
			return func(yield func(chain.Entry, error) bool) { yield(chain.Entry{}, err) }
		}
		after = max(after, stamp.Position)
	}
	return v.db.EntriesAfter(after)
}

// VerifyAgainst is [View.Verify], and also checks that the ledger has only grown
// since a checkpoint.
func (v View) VerifyAgainst(ns string, earlier Checkpoint) (Verification, error) {
	result, err := v.verify(ns)
	if err != nil {
		return result, err
	}
	err = result.compare(v.db.ID(), ns, earlier, func(h ledger.Head) (int64, bool, error) {
		last, err := v.db.HeadUpTo(h.Namespace, ledger.End)
		if err != nil {
			return 0, false, err
		}
		holds, err := v.db.Holds(h)
		return last.Seq, holds, err
	})
	if err != nil {
		return result, err
	}
	return result, result.found(ns)
}

// A headCheck returns where a head's namespace ends now, and whether it has passed through that head.
type headCheck func(ledger.Head) (last int64, holds bool, _ error)

// compare holds a ledger to an earlier checkpoint.
func (r *Verification) compare(ledgerID, ns string, earlier Checkpoint, check headCheck) error {
	if earlier.Ledger != ledgerID {
		const format = "the checkpoint is of ledger %.40q and this is %.40q: it was replaced, or is another node's"
		r.Add(Break{Reason: fmt.Sprintf(format, earlier.Ledger, ledgerID)})
		return nil
	}
	for _, h := range earlier.Heads {
		if ns != "" && h.Namespace != ns {
			continue
		}
		last, holds, err := check(h)
		switch {
		case err != nil:
			return err
		case last == 0:
			r.Add(Break{h.Namespace, 1, fmt.Sprint("the namespace was removed: at the checkpoint it went up to entry ", h.Seq)})
		case last < h.Seq:
			r.Add(Break{h.Namespace, last + 1, fmt.Sprint("the chain was cut off here: at the checkpoint it went up to entry ", h.Seq)})
		case !holds:
			r.Add(Break{h.Namespace, h.Seq, "it is not the entry in the checkpoint: the chain was rewritten at or before it"})
		}
	}
	return nil
}

// An Auditor verifies entries away from their store, one at a time.
type Auditor struct {
	Verification

	ledgerID string
	earlier  *Checkpoint
	pins     map[string]int64 // the earlier heads
	chains   map[string]*auditedChain
}

type auditedChain struct {
	chain.Checker
	last   int64
	head   chain.Head
	pinned []byte // the hash found where the earlier head was
}

// NewAuditor starts on a ledger. An earlier checkpoint is optional.
func NewAuditor(ledgerID string, earlier *Checkpoint) *Auditor {
	a := &Auditor{
		Verification: Verification{OK: true, Breaks: []Break{}},
		ledgerID:     ledgerID, earlier: earlier, pins: map[string]int64{}, chains: map[string]*auditedChain{},
	}
	if earlier != nil {
		for _, h := range earlier.Heads {
			a.pins[h.Namespace] = h.Seq
		}
	}
	return a
}

func (a *Auditor) chain(ns string) *auditedChain {
	if a.chains[ns] == nil {
		a.chains[ns] = &auditedChain{Checker: chain.Checker{LedgerID: a.ledgerID, Report: a.reporter(ns)}}
		a.Namespaces++
	}
	return a.chains[ns]
}

func (a *Auditor) Check(e *chain.Entry) {
	c := a.chain(e.Namespace)
	c.Check(e)
	a.Entries++
	a.Erased += int64(ledger.Bit(e.Erased()))
	c.last = max(c.last, e.Seq)
	if e.Seq == a.pins[e.Namespace] {
		c.pinned = bytes.Clone(e.Hash)
	}
}

// End takes the heads that the chains should have reached. The entries were
// those of one namespace, or of all if ns is empty.
func (a *Auditor) End(ns string, heads []ledger.Head) error {
	for _, h := range heads {
		hash, _ := hex.DecodeString(h.Hash) // what is not a hash matches none
		a.chain(h.Namespace).head = chain.Head{Seq: h.Seq, Hash: hash}
	}
	for _, name := range jsonv.Keys(a.chains) {
		a.chains[name].End(a.chains[name].head)
	}
	if a.earlier == nil {
		return nil
	}
	return a.compare(a.ledgerID, ns, *a.earlier, func(h ledger.Head) (int64, bool, error) {
		if c := a.chains[h.Namespace]; c != nil {
			return c.last, hex.EncodeToString(c.pinned) == h.Hash, nil
		}
		return 0, false, nil
	})
}
