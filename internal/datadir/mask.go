package datadir

import (
	"bytes"
	"crypto/rand"
	"fmt"
)

// MaskKey returns the key that stand-ins for secrets are made with, made on first use.
func (d Dir) MaskKey() ([]byte, error) {
	const name = "mask.key"
	data, err := d.secret(name, func() []byte { return []byte(rand.Text() + "\n") })
	key := bytes.TrimSpace(data)
	if err == nil && len(key) < minToken {
		err = fmt.Errorf("%s holds fewer than %d characters; remove it to get a new key", d.Path(name), minToken)
	}
	return key, err
}
