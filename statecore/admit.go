package statecore

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// An arrival is an event that has been checked and masked, and can go to the writer.
type arrival struct {
	event.Event
	// originals has what the stand-ins stand for, and sentArgs the arguments as they came.
	originals mask.Originals
	sentArgs  any
	masker    *mask.Masker // nil for an event that is not masked
	// unreadable says why no rule could read the arguments. The gate then refuses the call,
	// but one that has already been made is still recorded.
	unreadable error
	// These are from [Store.goAhead], and may be nil.
	agreed    *agreement
	rehearsal *rules.Rehearsal
}

// admit is the one door to the ledger for calls, results and messages, and takes
// their secrets out. Objects stay as they are written, since agents read them back.
func (s *Store) admit(ns string, e event.Event) (arrival, error) {
	e, err := admissible(ns, e)
	if err != nil || e.Op == event.Put || e.Op == event.Delete || e.Op == event.End {
		return arrival{Event: e}, err
	}
	a := arrival{sentArgs: e.Args}
	if unwrapped, err := e.Unwrapped(); err == nil {
		e = unwrapped
	} else {
		a.unreadable = ledger.Invalid("%w", err)
	}
	if a.masker, err = s.masker(); err != nil {
		return a, err
	}
	a.Event, a.originals = a.masker.Event(e)
	return a, nil
}

// How far back a value that is already in clear is looked for: events of its run, and time in others.
const (
	recalled        = 4096
	longestLookBack = 31 * 24 * time.Hour
)

var noRules = rules.NewSet(nil)

// maskForRun returns an event masked so that rules can compare it with its run, and with their own text.
func (tx *Tx) maskForRun(ns string, a arrival) (event.Event, error) {
	if a.masker == nil {
		return a.Event, nil
	}
	placed := a.Event
	run, err := tx.place(ns, &placed)
	if err != nil {
		return a.Event, err
	}
	var book *ruleBook
	if a.Op != event.Result && len(a.originals) > 0 {
		if book, err = tx.rules(); err != nil {
			return a.Event, err
		}
	}
	return tx.maskAgainst(ns, a, a.setToMaskBy(book), run)
}

// setToMaskBy needs no book for a result, or for an event with no secret.
func (a arrival) setToMaskBy(book *ruleBook) *rules.Set {
	if a.Op == event.Result || len(a.originals) == 0 {
		return noRules
	}
	return book.all
}

func (v View) maskAgainst(ns string, a arrival, set *rules.Set, run runSoFar) (event.Event, error) {
	agreed := a.agreed.holdsFor(set, run.cachedTrail)
	var keys []rules.Key
	if agreed {
		keys = a.agreed.keys
	} else {
		keys = a.keys(set)
	}
	// An earlier release, or another run, may have left a value in clear that a rule looks up.
	var elsewhere []*event.Event
	last := &event.Event{Run: a.Run, Gate: event.GateRecord{Seq: ledger.End}}
	for _, key := range keys {
		calls, err := world{v, ns}.Calls(last, key, v.db.Now().Add(-longestLookBack))
		if err != nil {
			return a.Event, err
		}
		elsewhere = append(elsewhere, calls...)
	}
	if agreed && len(elsewhere) == 0 {
		maps.Copy(a.originals, a.agreed.originals)
		return a.agreed.Event, nil
	}
	masked, _ := a.agree(set, run, elsewhere)
	return masked, nil
}

// keys returns those under which rules would look for a call, had it not been masked.
func (a arrival) keys(set *rules.Set) []rules.Key {
	if len(a.originals) == 0 || a.Op != event.Call {
		return nil
	}
	sent := a.Event
	sent.Args = a.originals.Restore(a.Args)
	return set.Keys(&sent)
}

// agree adds to a's originals any value that the run has masked, and the scanner has missed here.
func (a arrival) agree(set *rules.Set, run runSoFar, elsewhere []*event.Event) (_ event.Event, anyInClear bool) {
	inClear := mask.NewSearch(a.originals, &run.masked)
	if !inClear.Done() && !slices.ContainsFunc(elsewhere, inClear.In) {
		run.RecentlyWithResults(recalled, a.agreed.searchedInVain(), inClear.In)
	}
	return a.masker.Agree(a.Event, a.originals, &run.masked, func(value string) bool {
		return inClear.Found(value) || set.SpellsOut(value)
	}), inClear.FoundAny()
}

func admissible(ns string, e event.Event) (event.Event, error) {
	e, err := e.Normalize()
	if err != nil {
		return e, ledger.Invalid("%w", err)
	}
	return e, ledger.CheckNamespace(ns)
}

// masker reads the key when it is first needed, and again after a failure.
func (s *Store) masker() (*mask.Masker, error) {
	if m := s.mask.Load(); m != nil {
		return m, nil
	}
	m, err := mask.Open(s.Dir())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotStored, err)
	}
	s.mask.Store(m)
	return m, nil
}

// forSender returns a decision as the sender of its event needs it: the tool must
// get the real arguments, in the form in which they came.
func (a arrival) forSender(d Decision) Decision {
	if d.Event.Op == event.Call {
		d.Event.Args = event.Rewrapped(a.Tool, a.originals.Restore(d.Event.Args), a.sentArgs)
	}
	return d
}

// Unmask is for one who polls a held call. A patch may apply to that once it is
// approved, and its secrets are stored nowhere, so they come from the call as it was
// sent. With none at hand, a mended call that lacks its secrets is denied.
func (s *Store) Unmask(ns string, d Decision, sent *event.Event) (Decision, error) {
	switch {
	case d.Action != rules.Patch || d.Event.Op != event.Call:
		return d, nil
	case sent != nil:
		a, err := s.admit(ns, *sent)
		return a.forSender(d), err
	case len(secrets.StandIns(string(jsonv.Encode(d.Event.Args)))) > 0:
		d.Action = rules.Deny
		d.Message = "A rule would mend this call, but its secrets were not kept while it waited. " +
			"Correct it, and send it again. " + d.Message
	}
	return d, nil
}
