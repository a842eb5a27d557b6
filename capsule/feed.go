package capsule

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/internal/base/fault"
)

const (
	// MaxFeedDocuments counts all that a feed has ever had, and MaxFeedKeys those that are about keys.
	MaxFeedDocuments = 10_000
	MaxFeedKeys      = 128
	// MaxFeedIndex is the size of the largest index, which has room for that many.
	MaxFeedIndex = 2 << 20
)

const feedVersion = 1

// A Feed is the index of a publisher's documents. It only grows: a digest that it
// has once listed stays in one of its lists, so a reader can tell an older or a forked copy.
type Feed struct {
	Version   int `json:"version"`
	Publisher ID  `json:"publisher"`
	// Sequence is the number of digests in the three lists.
	Sequence int `json:"sequence"`

	// Keys are the rotations and revocations of keys, by which a reader judges who has signed the index.
	Keys      []Digest `json:"keys,omitempty"`
	Documents []Digest `json:"documents,omitempty"`
	// Withdrawn are the documents that it no longer serves.
	Withdrawn []Digest `json:"withdrawn,omitempty"`

	// Rules has the CIDs of the capsules that were made from rule files. It is for the publisher's next run.
	Rules []string `json:"rules,omitempty"`
}

// Served returns the documents that the feed has a file for.
func (f *Feed) Served() []Digest { return slices.Concat(f.Keys, f.Documents) }

// Listed returns all that the feed has ever had.
func (f *Feed) Listed() []Digest { return slices.Concat(f.Keys, f.Documents, f.Withdrawn) }

func inOrder(digests []Digest) []Digest {
	byBytes := func(a, b Digest) int { return bytes.Compare(a[:], b[:]) }
	return slices.Compact(slices.SortedFunc(slices.Values(digests), byBytes))
}

// SignFeed puts the lists in order, fills in the rest, and signs the index. The same lists always give the same bytes.
func SignFeed(f Feed, key *Key) ([]byte, error) {
	f.Keys, f.Documents, f.Withdrawn = inOrder(f.Keys), inOrder(f.Documents), inOrder(f.Withdrawn)
	f.Rules = slices.Compact(slices.Sorted(slices.Values(f.Rules)))
	f.Version, f.Publisher, f.Sequence = feedVersion, key.ID(), len(f.Listed())
	if err := f.check(); err != nil {
		return nil, fault.New(ErrInvalid, "the feed cannot be published: %v", err)
	}
	return signStatement(kindFeed, f, key)
}

// OpenFeed verifies an index against the publisher that it names, which the caller
// has still to judge. Its errors are of the kinds that [Open] has.
func OpenFeed(data []byte) (*Feed, error) {
	var header statement
	var f Feed
	signed, err := verify(kindFeed, data)
	if err == nil {
		err = signed.header(&header, &header.Publisher)
	}
	switch {
	case err != nil:
	case header.Version > feedVersion:
		return nil, fault.New(ErrUnsupported, "its index has format %d, and this release reads up to %d; upgrade thymus",
			header.Version, feedVersion)
	case header.Version < 1 || len(signed.Signers) > 1:
		err = errors.New("it must have a version of at least 1, and one signature")
	default:
		err = decodeExactly(signed.Payload, &f)
	}
	if err == nil {
		err = f.check()
	}
	if err != nil {
		return nil, fault.New(ErrInvalid, "its index is not valid: %v", err)
	}
	return &f, nil
}

func (f *Feed) check() error {
	listed := f.Listed()
	switch {
	case len(listed) > MaxFeedDocuments:
		return fmt.Errorf("it lists %d documents, and the limit is %d", len(listed), MaxFeedDocuments)
	case len(f.Keys) > MaxFeedKeys:
		return fmt.Errorf("it lists %d documents about keys, and the limit is %d", len(f.Keys), MaxFeedKeys)
	case len(inOrder(listed)) != len(listed):
		return errors.New("it lists a document twice")
	case f.Sequence != len(listed):
		return fmt.Errorf("its sequence is %d, but it lists %d documents", f.Sequence, len(listed))
	}
	for _, cid := range f.Rules {
		if err := checkCID(cid); err != nil {
			return err
		}
	}
	return nil
}
