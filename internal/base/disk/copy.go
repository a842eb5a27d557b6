package disk

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// IsHalfWritten reports whether a file's name is one that it has only until it is whole.
func IsHalfWritten(name string) bool { return strings.HasPrefix(path.Base(name), ".") }

// WriteJSON saves a value as a file.
func WriteJSON(files Files, name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return files.Write(File{Name: name, Data: data})
}

// ReadJSON reads what [WriteJSON] has saved.
func ReadJSON(files Files, name string, into any) error {
	data, err := files.Read(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// batchBytes is about how much a [Batch] holds.
const batchBytes = 4 << 20

// A Batch writes many files, a good few at a time. They are durable after Flush.
type Batch struct {
	To Files

	held  []File
	bytes int
}

// Add keeps the file's data, which must not be changed afterwards.
func (b *Batch) Add(f File) error {
	b.held = append(b.held, f)
	b.bytes += len(f.Data)
	if b.bytes < batchBytes {
		return nil
	}
	return b.Flush()
}

func (b *Batch) Flush() error {
	held := b.held
	b.held, b.bytes = nil, 0
	if len(held) == 0 {
		return nil
	}
	return b.To.Write(held...)
}

// Copy copies all that is under a folder. From one [Folder] to another, read-only files are hard links where they can be.
func Copy(ctx context.Context, from, to Files, folder string, readOnly bool) error {
	names, err := from.List(folder)
	if err != nil {
		return err
	}
	batch := Batch{To: to}
	for _, name := range names {
		if IsHalfWritten(name) || readOnly && link(from, to, name) {
			continue
		}
		data, err := from.Read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue // it has been removed meanwhile
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if err := batch.Add(File{name, data, readOnly}); err != nil {
			return err
		}
	}
	return batch.Flush()
}

func link(from, to Files, name string) bool {
	source, fromDisk := from.(Folder)
	target, toDisk := to.(Folder)
	return fromDisk && toDisk && os.MkdirAll(filepath.Dir(target.path(name)), 0o700) == nil &&
		os.Link(source.path(name), target.path(name)) == nil
}
