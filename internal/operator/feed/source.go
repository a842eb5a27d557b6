// Package feed carries a publisher's documents as static files, which any web server or git host can serve.
//
// A [Source] reads a feed's files, and [Write] writes them. A [Book] has a node's subscriptions, and takes
// in what has been fetched. The two are apart so that nothing holds the store while it waits for a server.
package feed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/download"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/base/textfile"
)

const (
	indexFile       = "index.json"
	documentsFolder = "documents"
)

func documentFile(d capsule.Digest) string { return path.Join(documentsFolder, d.String()+".json") }

const (
	// maxBytes is the most that a feed's documents may come to, and so the memory that an update takes.
	maxBytes   = 128 << 20
	maxAddress = 2048
	// fileTime is for one file, and together how many are fetched at once.
	fileTime = 30 * time.Second
	together = 8
)

// A Source is where a feed's files are: at an HTTPS address, or in a directory.
type Source struct {
	url *url.URL
	dir string
}

// ParseSource takes the address or the directory of a feed, or of its index.
func ParseSource(text string) (Source, error) {
	if strings.TrimSpace(text) == "" || len(text) > maxAddress {
		return Source{}, fmt.Errorf("a feed's address or directory must have 1 to %d bytes", maxAddress)
	}
	if !download.IsAddress(text) {
		dir, err := filepath.Abs(text)
		if filepath.Base(dir) == indexFile {
			dir = filepath.Dir(dir)
		}
		return Source{dir: dir}, err
	}
	u, err := download.Parse(text)
	if err != nil {
		return Source{}, err
	}
	for _, spelling := range []*string{&u.Path, &u.RawPath} {
		*spelling = strings.TrimRight(strings.TrimSuffix(*spelling, "/"+indexFile), "/")
	}
	u.Host, u.Fragment = strings.ToLower(u.Host), ""
	return Source{url: u}, nil
}

// String returns the source without any credentials. A subscription goes by this.
func (s Source) String() string {
	if s.url == nil {
		return s.dir
	}
	return download.Redacted(s.url)
}

// A Stamp is how a server knows one version of the index again. The zero value stands for none.
type Stamp struct {
	ETag     string    `json:"etag,omitempty"`
	Modified string    `json:"modified,omitempty"`
	Taken    time.Time `json:"taken,omitzero"`
}

// stampLife limits the harm of a server whose stamps do not change with its files.
const stampLife = 24 * time.Hour

func stampOf(answer http.Header) Stamp {
	const maxETag = 256
	stamp := Stamp{Taken: time.Now().UTC()}
	if etag := answer.Get("ETag"); etag != "" && len(etag) <= maxETag {
		stamp.ETag = etag
		return stamp
	}
	// A file that has only just been written could change again, and keep its time.
	modified, modifiedErr := http.ParseTime(answer.Get("Last-Modified"))
	now, nowErr := http.ParseTime(answer.Get("Date"))
	if modifiedErr == nil && nowErr == nil && now.Sub(modified) > time.Second {
		stamp.Modified = modified.UTC().Format(http.TimeFormat)
	}
	return stamp
}

func (s Stamp) usable() bool { return s.ETag+s.Modified != "" && time.Since(s.Taken).Abs() < stampLife }

func (s Stamp) header() http.Header {
	header := http.Header{"Cache-Control": {"no-cache"}}
	switch {
	case !s.usable():
	case s.ETag != "":
		header.Set("If-None-Match", s.ETag)
	default:
		header.Set("If-Modified-Since", s.Modified)
	}
	return header
}

// ErrUnchanged says that the server still has the index that is known.
var ErrUnchanged = errors.New("the feed has not changed")

// Index returns the feed's index, still to be verified.
func (s Source) Index(ctx context.Context, known Stamp) ([]byte, Stamp, error) {
	index, answer, err := s.read(ctx, indexFile, known.header(), capsule.MaxFeedIndex)
	if errors.Is(err, download.ErrUnchanged) && known.usable() {
		err = ErrUnchanged
	}
	return index, stampOf(answer), err
}

// Documents returns the envelopes with some digests, or fails at the first that is missing or altered.
func (s Source) Documents(ctx context.Context, digests []capsule.Digest) ([][]byte, error) {
	envelopes := make([][]byte, len(digests))
	var size atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(together)
	for i, digest := range digests {
		group.Go(func() (err error) {
			if envelopes[i], err = s.document(ctx, digest); err != nil {
				return err
			}
			if size.Add(int64(len(envelopes[i]))) > maxBytes {
				return refuse("its documents come to more than the limit of %d MiB", maxBytes>>20)
			}
			return nil
		})
	}
	return envelopes, group.Wait()
}

func (s Source) document(ctx context.Context, digest capsule.Digest) ([]byte, error) {
	name := documentFile(digest)
	envelope, _, err := s.read(ctx, name, nil, capsule.MaxSize)
	if err == nil && capsule.DigestOf(envelope) != digest {
		err = refuse("%s is not the document that the index lists: it was changed after signing", name)
	}
	return envelope, err
}

func refuse(format string, args ...any) error { return fault.New(fault.ErrFinding, format, args...) }

// read returns a file's JSON without the layout that git, an editor or a host may have added.
func (s Source) read(ctx context.Context, name string, header http.Header, limit int64) ([]byte, http.Header, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fileTime, fmt.Errorf("it did not arrive within %v", fileTime))
	defer cancel()
	text, answer, err := s.text(ctx, name, header, limit)
	if _, tooLarge := errors.AsType[*textfile.TooLargeError](err); tooLarge || int64(len(text)) > limit {
		return nil, nil, refuse("%s is larger than the limit of %d KiB", name, limit>>10)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	var compact bytes.Buffer
	if json.Compact(&compact, text) != nil {
		return nil, nil, refuse("%s is not JSON: it was changed or cut short, or a web page stands in its place", name)
	}
	return compact.Bytes(), answer, nil
}

func (s Source) text(ctx context.Context, name string, header http.Header, limit int64) ([]byte, http.Header, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, nil, err
	}
	if s.url == nil {
		text, err := readFile(filepath.Join(s.dir, filepath.FromSlash(name)), limit)
		return text, nil, err
	}
	resp, err := download.Get(ctx, s.url.JoinPath(name), header, limit)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	text, err := textfile.Take(resp.Body, limit)
	return text, resp.Header, err
}

// readFile leaves the path out of its errors, as the feed's directory is named already.
func readFile(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a plain file") // a pipe would never end
	}
	return textfile.Read(path, limit)
}
