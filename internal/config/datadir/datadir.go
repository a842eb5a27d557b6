// Package datadir knows the files of a data directory, apart from the ledger.
package datadir

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/config/socket"
)

// Snapshots is the folder of the dump that /admin/snapshot writes.
const Snapshots = "snapshots"

// Feeds is the folder for what subscriptions keep outside the ledger.
const Feeds = "feeds"

// Fleet is the folder for members' latest reports, which are too many for the ledger.
const Fleet = "fleet"

type Dir string

func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// The files that make a node who it is.
const (
	publisherKey  = "publisher.key"
	transportKey  = "transport.key"
	operatorToken = "operator.token"
)

// Credentials returns the files of the key and the token that a node reads once, at its start.
func (d Dir) Credentials() []string { return []string{d.Path(publisherKey), d.Path(operatorToken)} }

// PublisherKey returns the key that signs capsules, made on first use.
func (d Dir) PublisherKey() (*capsule.Key, error) { return d.key(publisherKey) }

// TransportKey returns the libp2p key, in PEM. It is not the publisher's, so
// that a node's address says nothing of what it signs.
func (d Dir) TransportKey() ([]byte, error) {
	key, err := d.key(transportKey)
	if err != nil {
		return nil, err
	}
	return key.PEM(), nil
}

func (d Dir) key(name string) (*capsule.Key, error) {
	data, err := disk.ReadOrCreate(d.Path(name), func() []byte { return capsule.NewKey().PEM() })
	if err != nil {
		return nil, err
	}
	key, err := capsule.ParseKey(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore it from a backup, or remove it to get a new identity", d.Path(name), err)
	}
	return key, nil
}

const minToken = 16

// OperatorToken returns the token that the operator routes need, made on first use.
func (d Dir) OperatorToken() (string, error) {
	data, err := disk.ReadOrCreate(d.Path(operatorToken), func() []byte { return []byte(rand.Text() + "\n") })
	token := strings.TrimSpace(string(data))
	if err == nil && len(token) < minToken {
		err = fmt.Errorf("%s holds fewer than %d characters; remove it to get a new token", d.Path(operatorToken), minToken)
	}
	return token, err
}

// Save makes a file that only its owner can read appear whole, and durably.
func (d Dir) Save(name string, content disk.Content) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	return disk.Replace(d.Path(name), disk.Private, content)
}

func (d Dir) write(name string, data []byte) error { return d.Save(name, disk.Bytes(data)) }

const lastP2PFile = "p2p.addr"

// LastP2P returns the address that the node last picked for its peers, or "".
func (d Dir) LastP2P() string {
	data, _ := os.ReadFile(d.Path(lastP2PFile)) // without it, another is picked
	return strings.TrimSpace(string(data))
}

func (d Dir) SetLastP2P(addr string) error { return d.write(lastP2PFile, []byte(addr+"\n")) }

// Remove deletes a file, if it is there.
func (d Dir) Remove(name string) error {
	if err := os.Remove(d.Path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// ownNames are patterns for what Thymus keeps at the top of a data directory.
var ownNames = []string{
	"ledger.db*", "ledger.elsewhere", "*.lock", "*.key", "*.token", "*.sock", "config.yaml", "service.env", socket.Announcement,
	lastP2PFile, standInFile, uncheckedFile, "keys", "networks", "webhooks", "vault", Snapshots, ".backup", ".move", "search.db*",
	"hook-*.last", "node.log", Feeds, Fleet, keepRunningFile,
}

// Keeps reports whether a path, which need not exist, is one of Thymus's own in d or
// in any other data directory. A file that a user has put beside those is not.
func (d Dir) Keeps(path string) bool {
	path, err := filepath.Abs(path)
	if err != nil {
		return false
	}
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		if isOwnName(filepath.Base(path)) && d.isDataDirectory(filepath.Dir(path)) {
			return true
		}
	}
	return false
}

// isOwnName ignores letter case, as some file systems do.
func isOwnName(name string) bool {
	return slices.ContainsFunc(ownNames, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, strings.ToLower(name)) // the patterns are sound
		return matches
	})
}

func (d Dir) isDataDirectory(folder string) bool {
	return Dir(folder).has(publisherKey) || userfile.Same(string(d), folder)
}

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
