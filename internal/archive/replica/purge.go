package replica

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/mirror"
)

// A purge takes what has been erased out of a mirror that has no lock. A segment is
// named by its hash and cannot be edited. So the ledger and the snapshots are sent
// afresh, and only then are the old files removed: the mirror can be rebuilt from throughout.
type purge struct {
	from mirror.Erasable
	// segments are the keys of this ledger's, and unreadable those of which nothing can be said.
	segments, unreadable []string
	// tainted is set if one of those has, or may have, a payload that has been erased.
	tainted bool
	// shared is set if the mirror also has another history, whose files must stay.
	shared bool
	// sentBefore are the parts that this node is known to have sent.
	sentBefore map[string]bool
}

// ourFile matches the name of a segment or a part, and of one that a crash left half written.
var ourFile = regexp.MustCompile(`^([0-9a-f]{64}\.\w+|\.new-\w+)$`)

func keysUnder(ctx context.Context, m mirror.Erasable, folder string) ([]string, error) {
	keys, err := m.Keys(ctx, folder)
	return slices.DeleteFunc(keys, func(key string) bool { return !ourFile.MatchString(path.Base(key)) }), err
}

func IsEmpty(ctx context.Context, m snapshot.Mirror) (bool, error) {
	erasable, canList := m.(mirror.Erasable)
	if !canList {
		return false, nil
	}
	keys, err := keysUnder(ctx, erasable, "ledger")
	return len(keys) == 0 && err == nil, err
}

// beginPurge looks through the mirror, and has the push send again whatever may have changed.
func (p *pusher) beginPurge(ctx context.Context, from mirror.Erasable, sentBefore map[string]bool) (*purge, error) {
	g := &purge{from: from, sentBefore: sentBefore}
	keys, err := keysUnder(ctx, from, "ledger")
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if err := g.examine(ctx, p.store, key); err != nil {
			return nil, err
		}
	}
	if len(keys) == 0 {
		p.startOver()
		return g, nil
	}
	// The mirror may have the only good copy of a part, which must not be taken for an erased one.
	if _, err := p.store.Snapshots().Check(ctx, func(int) error { return nil }, from); err != nil {
		return nil, err
	}
	if g.tainted {
		p.startOver()
	}
	p.Whole = map[string]bool{}
	return g, nil
}

func (g *purge) examine(ctx context.Context, store *statecore.Store, key string) error {
	data, err := readKey(ctx, g.from, key)
	if err != nil {
		return err
	}
	return store.View(ctx, func(v statecore.View) error {
		var ours, foreign bool
		var viewErr error
		h, damage := unpack(data, func(e *chain.Entry) bool {
			var held, erased bool
			held, erased, viewErr = standingOf(v, e)
			if held {
				ours = true
				g.tainted = g.tainted || erased && e.Salt != nil
			} else {
				foreign = true
			}
			return viewErr == nil
		})
		g.shared = g.shared || foreign || h.Format > format
		if ours {
			g.segments = append(g.segments, key)
		} else if damage != nil {
			g.unreadable = append(g.unreadable, key)
		}
		g.tainted = g.tainted || damage != nil
		return viewErr
	})
}

// standingOf reports whether the ledger has the same entry, and whether that is erased.
func standingOf(v statecore.View, e *chain.Entry) (held, erased bool, err error) {
	held, err = v.Ledger().Holds(ledger.Head{Namespace: e.Namespace, Seq: e.Seq, Hash: fmt.Sprintf("%x", e.Hash)})
	if !held || err != nil {
		return false, false, err
	}
	erased, err = v.Ledger().IsErased(e.Namespace, e.Seq)
	return true, erased, err
}

func readKey(ctx context.Context, m mirror.Erasable, key string) ([]byte, error) {
	for c, err := range m.Copies(ctx, key) {
		if err != nil {
			return nil, err
		}
		return c.Read(maxSegment)
	}
	return nil, fmt.Errorf("%s cannot be read", key)
}

// finish removes the segments and parts that a whole push has not sent again.
func (g *purge) finish(ctx context.Context, sent map[string]bool) error {
	parts, err := keysUnder(ctx, g.from, "parts")
	if err != nil {
		return err
	}
	old := slices.DeleteFunc(parts, func(key string) bool { return g.shared && !g.sentBefore[path.Base(key)] })
	if g.tainted {
		old = append(old, g.segments...)
	}
	if !g.shared {
		old = append(old, g.unreadable...)
	}
	old = slices.DeleteFunc(old, func(key string) bool { return sent[key] })

	if err := g.removeMarksOf(ctx, old); err != nil {
		return err
	}
	for _, key := range old {
		if err := g.from.Remove(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

// removeMarksOf removes the marks that end at some segments, so that none leads nowhere.
func (g *purge) removeMarksOf(ctx context.Context, keys []string) error {
	ends := map[string]bool{}
	for _, key := range keys {
		ends[markEnding(path.Base(key))] = true
	}
	all, err := g.from.Keys(ctx, path.Clean(marks))
	if err != nil {
		return err
	}
	for _, key := range all {
		if _, ending, _ := strings.Cut(key, "-"); ends[ending] {
			if err := g.from.Remove(ctx, key); err != nil {
				return err
			}
		}
	}
	return nil
}
