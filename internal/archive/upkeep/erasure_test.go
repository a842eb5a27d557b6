package upkeep

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/archive/backup"
	"github.com/thymus-network/thymus/internal/archive/dump"
	"github.com/thymus-network/thymus/internal/archive/replica"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/mirror"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

const card = "4111-1111"

// keeping returns a keeper of a store that has the card in a small and in a large object, and in a snapshot.
func keeping(t *testing.T, mirrors ...snapshot.Mirror) *Keeper {
	key := capsule.NewKey()
	k := New(testkit.Store(t, t.TempDir()), func() *capsule.Key { return key }, snapshot.Policy{Mirrors: mirrors}, prometheus.NewRegistry())
	for id, body := range map[string]string{
		"small": card, "large": card + strings.Repeat(" x", 4000), "other": "harmless" + strings.Repeat(" y", 4000),
	} {
		testkit.Must(k.store.Gate(t.Context(), "default", testkit.Event("op: put, type: t, id: "+id+", body: "+body)))
	}
	testkit.Must(k.store.TakeSnapshot(t.Context(), "default", snapshot.Request{}))
	return k
}

func eraseCard(t *testing.T, k *Keeper) Erased {
	return testkit.Must(k.Erase(t.Context(), statecore.Erasure{Containing: card, Reason: "leak"}))
}

func folder(t *testing.T) snapshot.Mirror { return testkit.Must(mirror.Open(t.TempDir())) }

// foldersWith lists the folders under a directory in which some file has a text, however it is packed.
func foldersWith(dir, text string) (folders []string) {
	testkit.OK(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && bytes.Contains(unpacked(filepath.Join(dir, name)), []byte(text)) {
			top, _, _ := strings.Cut(name, "/")
			folders = append(folders, top)
		}
		return err
	}))
	return slices.Compact(folders)
}

func unpacked(path string) []byte {
	data := testkit.Must(os.ReadFile(path))
	if filepath.Ext(path) != ".zst" {
		return data
	}
	r := testkit.Must(zstd.NewReader(nil))
	defer r.Close()
	data = testkit.Must(r.DecodeAll(data, nil))
	for line := range bytes.Lines(data) {
		var entry struct{ Payload []byte }
		testkit.OK(json.Unmarshal(line, &entry))
		data = append(data, entry.Payload...)
	}
	return data
}

func rebuilds(t *testing.T, k *Keeper, from snapshot.Mirror) bool {
	return testkit.Must(replica.Rebuild(t.Context(), t.TempDir(), replica.Source{Mirror: from, Key: k.key().ID()})).OK
}

func TestErasureReachesEveryDirectoryMirror(t *testing.T) {
	configured, once := folder(t), folder(t)
	k := keeping(t, configured)
	testkit.Must(k.Push(t.Context(), false, configured, once))
	testkit.Must(k.store.Gate(t.Context(), "default", testkit.Event(testkit.Refund("A"))))
	testkit.Must(k.Push(t.Context(), true, configured))
	testkit.Equal(t, "at first", foldersWith(once.String(), card), "[ledger parts]")

	testkit.Equal(t, "copies left", eraseCard(t, k).Copies, "[]")
	for _, m := range []snapshot.Mirror{configured, once} {
		testkit.Equal(t, "with the card", foldersWith(m.String(), card), "[]")
		testkit.Equal(t, "with the rest", foldersWith(m.String(), "harmless"), "[ledger parts]")
		testkit.Equal(t, "it rebuilds", rebuilds(t, k, m), true)
		testkit.Equal(t, "bytes in the next push", testkit.Must(k.Push(t.Context(), false, m))[0].Bytes, 0)
	}
}

func TestAPurgeSparesAnotherNodesFilesAndTheOnlyGoodPart(t *testing.T) {
	shared := folder(t)
	k := keeping(t, shared)
	neighbour := New(testkit.Store(t, t.TempDir()), sync.OnceValue(capsule.NewKey), snapshot.Policy{}, prometheus.NewRegistry())
	testkit.Must(neighbour.store.Gate(t.Context(), "default", testkit.Event("op: put, type: t, id: theirs, body: 1")))
	testkit.Must(neighbour.store.TakeSnapshot(t.Context(), "default", snapshot.Request{}))
	testkit.Must(neighbour.Push(t.Context(), false, shared))
	testkit.Must(k.Push(t.Context(), false, shared))
	testkit.OK(os.RemoveAll(filepath.Join(k.store.Dir(), snapstore.Folder, "parts")))

	eraseCard(t, k)
	testkit.Equal(t, "with the card", foldersWith(shared.String(), card), "[]")
	testkit.Equal(t, "both rebuild", []bool{rebuilds(t, k, shared), rebuilds(t, neighbour, shared)}, "[true true]")
}

type locked struct{ snapshot.Mirror }

func (locked) Lock() time.Duration { return 30 * day }

func TestCopiesOutOfReachAreNamed(t *testing.T) {
	vault, unmounted := locked{folder(t)}, folder(t)
	k := keeping(t, vault, unmounted)
	testkit.Must(k.Push(t.Context(), false, k.Mirrors()...))
	away := filepath.Join(t.TempDir(), "away")
	testkit.OK(os.Rename(unmounted.String(), away))

	left := eraseCard(t, k).Copies
	testkit.Equal(t, "named", []string{left[0].Where, left[1].Where}, []string{vault.String(), unmounted.String()})
	testkit.Equal(t, "the lock", time.Until(left[0].LockedUntil).Round(day), 30*day)

	testkit.OK(os.Rename(away, unmounted.String()))
	testkit.Equal(t, "left after erasing again", eraseCard(t, k).Copies, "[]")
	testkit.Equal(t, "with the card", foldersWith(unmounted.String(), card), "[]")
}

func TestErasureReachesTheDumpAndAKilledBackup(t *testing.T) {
	for name, erase := range map[string]func(*Keeper){
		"by the operator": func(k *Keeper) { eraseCard(t, k) },
		"cut short": func(k *Keeper) {
			testkit.Must(k.store.Erase(t.Context(), statecore.Erasure{Containing: card, Reason: "leak"}))
			passAt(t, k, 0)
		},
	} {
		k := keeping(t)
		testkit.OK(backup.Stage(t.Context(), k.store))
		testkit.Must(dump.Take(t.Context(), k.store, func(w io.Writer) (int64, error) {
			return statecore.Read(t.Context(), k.store, func(v statecore.View) (int64, error) {
				for object, err := range v.Objects("") {
					testkit.OK(errors.Join(err, json.NewEncoder(w).Encode(object)))
				}
				return 0, nil
			})
		}))
		erase(k)
		testkit.Equal(t, name, foldersWith(k.store.Dir(), card), "[]")
		testkit.Equal(t, "the dump has the rest", slices.Contains(foldersWith(k.store.Dir(), "harmless"), "snapshots"), true)
	}
}
