package backup_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/thymus-network/thymus/internal/archive/backup"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

func newNode(t *testing.T) *statecore.Store {
	dir := t.TempDir()
	testkit.Must(datadir.Dir(dir).PublisherKey())
	return testkit.Store(t, dir)
}

func record(ctx context.Context, store *statecore.Store, text string) {
	testkit.Must(store.Gate(ctx, statecore.DefaultNamespace, testkit.Event("op: call, tool: note, args: {text: "+text+"}")))
}

func backUp(ctx context.Context, store *statecore.Store) []byte {
	var file bytes.Buffer
	testkit.OK(backup.Write(ctx, &file, datadir.Dir(store.Dir()), "", func() error { return backup.Stage(ctx, store) }))
	return file.Bytes()
}

func TestABackupAmidWritesHasAllThatWasAcknowledged(t *testing.T) {
	store := newNode(t)
	var acknowledged atomic.Int64
	var done atomic.Bool
	var writers sync.WaitGroup
	defer writers.Wait()
	defer done.Store(true)
	for range 2 {
		writers.Go(func() {
			for ; !done.Load(); acknowledged.Add(1) {
				record(t.Context(), store, "x")
			}
		})
	}
	var before int64
	for range 3 {
		testkit.Eventually(t, "more writes", func() bool { return acknowledged.Load() > before+10 })
		before = acknowledged.Load()
		r := testkit.Must(backup.Restore(t.Context(), bytes.NewReader(backUp(t.Context(), store)), datadir.Dir(t.TempDir())))
		if r.Entries < before {
			t.Errorf("it has %d entries of %d", r.Entries, before)
		}
	}
}

// repack returns a backup in which one file has been changed.
func repack(file []byte, name string, change func(*tar.Header, []byte) []byte) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	from, to := tar.NewReader(testkit.Must(gzip.NewReader(bytes.NewReader(file)))), tar.NewWriter(zipped)
	for header, err := from.Next(); err == nil; header, err = from.Next() {
		data := testkit.Must(io.ReadAll(from))
		if header.Name == name {
			data = change(header, data)
		}
		header.Size = int64(len(data))
		testkit.OK(to.WriteHeader(header))
		testkit.Must(to.Write(data))
	}
	testkit.OK(to.Close())
	testkit.OK(zipped.Close())
	return out.Bytes()
}

func TestABadBackupLeavesNothing(t *testing.T) {
	store := newNode(t)
	record(t.Context(), store, "as-written")
	good := backUp(t.Context(), store)
	replace := func(name, old, with string) []byte {
		return repack(good, name, func(_ *tar.Header, data []byte) []byte { return bytes.ReplaceAll(data, []byte(old), []byte(with)) })
	}
	rename := func(to string) []byte {
		return repack(good, "publisher.key", func(h *tar.Header, data []byte) []byte { h.Name = to; return data })
	}
	badSum := bytes.Clone(good)
	badSum[len(badSum)-6] ^= 1
	for want, file := range map[string][]byte{
		"it is not a backup":    []byte("plain text"),
		"cut short: unexpected": good[:len(good)/2],
		"invalid checksum":      badSum,
		"it has format 2":       replace("backup.json", `"version":1`, `"version":2`),
		"does not verify":       replace("ledger.db", "as-written", "as-altered"),
		"lacks the ledger or":   rename("p2p.addr"),
		`"keys/../../x", which`: rename("keys/../../x"),
		`"node.json", which no`: rename("node.json"),
		`"publisher.key", which`: repack(good, "publisher.key",
			func(h *tar.Header, _ []byte) []byte { h.Typeflag, h.Linkname = tar.TypeSymlink, "x"; return nil }),
		fmt.Sprintf("it has format %d and this release reads up to %d; upgrade", ledger.Format+7, ledger.Format): repack(good, "ledger.db",
			func(_ *tar.Header, data []byte) []byte {
				binary.BigEndian.PutUint32(data[60:], ledger.Format+7) // SQLite's user_version
				return data
			}),
	} {
		parent := t.TempDir()
		_, err := backup.Restore(t.Context(), bytes.NewReader(file), datadir.Dir(filepath.Join(parent, "data")))
		testkit.WantError(t, err, want)
		for _, left := range append(testkit.Must(os.ReadDir(parent)), testkit.Must(os.ReadDir(filepath.Join(parent, "data")))...) {
			if left.Name() != "data" && !strings.HasSuffix(left.Name(), ".lock") {
				t.Errorf("%s: %s is left", want, left.Name())
			}
		}
	}
}
