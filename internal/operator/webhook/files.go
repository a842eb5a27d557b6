package webhook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/config/datadir"
)

const (
	fileVersion = 1
	maxFile     = 64 << 10
)

var errNewer = errors.New("it is from a newer release of Thymus; upgrade")

// A receiver is where a webhook's requests go, and what they are signed with.
type receiver struct {
	Version int    `json:"version"`
	URL     string `json:"url"`
	Secret  string `json:"secret,omitempty"`
}

// progress is kept beside the ledger, so that a dead receiver does not fill it.
type progress struct {
	Version int `json:"version"`
	// After is the last alert that was taken. Sending is the last of the message
	// under way, which has the same alerts and id on every try.
	After   int64 `json:"after"`
	Sending int64 `json:"sending,omitempty"`
	health
}

// files are one webhook's, which only their owner can read.
type files struct {
	folder datadir.Dir
	id     string
}

func filesOf(dir datadir.Dir, h Hook) files { return files{datadir.Dir(dir.Path("webhooks")), h.ID} }

const receiverFile, progressFile = ".receiver", ".progress"

func (f files) receiver() (r receiver, _ error) {
	err := f.read(receiverFile, &r, &r.Version)
	if errors.Is(err, errNewer) {
		return r, err
	}
	if err != nil {
		return r, errors.New("the file with its URL is missing or damaged; remove the webhook and add it again")
	}
	return r, nil
}

func (f files) progress() (p progress, _ error) {
	err := f.read(progressFile, &p, &p.Version)
	return p, err
}

func (f files) saveReceiver(r receiver) error {
	r.Version = fileVersion
	return f.save(receiverFile, r)
}

func (f files) saveProgress(p progress) error {
	p.Version = fileVersion
	return f.save(progressFile, p)
}

func (f files) read(kind string, into any, version *int) error {
	data, err := textfile.Read(f.folder.Path(f.id+kind), maxFile)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if *version > fileVersion {
		return fmt.Errorf("webhooks/%s: %w", f.id+kind, errNewer)
	}
	return err
}

func (f files) save(kind string, v any) error {
	return f.folder.Save(f.id+kind, func(w io.Writer) error { return json.NewEncoder(w).Encode(v) })
}

func (f files) remove() error {
	return errors.Join(f.folder.Remove(f.id+receiverFile), f.folder.Remove(f.id+progressFile))
}
