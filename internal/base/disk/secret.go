package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ReadOrCreate reads a private file, creating it and its folder if need be. Of two
// processes that both try, one wins, and both get what it wrote.
func ReadOrCreate(path string, generate func() []byte) ([]byte, error) {
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := Create(path, Private, Bytes(generate())); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}
