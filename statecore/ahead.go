package statecore

import (
	"cmp"
	"context"
	"maps"
	"sync"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// All agents wait for the writer, so an event's sender does beforehand what it can of the writer's
// work: it reads the run, masks the event against it, and rehearses the rules. The writer takes over
// what still holds and does the rest again, so none of this decides anything, and its errors are dropped.

// largeEvent is the footprint from which an event would hold up others if the writer had to judge it.
const largeEvent = 16 << 10

func isLarge(e *event.Event) bool { return footprint(e) >= largeEvent }

// An agreement is an event as masked against a run, and what that has rested on.
type agreement struct {
	event.Event
	originals mask.Originals
	set       *rules.Set
	keys      []rules.Key
	run       *cachedTrail
	standIns  int
	// searched is the run as it was searched for values in clear, if it was.
	searched   *rules.Version
	anyInClear bool
}

// holdsFor reports whether masking would come out the same, as far as the run and the rules go.
func (g *agreement) holdsFor(set *rules.Set, run *cachedTrail) bool {
	if g == nil || g.set != set || g.standIns != run.masked.Len() || g.standIns > 0 && g.run != run {
		return false
	}
	return g.searched == nil || *g.searched == run.Version()
}

// searchedInVain returns a state of the run that has none of the event's secrets in clear.
func (g *agreement) searchedInVain() (empty rules.Version) {
	if g == nil || g.searched == nil || g.anyInClear {
		return empty
	}
	return *g.searched
}

// goAhead prepares an arrival for the writer, with the rules too if it is to be judged. Until
// release is called, which may be more than once, the run's other events do not spoil costly work.
func (s *Store) goAhead(ctx context.Context, ns string, a *arrival, judged bool) (release func()) {
	t, err := s.warmRun(ctx, ns, a.Run)
	if err != nil {
		return func() {}
	}
	judged = judged && a.Op != event.Result
	var book *ruleBook
	if a.Op != event.Result && (judged || len(a.originals) > 0) {
		if book, err = s.latestRules(ctx); err != nil {
			return func() {}
		}
	}
	if judged && isLarge(&a.Event) || a.originals.MayBeShared() {
		t.turn.Lock()
		release = sync.OnceFunc(t.turn.Unlock)
	} else {
		t.turn.RLock()
		release = sync.OnceFunc(t.turn.RUnlock)
	}
	defer func() {
		if recover() != nil {
			a.agreed, a.rehearsal = nil, nil // the writer meets the same fault, and reports it
		}
	}()

	var failure error
	view := func(read func(ledger.Reader) error) error { return s.db.View(ctx, read) }
	run := archive{ns, t, s.recent, view, &failure}.open(nil)
	e := a.Event
	if a.masker != nil {
		a.agreed = a.agreeAhead(a.setToMaskBy(book), run)
		e = a.agreed.Event
	}
	if judged {
		e.Time = cmp.Or(e.Time, s.db.Now())
		a.rehearsal = setFor(book.enforced, ns).Rehearse(e, run.Trail)
	}
	if failure != nil {
		a.agreed, a.rehearsal = nil, nil
	}
	return release
}

func (a arrival) agreeAhead(set *rules.Set, run runSoFar) *agreement {
	a.originals = maps.Clone(a.originals)
	g := &agreement{originals: a.originals, set: set, keys: a.keys(set), run: run.cachedTrail, standIns: run.masked.Len()}
	if a.originals.MayBeShared() {
		g.searched = new(run.Version())
	}
	g.Event, g.anyInClear = a.agree(set, run, nil)
	return g
}

// warmRun is [Tx.place] for a reader, and gives the run alone.
func (s *Store) warmRun(ctx context.Context, ns, name string) (*cachedTrail, error) {
	if name == "" {
		return newCachedTrail(), nil // not noEvents, whose turn all would share
	}
	t, err := s.trails.warm(ctx, s.db, ledger.RunID{Namespace: ns, Name: name})
	if err != nil || !t.isImported() {
		return t, err
	}
	outcome, err := ReadLedger(ctx, s, func(r ledger.Reader) (event.Outcome, error) { return r.Outcome(ns, name) })
	if err != nil || outcome == event.Unknown {
		return t, err
	}
	return s.warmRun(ctx, ns, name+liveSuffix)
}

// latestRules returns the book that the writer has read last.
func (s *Store) latestRules(ctx context.Context) (*ruleBook, error) {
	if book := s.lastBook.Load(); book != nil {
		return book, nil
	}
	return writeAndWait(ctx, s, (*Tx).rules)
}
