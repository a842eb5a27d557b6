package datadir

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/config/invite"
)

// Folders of a store's files.
const (
	keysFolder     = "keys"
	networksFolder = "networks"
	Webhooks       = "webhooks"
)

// Secrets are those that a node comes by as it runs: later publisher keys, and what admits it to networks.
// They are among its store's files, not in ledger entries, as the ledger is exported for auditors.
type Secrets struct{ Files disk.Files }

func keyFile(id capsule.ID) string {
	return keysFolder + "/" + strings.TrimPrefix(string(id), "did:key:") + ".key"
}

// Key returns a publisher key that was kept.
func (s Secrets) Key(id capsule.ID) (*capsule.Key, error) {
	id, err := capsule.ParseID(string(id))
	if err != nil {
		return nil, err
	}
	data, err := s.Files.Read(keyFile(id))
	if err != nil {
		return nil, err
	}
	return capsule.ParseKey(data)
}

func (s Secrets) Keep(key *capsule.Key) error {
	return s.Files.Write(disk.File{Name: keyFile(key.ID()), Data: key.PEM()})
}

// Use makes a key the publisher's.
func (s Secrets) Use(key *capsule.Key) error {
	return s.Files.Write(disk.File{Name: publisherKey, Data: key.PEM()})
}

// InUse returns the publisher's key. A server has one only after a rotation, and until then it is the directory's.
func (s Secrets) InUse(dir Dir) (*capsule.Key, error) {
	if _, local := s.Files.(disk.Folder); local {
		return dir.PublisherKey()
	}
	data, err := s.Files.Read(publisherKey)
	if errors.Is(err, fs.ErrNotExist) {
		return dir.PublisherKey()
	}
	if err != nil {
		return nil, err
	}
	return capsule.ParseKey(data)
}

func secretFile(network string) string { return networksFolder + "/" + network + ".secret" }

func ticketFile(network string) string { return networksFolder + "/" + network + ".ticket" }

func (s Secrets) read(name string) (invite.Secret, error) {
	text, err := s.Files.Read(name)
	if err != nil {
		return nil, fmt.Errorf("%w; join the network again", err)
	}
	secret, err := hex.DecodeString(strings.TrimSpace(string(textfile.Decode(text))))
	if err != nil {
		return nil, damaged(name)
	}
	return secret, nil
}

func damaged(name string) error { return fmt.Errorf("%s is damaged; join the network again", name) }

func (s Secrets) write(name string, secret invite.Secret) error {
	return s.Files.Write(disk.File{Name: name, Data: []byte(hex.EncodeToString(secret) + "\n")})
}

func (s Secrets) NetworkSecret(id string) (invite.Secret, error) {
	if id == invite.Secret(nil).ID() {
		return nil, nil
	}
	secret, err := s.read(secretFile(id))
	if err == nil && secret.ID() != id {
		return nil, damaged(secretFile(id))
	}
	return secret, err
}

func (s Secrets) KeepNetworkSecret(secret invite.Secret) error {
	if len(secret) == 0 {
		return nil
	}
	return s.write(secretFile(secret.ID()), secret)
}

func (s Secrets) ForgetNetworkSecret(id string) error { return s.Files.Remove(secretFile(id)) }

// Ticket returns the one of the latest invitation to a network.
func (s Secrets) Ticket(network string) (invite.Secret, error) { return s.read(ticketFile(network)) }

func (s Secrets) KeepTicket(network string, ticket invite.Secret) error {
	return s.write(ticketFile(network), ticket)
}

func (s Secrets) ForgetTicket(network string) error { return s.Files.Remove(ticketFile(network)) }
