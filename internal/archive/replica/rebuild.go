package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// A Source is a mirror, and what to believe of it.
type Source struct {
	Mirror snapshot.Mirror
	// Key is the node's last identity. Only marks that it signed count.
	Key capsule.ID
	// Before, if set, passes over marks that the mirror got later.
	Before time.Time
}

type Rebuilt struct {
	OK bool `json:"ok"`
	// Time is when the mirror got the mark that the ledger now ends at.
	Time      time.Time              `json:"time"`
	Ledger    statecore.Verification `json:"ledger"`
	Snapshots snapshot.Checkup       `json:"snapshots"`
	// Contradicted is when it got the latest mark of the same key that this history does not pass through.
	Contradicted time.Time `json:"contradicted,omitzero"`
}

type mark struct {
	capsule.Statement
	stored time.Time
}

func (m mark) entries() (n int64) {
	for _, h := range m.Heads {
		n += h.Seq
	}
	return n
}

// marks returns the genuine ones, the latest last. They are ordered by their signed
// time, so putting an old one again does not make it the latest.
func (s Source) marks(ctx context.Context) (all []mark, _ error) {
	for c, err := range s.Mirror.Copies(ctx, marks) {
		if err == nil && !s.Before.IsZero() && !c.Stored.Before(s.Before) {
			continue
		}
		var data []byte
		if err == nil {
			data, err = c.Read(capsule.MaxCheckpoint)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", s.Mirror, err)
		}
		signed, err := capsule.OpenCheckpoint(data, s.Key)
		if errors.Is(err, capsule.ErrUnsupported) {
			return nil, err
		}
		if err == nil && segmentName.MatchString(signed.Export) {
			all = append(all, mark{signed.Statement, c.Stored.UTC()})
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no push by %s; check the address, the key and any time limit", s.Mirror, s.Key)
	}
	slices.SortFunc(all, func(a, b mark) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.entries(), b.entries()), b.stored.Compare(a.stored))
	})
	return all, nil
}

// download fetches a segment and all before it into a folder, and returns their files, the first first.
func (s Source) download(ctx context.Context, name, folder string) (files []string, _ error) {
	for name != "" {
		data, err := s.segment(ctx, name)
		if err != nil {
			return nil, err
		}
		file := filepath.Join(folder, fmt.Sprint(len(files)))
		h, err := unpack(data, nil)
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(file, data, 0o600); err != nil {
			return nil, err
		}
		files = append(files, file)
		name = h.Prev
	}
	slices.Reverse(files)
	return files, nil
}

func (s Source) segment(ctx context.Context, name string) ([]byte, error) {
	why := errors.New("an earlier push, chosen with --before, may not need it")
	if !segmentName.MatchString(name) {
		return nil, fmt.Errorf("%.80q is not the name of a segment; %w", name, why)
	}
	for c, err := range s.Mirror.Copies(ctx, segmentKey(name)) {
		var data []byte
		if err == nil {
			data, err = c.Read(maxSegment)
		}
		if err != nil {
			why = err
		}
		if digest(data) == name {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%s has no good copy of %s: %w", s.Mirror, segmentKey(name), why)
}

func entriesIn(ctx context.Context, files []string) iter.Seq2[*chain.Entry, error] {
	return func(yield func(*chain.Entry, error) bool) {
		for _, file := range files {
			more := true
			data, err := os.ReadFile(file)
			if err = errors.Join(err, ctx.Err()); err == nil {
				_, err = unpack(data, func(e *chain.Entry) bool {
					more = yield(e, nil)
					return more
				})
			}
			if !more || err != nil && !yield(nil, err) {
				return
			}
		}
	}
}

// Rebuild makes a node's ledger and snapshots in a directory that has no ledger.
func Rebuild(ctx context.Context, dir string, from Source) (r Rebuilt, _ error) {
	if statecore.Exists(dir) {
		return r, fmt.Errorf("%s has a ledger already; rebuild into another directory", dir)
	}
	all, err := from.marks(ctx)
	if err != nil {
		return r, err
	}
	last, downloads := all[len(all)-1], filepath.Join(dir, ".segments")
	if err := os.MkdirAll(downloads, 0o700); err != nil {
		return r, err
	}
	files, err := from.download(ctx, last.Export, downloads)
	r.Time = last.stored
	if err == nil {
		r.Ledger, err = statecore.Rebuild(ctx, dir, last.Checkpoint, entriesIn(ctx, files))
	}
	if err = errors.Join(err, os.RemoveAll(downloads)); err != nil || !r.Ledger.OK {
		return r, err
	}

	store, err := statecore.Open(dir)
	if err != nil {
		return r, err
	}
	store.KeepSnapshots(statecore.SnapshotSettings{Notary: capsule.Notary(nil)})
	// Whoever has stolen the key can push another history, but cannot take back the marks of the true one.
	err = store.View(ctx, func(v statecore.View) error {
		for _, m := range all {
			ok, err := holds(v, m.Checkpoint)
			if err != nil {
				return err
			}
			if !ok && m.stored.After(r.Contradicted) {
				r.Contradicted = m.stored
			}
		}
		return nil
	})
	if err == nil {
		r.Snapshots, err = store.Snapshots().Check(ctx, func(int) error { return nil }, from.Mirror)
	}
	// Every part had to be fetched, which is no news.
	r.Snapshots.Healed = []snapshot.Damage{}
	r.OK = r.Snapshots.OK && r.Contradicted.IsZero()
	return r, errors.Join(err, store.Scrub(ctx), store.Close())
}
