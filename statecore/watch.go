package statecore

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// Watchers read the ledger, so they need no buffer, and miss nothing. They do take processor time from
// writers, even if their clients read nothing, until a socket is full. So those that are up to date share one read
// in each round, and the rounds are the further apart the more there are of them. The others take turns.

const (
	// A watcher is up to date if it is within so many entries of the latest.
	updatesInRound = 2048
	// A page of one that is not ends after so many updates, and any page after so many bytes.
	updatesInPage = 256
	bytesInPage   = 1 << 20

	// The rest after a round is about ten times what it costs to wake its watchers, and to hand over each update.
	restPerWatcher = time.Millisecond
	restPerUpdate  = time.Microsecond
	longestRest    = time.Second
)

// An Update is a put or a delete that took effect. It is shared between watchers, and must not be changed.
type Update struct {
	Seq    int64
	ID     string
	Object *Object // nil for a delete

	forms *sync.Map
}

// Encoded returns what encode makes of an update, and spares its other watchers the work. There is one encoding for each type.
func Encoded[T any](u Update, encode func() (T, error)) (T, error) {
	key := (*T)(nil)
	form, known := u.forms.Load(key)
	if !known {
		form, _ = u.forms.LoadOrStore(key, sync.OnceValues(encode))
	}
	return form.(func() (T, error))()
}

// An updatePage has all the updates after one entry, up to another.
type updatePage struct {
	after, upTo, head int64
	updates           []Update
}

// Updates returns the next updates after a cursor, waiting until there is one.
func (s *Store) Updates(ctx context.Context, ns string, after int64) ([]Update, error) {
	if err := ledger.CheckNamespace(ns); err != nil {
		return nil, err
	}
	for {
		changed := s.Changed(ns)
		p, err := s.sharedPage(ctx, ns, after)
		if err == nil && after < p.after {
			p, err = s.ownPage(ctx, ns, after)
		}
		if err != nil {
			return nil, err
		}
		next, _ := slices.BinarySearchFunc(p.updates, after, func(u Update, after int64) int { return cmp.Compare(u.Seq-1, after) })
		if next < len(p.updates) {
			return slices.Clip(p.updates[next:]), nil
		}
		after = max(after, p.upTo)
		if p.upTo < p.head {
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

type watchers struct {
	mu sync.Mutex
	// next has the round that is gathering, for each namespace that is being served.
	next map[string]*watchRound
	// turn is held by a watcher that is behind.
	turn chan struct{}
}

type watchRound struct {
	cursors []int64
	done    chan struct{}
	page    updatePage
	err     error
}

// sharedPage returns that of a round which begins after this call.
func (s *Store) sharedPage(ctx context.Context, ns string, after int64) (updatePage, error) {
	w := &s.watchers
	w.mu.Lock()
	r := w.next[ns]
	if r == nil {
		r = &watchRound{done: make(chan struct{})}
		w.next[ns] = r
		go s.serveRounds(ns)
	}
	r.cursors = append(r.cursors, after)
	w.mu.Unlock()
	select {
	case <-r.done:
		return r.page, r.err
	case <-ctx.Done():
		return updatePage{}, ctx.Err()
	}
}

// begin takes the round that has gathered. If nobody has come, it returns nil, and the namespace is no longer served.
func (w *watchers) begin(ns string) *watchRound {
	w.mu.Lock()
	defer w.mu.Unlock()
	r := w.next[ns]
	if len(r.cursors) == 0 {
		delete(w.next, ns)
		return nil
	}
	w.next[ns] = &watchRound{done: make(chan struct{})}
	return r
}

func (s *Store) serveRounds(ns string) {
	for r := s.watchers.begin(ns); r != nil; r = s.watchers.begin(ns) {
		r.page, r.err = Read(context.Background(), s, func(v View) (updatePage, error) {
			head, err := v.db.Head(ns)
			if err != nil {
				return updatePage{}, err
			}
			earliest := head
			for _, after := range r.cursors {
				if after >= head-updatesInRound {
					earliest = min(earliest, after)
				}
			}
			return v.updates(ns, earliest, head, updatesInRound)
		})
		close(r.done)
		each := restPerWatcher + time.Duration(len(r.page.updates))*restPerUpdate
		time.Sleep(min(time.Duration(len(r.cursors))*each, longestRest))
	}
}

// ownPage reads for a watcher that is behind. While agents are at work, all of those read for a fifth of the time.
func (s *Store) ownPage(ctx context.Context, ns string, after int64) (updatePage, error) {
	select {
	case s.watchers.turn <- struct{}{}:
	case <-ctx.Done():
		return updatePage{}, ctx.Err()
	}
	defer func(started time.Time) {
		var rest time.Duration
		if s.Busy() {
			rest = min(4*time.Since(started), longestRest)
		}
		time.AfterFunc(rest, func() { <-s.watchers.turn })
	}(time.Now())
	return Read(ctx, s, func(v View) (updatePage, error) {
		head, err := v.db.Head(ns)
		if err != nil {
			return updatePage{}, err
		}
		return v.updates(ns, after, head, updatesInPage)
	})
}

func (v View) updates(ns string, after, head int64, limit int) (updatePage, error) {
	p, bytes := updatePage{after: after, upTo: head, head: head}, 0
	if after >= head {
		return p, nil
	}
	for e, err := range v.db.WritesAfter(ns, after, limit) {
		if err != nil {
			return updatePage{}, err
		}
		u := Update{Seq: e.Seq, ID: e.Sent.ID, forms: new(sync.Map)}
		if e.Sent.Op == event.Put {
			u.Object = new(objectOf(e))
		}
		p.updates = append(p.updates, u)
		bytes += e.Size
		if bytes > bytesInPage || len(p.updates) == limit {
			p.upTo = e.Seq
			break
		}
	}
	return p, nil
}
