package statecore

import (
	"fmt"

	"github.com/thymus-network/thymus/internal/mask"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets"
)

// An arrival is an event that has been checked and masked, and can go to the writer.
type arrival struct {
	event.Event
	// originals has what the stand-ins stand for, and sentArgs the arguments as they came.
	originals mask.Originals
	sentArgs  any
	// unreadable says why no rule could read the arguments. That is no reason not to record what is past.
	unreadable error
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
		a.unreadable = fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	masker, err := s.masker()
	if err != nil {
		return a, err
	}
	a.Event, a.originals = masker.Event(e)
	return a, nil
}

func admissible(ns string, e event.Event) (event.Event, error) {
	e, err := e.Normalize()
	if err != nil {
		return e, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return e, checkNamespace(ns)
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

// forSender returns a ruling as the sender of its event needs it: the tool must
// get the real arguments, in the form in which they came.
func (a arrival) forSender(r Ruling) Ruling {
	if r.Event.Op == event.Call {
		r.Event.Args = event.Rewrapped(a.originals.Restore(r.Event.Args), a.sentArgs)
	}
	return r
}

// Unmask is for one who polls a held call. A patch may apply to that once it is
// approved, and its secrets are stored nowhere, so they come from the call as it was
// sent. With none at hand, a mended call that lacks its secrets is denied.
func (s *Store) Unmask(ns string, r Ruling, sent *event.Event) (Ruling, error) {
	switch {
	case r.Action != rules.Patch || r.Event.Op != event.Call:
		return r, nil
	case sent != nil:
		a, err := s.admit(ns, *sent)
		return a.forSender(r), err
	case secrets.HasStandIn(r.Event.Args):
		r.Action = rules.Deny
		r.Message = "A rule would mend this call, but its secrets were not kept while it waited. Correct it, and send it again. " + r.Message
	}
	return r, nil
}
