// Package parcel reads signed documents that come by other means than a peer: in
// a file, a directory, or at an HTTPS address.
package parcel

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/download"
	"github.com/thymus-network/thymus/internal/base/textfile"
)

// A Parcel is the envelopes of one file, still to be opened.
type Parcel struct {
	Name      string
	Envelopes [][]byte
	// Signer is whoever signed the file as a parcel. It is empty for a lone document.
	Signer  capsule.ID
	Private bool
}

// Extensions are those of the files that are read from a directory.
var Extensions = []string{".capsule", ".capsules", ".attestation", ".revocation"}

// Sources returns the files of a directory, or else the source itself.
func Sources(source string) (sources []string, _ error) {
	if download.IsAddress(source) {
		return []string{source}, nil
	}
	if info, err := os.Stat(source); err != nil || !info.IsDir() {
		return []string{source}, err
	}
	// The separator makes a link to a directory count as one.
	err := filepath.WalkDir(source+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && slices.Contains(Extensions, strings.ToLower(filepath.Ext(path))) {
			sources = append(sources, path)
		}
		return err
	})
	if err == nil && len(sources) == 0 {
		err = fmt.Errorf("%s has no file that ends in %s", source, strings.Join(Extensions, " or "))
	}
	return sources, err
}

// Read reads a parcel or a lone document. A parcel's manifest is verified.
func Read(ctx context.Context, source string) (p Parcel, _ error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	p.Name = source
	body, err := open(ctx, &p)
	if err != nil {
		return p, err
	}
	defer body.Close()
	data, err := unpack(body)
	if err != nil {
		return p, fmt.Errorf("%s: %w", p.Name, err)
	}
	if lone, err := capsule.Peek(bytes.TrimSpace(data)); err == nil && lone.Kind.Known() {
		p.Envelopes = [][]byte{data}
		return p, nil
	}
	manifest, envelopes, err := capsule.OpenParcel(data)
	if err != nil {
		return p, fmt.Errorf("%s: %w", p.Name, err)
	}
	p.Signer, p.Private, p.Envelopes = manifest.Publisher, manifest.Private, capsule.TakingBackFirst(envelopes)
	return p, nil
}

// unpack reads up to one byte past the limit, gzipped or not.
func unpack(body io.Reader) ([]byte, error) {
	body, err := textfile.Unzipped(body)
	if err != nil {
		return nil, err
	}
	return textfile.Take(body, capsule.MaxParcel)
}

const downloadTime = 10 * time.Minute

func open(ctx context.Context, p *Parcel) (io.ReadCloser, error) {
	if !download.IsAddress(p.Name) {
		if info, err := os.Stat(p.Name); err == nil && info.Size() > 2*capsule.MaxParcel { // which has room for UTF-16
			return nil, &textfile.TooLargeError{Path: p.Name, Limit: capsule.MaxParcel}
		}
		return os.Open(p.Name)
	}
	address, err := download.Parse(p.Name)
	if err != nil {
		return nil, err
	}
	p.Name = download.Redacted(address)
	resp, err := download.Get(ctx, address, nil, capsule.MaxParcel)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	return resp.Body, nil
}
