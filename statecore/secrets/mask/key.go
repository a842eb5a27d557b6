package mask

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"path/filepath"

	"github.com/thymus-network/thymus/internal/base/disk"
)

const (
	keyFile     = "mask.key"
	shortestKey = 16
)

// Open returns the masker of a data directory, whose key is made on first use.
func Open(dir string) (*Masker, error) {
	path := filepath.Join(dir, keyFile)
	data, err := disk.ReadOrCreate(path, func() []byte { return []byte(rand.Text() + "\n") })
	if err != nil {
		return nil, err
	}
	key := bytes.TrimSpace(data)
	if len(key) < shortestKey {
		return nil, fmt.Errorf("%s holds fewer than %d characters; remove it to get a new key", path, shortestKey)
	}
	return New(key), nil
}

// Throwaway returns a masker for what is not stored, so that its stand-ins need match no others.
func Throwaway() *Masker { return New([]byte(rand.Text())) }
