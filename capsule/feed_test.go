package capsule

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func someDigests(n int) (digests []Digest) {
	for i := range n {
		digests = append(digests, DigestOf(fmt.Append(nil, i)))
	}
	return digests
}

func TestAFeedAtItsLimitsOpens(t *testing.T) {
	all := someDigests(MaxFeedDocuments + 1)
	f := Feed{Keys: all[:MaxFeedKeys], Documents: all[MaxFeedKeys:MaxFeedDocuments]}
	for _, digest := range f.Documents {
		f.Rules = append(f.Rules, address(digest[:]))
	}
	index, err := SignFeed(f, NewKey())
	if err != nil {
		t.Fatal(err)
	}
	if opened, err := OpenFeed(index); err != nil || opened.Sequence != MaxFeedDocuments {
		t.Fatal("it does not open:", err)
	}
	f.Withdrawn = all[MaxFeedDocuments:]
	if _, err := SignFeed(f, NewKey()); !errors.Is(err, ErrInvalid) {
		t.Errorf("one more document gives %v", err)
	}
}

func TestWellSignedIndexesThatAreRefused(t *testing.T) {
	key, one := NewKey(), someDigests(1)
	for want, change := range map[string]func(*Feed){
		"format 2, and this release reads up to 1; upgrade": func(f *Feed) { f.Version = 2 },
		"version of at least 1":                             func(f *Feed) { f.Version = 0 },
		"not signed by the publisher":                       func(f *Feed) { f.Publisher = NewKey().ID() },
		"its sequence is 99":                                func(f *Feed) { f.Sequence = 99 },
		"a document twice":                                  func(f *Feed) { f.Withdrawn, f.Sequence = one, 2 },
		"about keys, and the limit is 128":                  func(f *Feed) { f.Keys = someDigests(MaxFeedKeys + 1) },
		"not a capsule's CID":                               func(f *Feed) { f.Rules = []string{"../index"} },
	} {
		f := Feed{Version: 1, Publisher: key.ID(), Sequence: 1, Documents: one}
		change(&f)
		index, err := signStatement(kindFeed, f, key)
		if err != nil {
			t.Fatal(err)
		}
		_, err = OpenFeed(index)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrUnsupported) != (f.Version == 2) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNoByteOfAnIndexCanChange(t *testing.T) {
	index, err := SignFeed(Feed{Documents: someDigests(2)}, NewKey())
	if err != nil {
		t.Fatal(err)
	}
	for i := range index {
		changed := bytes.Clone(index)
		changed[i] ^= 1
		if _, err := OpenFeed(changed); !errors.Is(err, ErrInvalid) {
			t.Errorf("byte %d: %v", i, err)
		}
	}
}
