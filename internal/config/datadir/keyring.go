package datadir

import (
	"encoding/hex"
	"fmt"
	"os"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/config/invite"
)

// Keys and networks' secrets are files, not ledger entries, as the ledger is
// exported for auditors.

// A Keyring is the publisher keys that a data directory has had.
type Keyring struct{ Dir }

func (k Keyring) folder() Dir { return Dir(k.Path("keys")) }

func keyFile(id capsule.ID) string { return strings.TrimPrefix(string(id), "did:key:") + ".key" }

// Key returns a key that was kept.
func (k Keyring) Key(id capsule.ID) (*capsule.Key, error) {
	id, err := capsule.ParseID(string(id))
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(k.folder().Path(keyFile(id)))
	if err != nil {
		return nil, err
	}
	return capsule.ParseKey(data)
}

func (k Keyring) Keep(key *capsule.Key) error {
	return k.folder().write(keyFile(key.ID()), key.PEM())
}

// Use makes a key the publisher's.
func (k Keyring) Use(key *capsule.Key) error { return k.write(publisherKey, key.PEM()) }

func (d Dir) networks() Dir { return Dir(d.Path("networks")) }

func (d Dir) NetworkSecret(id string) (invite.Secret, error) {
	if id == invite.Secret(nil).ID() {
		return nil, nil
	}
	path := d.networks().Path(id + ".secret")
	text, err := textfile.Read(path, 1<<10)
	secret, _ := hex.DecodeString(strings.TrimSpace(string(text)))
	if err == nil && invite.Secret(secret).ID() != id {
		err = fmt.Errorf("%s is damaged", path)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; join the network again", err)
	}
	return secret, nil
}

func (d Dir) KeepNetworkSecret(s invite.Secret) error {
	if len(s) == 0 {
		return nil
	}
	return d.networks().write(s.ID()+".secret", []byte(hex.EncodeToString(s)+"\n"))
}

func (d Dir) ForgetNetworkSecret(id string) error { return d.networks().Remove(id + ".secret") }
