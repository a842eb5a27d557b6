// Package dump keeps the compressed dump of objects that /admin/snapshot writes for
// backup scripts to copy. There is one at a time, and an erasure reaches it.
package dump

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/oklog/ulid/v2"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A Dump is a file in the data directory's folder of snapshots.
type Dump struct {
	ID      string `json:"snapshot_id"`
	LastSeq int64  `json:"last_seq"`
}

const dumps table.Of[Dump] = "dump-snapshots"

const latest = "latest"

// writing is held while a dump is taken or purged. So the purge that follows an
// erasure sees any dump that was begun before it.
var writing sync.Mutex

func Latest(v statecore.View) (Dump, bool, error) { return dumps.Get(v, latest) }

func folderOf(store *statecore.Store) datadir.Dir {
	return datadir.Dir(datadir.Dir(store.Dir()).Path(datadir.Snapshots))
}

// Take replaces the last dump, so that repeating it cannot fill the disk. write
// gives the objects, one on a line, and returns the highest sequence number.
func Take(ctx context.Context, store *statecore.Store, write func(io.Writer) (int64, error)) (Dump, error) {
	writing.Lock()
	defer writing.Unlock()
	folder, taken := folderOf(store), Dump{ID: "snap-" + ulid.Make().String() + ".zst"}
	err := save(folder, taken.ID, func(w io.Writer) (err error) {
		taken.LastSeq, err = write(w)
		return err
	})
	if err != nil {
		return taken, err
	}

	if store.Term() != nil {
		if err := Discard(datadir.Dir(store.Dir())); err != nil {
			return taken, err
		}
		if err := folder.Save(ownFile, disk.Bytes([]byte(taken.ID))); err != nil {
			return taken, err
		}
	}

	// Were the client's leaving to end the wait, it would be unknown which file to keep.
	var previous Dump
	err = store.Update(context.WithoutCancel(ctx), func(tx *statecore.Tx) (err error) {
		if previous, _, err = Latest(tx.View); err != nil {
			return err
		}
		return dumps.Set(tx, latest, taken)
	})
	if err != nil {
		return taken, errors.Join(err, os.Remove(folder.Path(taken.ID)))
	}
	if previous.ID != "" {
		_ = os.Remove(folder.Path(previous.ID)) // a backup script may have moved it
	}
	return taken, nil
}

// ownFile names the dump that one process of several has taken. The ledger knows only of the latest of any.
const ownFile = ".own"

// Discard removes such a dump.
func Discard(dir datadir.Dir) error {
	folder := disk.Folder(dir.Path(datadir.Snapshots))
	name, err := folder.Read(ownFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return folder.Remove(path.Base(string(name)), ownFile)
}

func save(folder datadir.Dir, name string, write func(io.Writer) error) error {
	return folder.Save(name, func(file io.Writer) error {
		packed, err := zstd.NewWriter(file, zstd.WithZeroFrames(true))
		if err != nil {
			return err
		}
		return errors.Join(write(packed), packed.Close())
	})
}

var (
	errNothingErased = errors.New("the dump has nothing that was erased")
	errDamaged       = errors.New("the dump is damaged")
)

// Purge takes the erased versions out of the dump. A damaged dump is removed, as
// nobody can say what is in it. Other files in the folder may be AgentState's, and stay.
func Purge(ctx context.Context, store *statecore.Store) error {
	writing.Lock()
	defer writing.Unlock()
	return store.View(ctx, func(v statecore.View) error {
		last, found, err := Latest(v)
		if !found || err != nil {
			return err
		}
		folder := folderOf(store)
		if _, err := os.Stat(folder.Path(last.ID)); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		err = save(folder, last.ID, func(w io.Writer) error { return copyUnerased(v, w, folder.Path(last.ID)) })
		switch {
		case errors.Is(err, errNothingErased):
			return nil
		case errors.Is(err, errDamaged):
			return os.Remove(folder.Path(last.ID))
		}
		return err
	})
}

func copyUnerased(v statecore.View, w io.Writer, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	unpacked, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer unpacked.Close()

	outcome := errNothingErased
	for lines := bufio.NewReader(unpacked); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return outcome
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		erased, err := isErased(v, line)
		if err != nil {
			return err
		}
		if erased {
			outcome = nil
		} else if _, err := w.Write(line); err != nil {
			return err
		}
	}
}

func isErased(v statecore.View, line []byte) (bool, error) {
	var object struct {
		Namespace string `json:"ns"`
		Seq       int64  `json:"commit_seq"`
	}
	if err := json.Unmarshal(line, &object); err != nil {
		return false, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return v.Ledger().IsErased(object.Namespace, object.Seq)
}
