package feed

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"time"

	"github.com/gofrs/flock"
	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
)

// Files are what a node keeps of its subscriptions outside the ledger: credentials,
// which no auditor may get, and the last look at each feed, which is no part of the history.
type Files struct {
	// Kept are its store's files.
	Kept disk.Files
	// Dir has the schedule of this machine's updates.
	Dir datadir.Dir
}

func (f Files) folder() datadir.Dir { return datadir.Dir(f.Dir.Path(datadir.Feeds)) }

const noteSuffix, addressSuffix = ".json", ".url"

func fileFor(address, suffix string) string {
	sum := blake3.Sum256([]byte(address))
	return datadir.Feeds + "/" + hex.EncodeToString(sum[:8]) + suffix
}

// A note is the last look at a feed, and what makes the next one cheap.
type note struct {
	Check
	Stamp    Stamp `json:"stamp,omitzero"`
	Sequence int   `json:"sequence"`
}

// note reads a lost or damaged file as a feed that has not been looked at.
func (f Files) note(address string) (n note) {
	if disk.ReadJSON(f.Kept, fileFor(address, noteSuffix), &n) != nil {
		return note{Check: Check{State: Unchecked}}
	}
	return n
}

func (f Files) keepNote(address string, n note) error {
	return disk.WriteJSON(f.Kept, fileFor(address, noteSuffix), n)
}

// Stamp returns that of the index which the ledger has. After a restore, the note may be of a later one.
func (f Files) Stamp(s Status) Stamp {
	if n := f.note(s.Address); n.Sequence == s.Sequence {
		return n.Stamp
	}
	return Stamp{}
}

// KeepSource keeps the credentials of a source, if it has any.
func (f Files) KeepSource(s Source) error {
	name := fileFor(s.String(), addressSuffix)
	if s.url == nil || s.url.String() == s.String() {
		return f.Kept.Remove(name)
	}
	return f.Kept.Write(disk.File{Name: name, Data: []byte(s.url.String())})
}

// Source returns that of a subscription, with its credentials.
func (f Files) Source(address string) (Source, error) {
	whole, err := f.Kept.Read(fileFor(address, addressSuffix))
	if errors.Is(err, os.ErrNotExist) {
		return ParseSource(address)
	}
	if err != nil {
		return Source{}, err
	}
	return ParseSource(string(whole))
}

func (f Files) forget(address string) error {
	return f.Kept.Remove(fileFor(address, addressSuffix), fileFor(address, noteSuffix))
}

// TakeTurn waits until no other update is under way. Of two at once, the slower could deliver an index that is older by then.
func (f Files) TakeTurn(ctx context.Context) (io.Closer, error) {
	if err := os.MkdirAll(string(f.Dir), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(f.Dir.Path("feeds.lock"))
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	return lock, err
}
