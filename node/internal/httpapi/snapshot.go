package httpapi

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/oklog/ulid/v2"

	"github.com/thymus-network/thymus/internal/datadir"
	"github.com/thymus-network/thymus/internal/httpx"
	"github.com/thymus-network/thymus/internal/table"
	"github.com/thymus-network/thymus/statecore"
)

// A packedDump is a compressed dump, kept for backup scripts to copy. The node never reads it.
type packedDump struct {
	ID      string `json:"snapshot_id"`
	LastSeq int64  `json:"last_seq"`
}

const snapshots table.Of[packedDump] = "dump-snapshots"

const (
	latestSnapshot = "latest"
	snapshotFolder = datadir.Snapshots
	ledgerFile     = "ledger.db"
)

func (a *api) dump(x *exchange) error {
	x.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	x.w.Header().Set("X-Content-Type-Options", "nosniff")
	if _, err := a.writeObjects(x.ctx, "dump", stream{x.w, a.patience}); err != nil {
		panic(http.ErrAbortHandler) // a part must not pass for the whole
	}
	return nil
}

// writeObjects writes every current object on a line, and returns the highest sequence number at that moment.
func (a *api) writeObjects(ctx context.Context, op string, w io.Writer) (int64, error) {
	return statecore.Read(ctx, a.store, func(v statecore.View) (int64, error) {
		out, noted := bufio.NewWriterSize(w, 64<<10), map[string]bool{}
		lines := json.NewEncoder(out)
		lines.SetEscapeHTML(false)
		for object, err := range v.Objects("") {
			if err == nil && !noted[object.Namespace] {
				noted[object.Namespace], err = true, a.store.NoteRead(ctx, object.Namespace, map[string]any{"op": op})
			}
			if err == nil {
				err = lines.Encode(object)
			}
			if err != nil {
				return 0, err
			}
		}
		last, err := lastSeq(v)
		return last, cmp.Or(err, out.Flush())
	})
}

func (a *api) snapshot(x *exchange) error {
	start := time.Now()
	taken, err := a.takeSnapshot(x.ctx)
	if a.metrics.timeSnapshot(start, err); err != nil {
		return err
	}
	return x.answer(taken)
}

// takeSnapshot replaces the last one, so that repeating it cannot fill the disk.
func (a *api) takeSnapshot(ctx context.Context) (packedDump, error) {
	a.snapshotting.Lock()
	defer a.snapshotting.Unlock()
	folder := datadir.Dir(a.dir.Path(snapshotFolder))
	var previous packedDump
	taken := packedDump{ID: "snap-" + ulid.Make().String() + ".zst"}
	err := folder.Save(taken.ID, func(file io.Writer) error {
		packed, err := zstd.NewWriter(file, zstd.WithZeroFrames(true))
		if err != nil {
			return err
		}
		taken.LastSeq, err = a.writeObjects(ctx, "snapshot", packed)
		return errors.Join(err, packed.Close())
	})
	if err != nil {
		return taken, err
	}
	// Were the client's leaving to end the wait, it would be unknown which file to keep.
	err = a.store.Update(context.WithoutCancel(ctx), func(tx *statecore.Tx) (err error) {
		previous, _, err = snapshots.Get(tx.View, latestSnapshot)
		return cmp.Or(err, snapshots.Set(tx, latestSnapshot, taken))
	})
	if err != nil {
		return taken, errors.Join(err, os.Remove(folder.Path(taken.ID)))
	}
	if previous.ID != "" {
		_ = os.Remove(folder.Path(previous.ID)) // a backup script may have moved it
	}
	return taken, nil
}

// manifest describes the ledger as a log of one segment.
func (a *api) manifest(x *exchange) error {
	manifest, err := statecore.Read(x.ctx, a.store, func(v statecore.View) (map[string]any, error) {
		last, seqErr := lastSeq(v)
		manifest := map[string]any{
			"version": 1, "current_snapshot": nil, "snapshot_bookmark": nil, "last_seq": last,
			"current_segment": ledgerFile, "segments": []any{map[string]any{"name": ledgerFile, "max_seq": last}},
		}
		latest, found, err := snapshots.Get(v, latestSnapshot)
		if found {
			manifest["current_snapshot"], manifest["snapshot_bookmark"] = latest.ID, latest.LastSeq
		}
		return manifest, cmp.Or(seqErr, err)
	})
	if err != nil {
		return err
	}
	return x.answer(manifest)
}

// trim deletes nothing: the ledger is the history, and a snapshot cannot stand in for it.
func (a *api) trim(x *exchange) error {
	id := x.r.URL.Query().Get("snapshot_id")
	if id == "" {
		return httpx.Errorf(http.StatusBadRequest, "missing snapshot_id")
	}
	err := a.store.View(x.ctx, func(v statecore.View) error {
		latest, _, err := snapshots.Get(v, latestSnapshot)
		if err == nil && latest.ID != id {
			return invalid("snapshot id mismatch")
		}
		return err
	})
	if err != nil {
		return err
	}
	return x.answer(map[string]any{"deleted": []string{}})
}

// lastSeq returns the highest sequence number of any agents' namespace.
func lastSeq(v statecore.View) (last int64, _ error) {
	c, err := v.Checkpoint("")
	for _, head := range c.Heads {
		if head.Namespace != statecore.NodeNamespace {
			last = max(last, head.Seq)
		}
	}
	return last, err
}
