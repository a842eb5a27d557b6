package feed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore"
)

// An Edition is a feed's files at one time. With no index, there is no feed yet.
type Edition struct {
	Index     []byte   `json:"index,omitempty"`
	Envelopes [][]byte `json:"envelopes,omitempty"`
}

// Read returns the feed in a directory. It passes over a document that is missing or damaged, since the node may have a copy.
func Read(ctx context.Context, dir string) (e Edition, err error) {
	source := Source{dir: dir}
	e.Index, _, err = source.Index(ctx, Stamp{})
	if errors.Is(err, fs.ErrNotExist) {
		return Edition{}, nil
	}
	if err != nil {
		return e, err
	}
	index, err := capsule.OpenFeed(e.Index)
	if err != nil {
		return e, err
	}
	for _, digest := range index.Served() {
		if envelope, err := source.document(ctx, digest); err == nil {
			e.Envelopes = append(e.Envelopes, envelope)
		}
	}
	return e, ctx.Err()
}

// Write makes a directory serve an edition, and reports whether that has changed any file. The
// index is replaced last and all at once, so at every moment it lists only what is there.
func Write(ctx context.Context, dir string, e Edition) (changed bool, _ error) {
	index, err := capsule.OpenFeed(e.Index)
	if err != nil {
		return false, err
	}
	source, folder := Source{dir: dir}, filepath.Join(dir, documentsFolder)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return false, err
	}
	for _, envelope := range e.Envelopes {
		digest := capsule.DigestOf(envelope)
		if _, err := source.document(ctx, digest); err == nil {
			continue
		}
		if err := ctx.Err(); err != nil {
			return changed, err
		}
		// A file has no line end, which git might convert.
		if err := disk.Put(filepath.Join(dir, documentFile(digest)), disk.Shared, disk.Bytes(envelope)); err != nil {
			return changed, err
		}
		changed = true
	}
	if err := disk.SyncFolder(folder); err != nil {
		return changed, err
	}

	if old, _, _ := source.Index(ctx, Stamp{}); !bytes.Equal(old, e.Index) {
		if err := disk.Replace(filepath.Join(dir, indexFile), disk.Shared, disk.Bytes(e.Index)); err != nil {
			return changed, err
		}
		changed = true
	}
	for _, digest := range index.Withdrawn {
		err := os.Remove(filepath.Join(dir, documentFile(digest)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return changed, err
		}
		changed = changed || err == nil
	}
	return changed, nil
}

// A Publication asks for the next edition of a node's feed.
type Publication struct {
	Previous Edition `json:"previous"`
	// Rules, if it has any, is a capsule of the node's for each of a whole set of rules.
	Rules [][]byte `json:"rules,omitempty"`
	// Confirm has the values from the node's runs that those may spell out.
	Confirm []string `json:"confirm,omitempty"`
}

type Published struct {
	Edition
	Rules []immune.RuleChange `json:"rules"`
}

// Publish signs the next edition. It has all of the previous one, whether or not the node still knows of that.
func Publish(ctx context.Context, s *immune.System, p Publication) (out Published, _ error) {
	previous, err := resume(ctx, s, p.Previous)
	if err != nil {
		return out, err
	}
	if len(p.Rules) > 0 {
		if out.Rules, err = publishRules(ctx, s, p); err != nil {
			return out, err
		}
	}
	if out.Index, out.Envelopes, err = s.Registry.SignFeed(ctx, previous.Withdrawn); err != nil {
		return out, err
	}
	size := 0
	for _, envelope := range out.Envelopes {
		size += len(envelope)
	}
	if size > maxBytes {
		return out, refuse("the feed's documents come to more than the limit of %d MiB; revoke some capsules", maxBytes>>20)
	}
	return out, nil
}

// resume takes up the previous edition, if this node has signed it.
func resume(ctx context.Context, s *immune.System, e Edition) (*capsule.Feed, error) {
	if len(e.Index) == 0 {
		return &capsule.Feed{}, nil
	}
	index, err := capsule.OpenFeed(e.Index)
	if err != nil {
		return nil, err
	}
	if !s.HasKey(index.Publisher) {
		return nil, refuse("the feed there is signed by %s, and this node's key is %s; "+
			"put the feed's key into the data directory as publisher.key, or choose another directory", index.Publisher, s.ID())
	}
	served := byDigest(e.Envelopes)
	var docs []capsule.Document
	for _, digest := range index.Served() {
		if served[digest] == nil {
			continue
		}
		doc, err := capsule.OpenDocument(served[digest])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", documentFile(digest), err)
		}
		docs = append(docs, doc)
	}
	return index, s.Registry.ResumeFeed(ctx, index, docs)
}

func publishRules(ctx context.Context, s *immune.System, p Publication) ([]immune.RuleChange, error) {
	var built []*capsule.Sealed
	for _, envelope := range p.Rules {
		sealed, err := capsule.Open(envelope)
		if err != nil {
			return nil, err
		}
		if sealed.Capsule.Publisher != s.ID() {
			return nil, fault.New(statecore.ErrInvalid, "the capsule %s is not this node's", sealed.CID)
		}
		built = append(built, sealed)
	}
	return s.PublishRules(ctx, built, p.Confirm)
}

func byDigest(envelopes [][]byte) map[capsule.Digest][]byte {
	all := map[capsule.Digest][]byte{}
	for _, envelope := range envelopes {
		all[capsule.DigestOf(envelope)] = envelope
	}
	return all
}
