package replica

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/mirror"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

type Pushed struct {
	Mirror  string `json:"mirror"`
	Entries int64  `json:"entries"`
	Parts   int    `json:"parts"`
	Bytes   int64  `json:"bytes"`
}

// A cursor is what a mirror has been sent. It is kept here, as the mirror may not be
// asked, and outside the ledger, or each push would call for another. Without it, all is sent again.
type cursor struct {
	Format  int                  `json:"format"`
	Began   time.Time            `json:"began"`
	Sent    statecore.Checkpoint `json:"sent"`
	Segment string               `json:"segment"`
	// Mark is the key of the last mark, unless a segment has been sent since.
	Mark string `json:"mark"`
	// Whole has the parts that were sent, with all below them.
	Whole map[string]bool `json:"parts"`

	// Mirror and LockedUntil are for [Copies].
	Mirror      string    `json:"mirror"`
	LockedUntil time.Time `json:"locked_until,omitzero"`
	// Purged is how many erasures the ledger had when the mirror was last rid of what they erased.
	Purged int64 `json:"purged,omitempty"`
}

type pusher struct {
	cursor
	done   Pushed
	store  *statecore.Store
	mirror snapshot.Mirror
	// sent has the keys that this push has put.
	sent map[string]bool
}

// A Signer dates a statement and signs it as the node.
type Signer = func(capsule.Statement) (*capsule.Checkpoint, error)

// Push sends a mirror what it has not been sent or, with all, everything again. From a
// mirror with no lock it also removes what has been erased. Only one may run at a time.
func Push(ctx context.Context, store *statecore.Store, to snapshot.Mirror, all bool, sign Signer) (Pushed, error) {
	path := cursorPath(to)
	p := &pusher{cursor: loadCursor(store, path), store: store, mirror: to, done: Pushed{Mirror: to.String()}, sent: map[string]bool{}}
	before := p.cursor
	if all || !p.canGoOn(ctx) {
		p.startOver()
		p.Purged = 0 // the mirror may be another, or the ledger an earlier one
	}
	err := p.sendAndPurge(ctx, before.Whole, sign)
	if p.done.Bytes > 0 || p.Purged > before.Purged {
		p.Mirror = to.String()
		p.noteLock(to)
		err = errors.Join(err, disk.WriteJSON(store.Files(), path, p.cursor))
	}
	if err != nil {
		return p.done, fmt.Errorf("pushing to %s: %w", to, err)
	}
	return p.done, nil
}

func (p *pusher) startOver() {
	p.cursor = cursor{Format: format, Began: time.Now(), Whole: map[string]bool{}, LockedUntil: p.LockedUntil, Purged: p.Purged}
}

func (p *pusher) sendAndPurge(ctx context.Context, sentBefore map[string]bool, sign Signer) error {
	// This is read first, so that an erasure during the push is left for the next.
	erasures, err := statecore.ReadLedger(ctx, p.store, ledger.Reader.CountErasures)
	if err != nil {
		return err
	}
	erasable, canErase := p.mirror.(mirror.Erasable)
	if !canErase || erasures == p.Purged {
		return p.send(ctx, sign)
	}
	purge, err := p.beginPurge(ctx, erasable, maps.Clone(sentBefore))
	if err != nil {
		return err
	}
	if err := p.send(ctx, sign); err != nil {
		return err
	}
	if err := purge.finish(ctx, p.sent); err != nil {
		return err
	}
	p.Purged = erasures
	return nil
}

func (p *pusher) send(ctx context.Context, sign Signer) error {
	if err := p.sendEntries(ctx); err != nil {
		return err
	}
	err := p.store.Snapshots().Parts(ctx, p.Whole, func(name string, data []byte) error {
		p.done.Parts++
		return p.put(ctx, snapshot.PartKey(name), data)
	})
	if err != nil || p.Mark != "" || p.Segment == "" {
		return err
	}
	return p.sendMark(ctx, sign)
}

func (p *pusher) canGoOn(ctx context.Context) bool {
	// Later snapshots rest on the first parts and segments, so those are sent again long before their locks end.
	lock := p.mirror.Lock()
	if p.Format != format || p.Whole == nil || lock > 0 && time.Since(p.Began) > lock/2 {
		return false
	}
	if lock == 0 && p.Mark != "" {
		// A mirror with no lock may have been emptied or exchanged.
		found := false
		for _, err := range p.mirror.Copies(ctx, p.Mark) {
			found = err == nil
		}
		if !found {
			return false
		}
	}
	// The ledger may have been put back to an earlier one.
	holds, _ := statecore.Read(ctx, p.store, func(v statecore.View) (bool, error) { return holds(v, p.Sent) })
	return holds || ctx.Err() != nil
}

func holds(v statecore.View, c statecore.Checkpoint) (bool, error) {
	for _, h := range c.Heads {
		if ok, err := v.Ledger().Holds(h); !ok || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (p *pusher) put(ctx context.Context, key string, data []byte) error {
	err := p.mirror.Put(ctx, key, data)
	if err == nil {
		p.sent[key] = true
		p.done.Bytes += int64(len(data))
	}
	return err
}

func (p *pusher) sendEntries(ctx context.Context) error {
	for {
		// A view is not kept open while the mirror is waited for.
		s, err := statecore.Read(ctx, p.store, p.nextSegment)
		if err != nil || s.entries == 0 {
			return err
		}
		data, err := pack(s.lines.Bytes())
		if err != nil {
			return err
		}
		if err := p.put(ctx, segmentKey(digest(data)), data); err != nil {
			return err
		}
		p.Sent, p.Segment, p.Mark = s.upTo, digest(data), ""
		p.done.Entries += s.entries
		if !s.more {
			return nil
		}
	}
}

type segment struct {
	lines   bytes.Buffer
	entries int64
	upTo    statecore.Checkpoint
	more    bool
}

func (p *pusher) nextSegment(v statecore.View) (*segment, error) {
	s, heads := new(segment), map[string]ledger.Head{}
	for _, h := range p.Sent.Heads {
		heads[h.Namespace] = h
	}
	lines := json.NewEncoder(&s.lines)
	if err := lines.Encode(header{format, p.Segment}); err != nil {
		return nil, err
	}
	for e, err := range v.EntriesSince(p.Sent) {
		if err != nil {
			return nil, err
		}
		s.more = s.lines.Len() > usualSegment
		if s.more {
			break
		}
		if err := lines.Encode(entry(e)); err != nil {
			return nil, err
		}
		heads[e.Namespace] = ledger.Head{Namespace: e.Namespace, Seq: e.Seq, Hash: fmt.Sprintf("%x", e.Hash)}
		s.entries++
	}
	s.upTo.Ledger = v.Ledger().ID()
	for _, ns := range jsonv.Keys(heads) {
		s.upTo.Heads = append(s.upTo.Heads, heads[ns])
	}
	return s, nil
}

func (p *pusher) sendMark(ctx context.Context, sign Signer) error {
	mark, err := sign(capsule.Statement{Checkpoint: p.Sent, Export: p.Segment})
	if err != nil {
		return err
	}
	key := marks + mark.Time.Format("20060102T150405Z") + "-" + markEnding(p.Segment)
	if err = p.put(ctx, key, mark.Bytes); err == nil {
		p.Mark = key
	}
	return err
}

// markEnding is how the key of a mark ends, given the name of its last segment.
func markEnding(segment string) string { return fmt.Sprintf("%.12s.json", segment) }

// A Copy is a mirror that may have the ledger.
type Copy struct {
	// Mirror is as [snapshot.Mirror] prints it. For a directory that is its address.
	Mirror string
	// LockedUntil is when the last of what it was sent can be deleted. It is zero if it has no lock.
	LockedUntil time.Time
	// Purged is how many of the ledger's erasures have reached it.
	Purged int64
	// Configured is set if it is among the node's mirrors now.
	Configured bool

	sent statecore.Checkpoint
}

// Has reports whether the mirror was sent any of some erased entries.
func (c Copy) Has(erased statecore.Erased) bool {
	for _, in := range erased.Namespaces {
		if slices.ContainsFunc(c.sent.Heads, func(h ledger.Head) bool { return h.Namespace == in.Namespace && h.Seq >= in.Spans[0][0] }) {
			return true
		}
	}
	return false
}

// Copies lists the configured mirrors, and any other that a store has been pushed to.
func Copies(store *statecore.Store, configured []snapshot.Mirror) (copies []Copy, _ error) {
	listed := map[string]bool{}
	for _, m := range configured {
		path := cursorPath(m)
		c := loadCursor(store, path)
		if c.LockedUntil.IsZero() {
			c.noteLock(m) // an earlier release did not note it, so this is the latest that it can be
		}
		listed[path] = true
		copies = append(copies, Copy{Mirror: m.String(), LockedUntil: c.LockedUntil, Purged: c.Purged, Configured: true, sent: c.Sent})
	}

	paths, err := store.Files().List(snapstore.Folder)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if listed[path] || !strings.HasPrefix(path, cursorPrefix) {
			continue
		}
		if c := loadCursor(store, path); c.Mirror != "" {
			copies = append(copies, Copy{Mirror: c.Mirror, LockedUntil: c.LockedUntil, Purged: c.Purged, sent: c.Sent})
		}
	}
	return copies, nil
}

const cursorPrefix = snapstore.Folder + "/pushed-"

func cursorPath(m snapshot.Mirror) string {
	return cursorPrefix + digest([]byte(m.String()))[:16] + ".json"
}

// loadCursor returns an empty cursor in place of one that cannot be read, so that all is sent again.
func loadCursor(store *statecore.Store, path string) (c cursor) {
	if disk.ReadJSON(store.Files(), path, &c) != nil {
		return cursor{}
	}
	return c
}

func (c *cursor) noteLock(m snapshot.Mirror) {
	if until := time.Now().Add(m.Lock()).UTC().Truncate(time.Second); m.Lock() > 0 && until.After(c.LockedUntil) {
		c.LockedUntil = until
	}
}
