package httpapi

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/thymus-network/thymus/internal/archive/dump"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
)

const (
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
	taken, err := dump.Take(x.ctx, a.store, func(w io.Writer) (int64, error) { return a.writeObjects(x.ctx, "snapshot", w) })
	a.metrics.timeSnapshot(start, err)
	if err != nil {
		return err
	}
	return x.answer(taken)
}

// manifest describes the ledger as a log of one segment.
func (a *api) manifest(x *exchange) error {
	manifest, err := statecore.Read(x.ctx, a.store, func(v statecore.View) (map[string]any, error) {
		last, seqErr := lastSeq(v)
		manifest := map[string]any{
			"version": 1, "current_snapshot": nil, "snapshot_bookmark": nil, "last_seq": last,
			"current_segment": ledgerFile, "segments": []any{map[string]any{"name": ledgerFile, "max_seq": last}},
		}
		latest, found, err := dump.Latest(v)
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
		latest, _, err := dump.Latest(v)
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
