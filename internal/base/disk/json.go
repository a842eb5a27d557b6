package disk

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// PutJSON saves a value in a private file, and makes its folder if need be.
func PutJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return Put(path, Private, Bytes(data))
}
