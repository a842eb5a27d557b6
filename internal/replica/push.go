package replica

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/disk"
	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// Pushed says what one mirror was sent.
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
}

type pusher struct {
	cursor
	done   Pushed
	store  *statecore.Store
	mirror snapshot.Mirror
}

// Push sends a mirror what it has not been sent or, with all, everything again. Only one may run at a time.
func Push(ctx context.Context, store *statecore.Store, to snapshot.Mirror, all bool, sign func(capsule.Statement) (*capsule.Checkpoint, error)) (Pushed, error) {
	p := &pusher{store: store, mirror: to, done: Pushed{Mirror: to.String()}}
	path := filepath.Join(store.Dir(), statecore.VaultFolder, "pushed-"+digest([]byte(p.done.Mirror))[:16]+".json")
	saved, _ := os.ReadFile(path)
	if all || json.Unmarshal(saved, &p.cursor) != nil || !p.canGoOn(ctx) {
		p.cursor = cursor{Format: format, Began: time.Now(), Whole: map[string]bool{}}
	}
	err := p.sendEntries(ctx)
	if err == nil {
		err = store.SnapshotParts(ctx, p.Whole, func(name string, data []byte) error {
			p.done.Parts++
			return p.put(ctx, snapshot.PartKey(name), data)
		})
	}
	if err == nil && p.Mark == "" && p.Segment != "" {
		err = p.sendMark(ctx, sign)
	}
	if p.done.Bytes > 0 {
		err = errors.Join(err, p.save(path))
	}
	if err != nil {
		return p.done, fmt.Errorf("pushing to %s: %w", to, err)
	}
	return p.done, nil
}

func (p *pusher) canGoOn(ctx context.Context) bool {
	// Later snapshots rest on the first parts and segments, so those are sent again long before their locks end.
	if lock := p.mirror.Lock(); p.Format != format || p.Whole == nil || lock > 0 && time.Since(p.Began) > lock/2 {
		return false
	} else if lock == 0 && p.Mark != "" {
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
		if ok, err := v.Holds(h); !ok || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (p *pusher) put(ctx context.Context, key string, data []byte) error {
	err := p.mirror.Put(ctx, key, data)
	if err == nil {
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
		if err == nil {
			err = p.put(ctx, segmentKey(digest(data)), data)
		}
		if err != nil {
			return err
		}
		if p.Sent, p.Segment, p.Mark, p.done.Entries = s.upTo, digest(data), "", p.done.Entries+s.entries; !s.more {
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
	s, heads := new(segment), map[string]statecore.Head{}
	for _, h := range p.Sent.Heads {
		heads[h.Namespace] = h
	}
	lines := json.NewEncoder(&s.lines)
	now, err := v.Checkpoint("")
	if err = cmp.Or(err, lines.Encode(header{format, p.Segment})); err != nil {
		return nil, err
	}
	for e, err := range v.EntriesSince(p.Sent) {
		if s.more = s.lines.Len() > usualSegment; s.more {
			break
		} else if err = cmp.Or(err, lines.Encode((*entry)(e))); err != nil {
			return nil, err
		}
		heads[e.Namespace], s.entries = statecore.Head{Namespace: e.Namespace, Seq: e.Seq, Hash: fmt.Sprintf("%x", e.Hash)}, s.entries+1
	}
	s.upTo.Ledger = now.Ledger
	for _, ns := range jsonv.Keys(heads) {
		s.upTo.Heads = append(s.upTo.Heads, heads[ns])
	}
	return s, nil
}

func (p *pusher) sendMark(ctx context.Context, sign func(capsule.Statement) (*capsule.Checkpoint, error)) error {
	mark, err := sign(capsule.Statement{Checkpoint: p.Sent, Export: p.Segment})
	if err != nil {
		return err
	}
	key := fmt.Sprintf("%s%s-%.12s.json", marks, mark.Time.Format("20060102T150405Z"), p.Segment)
	if err = p.put(ctx, key, mark.Bytes); err == nil {
		p.Mark = key
	}
	return err
}

func (c *cursor) save(path string) error {
	data, err := json.Marshal(c)
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return disk.Put(path, disk.Private, disk.Bytes(data))
}
