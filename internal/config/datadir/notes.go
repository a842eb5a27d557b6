package datadir

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const (
	standInFile = "not-set-up"
	// uncheckedFile keeps a count as its size, which takes no room on a full disk.
	uncheckedFile = "unchecked.count"
)

// MarkStandIn notes that an agent, and no person, has started the store.
func (d Dir) MarkStandIn() error { return d.write(standInFile, nil) }

// StandsIn reports whether that note is there.
func (d Dir) StandsIn() bool { return d.has(standInFile) }

func (d Dir) SetUp() error { return d.Remove(standInFile) }

// Unchecked counts the calls that may have gone ahead though the gate had failed to judge or to record them.
type Unchecked struct {
	Calls int64     `json:"calls"`
	Last  time.Time `json:"last,omitzero"`
}

// CountUnchecked adds one such call, if it can. Whatever has failed matters more.
func (d Dir) CountUnchecked() {
	if d == "" {
		return
	}
	lock := flock.New(d.Path(uncheckedFile + ".lock"))
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if locked, _ := lock.TryLockContext(ctx, time.Millisecond); !locked {
		return
	}
	defer lock.Close()
	f, err := os.OpenFile(d.Path(uncheckedFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer f.Close()
	_ = f.Truncate(d.Unchecked().Calls + 1)
}

func (d Dir) Unchecked() Unchecked {
	info, err := os.Stat(d.Path(uncheckedFile))
	if err != nil || info.Size() == 0 {
		return Unchecked{}
	}
	return Unchecked{Calls: info.Size(), Last: info.ModTime().UTC()}
}
