// Package catchup finds and fetches the documents that a peer has and this node
// lacks. Each side names a range of digests by a prefix, and sums it up in one
// hash; only ranges that differ are split and listed. docs/protocol.md has the bytes.
package catchup

import (
	"bytes"
	"encoding/hex"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/capsule"
)

// A Set is the digests of the documents that one network is offered. It is safe for concurrent use.
type Set struct {
	mu     sync.Mutex
	sorted []capsule.Digest
	whole  string // the sum of all, once asked for
}

func compare(a, b capsule.Digest) int { return bytes.Compare(a[:], b[:]) }

// Add puts digests in the set.
func (s *Set) Add(digests ...capsule.Digest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh := slices.Compact(slices.SortedFunc(slices.Values(digests), compare))
	fresh = slices.DeleteFunc(fresh, func(d capsule.Digest) bool {
		_, found := s.search(d)
		return found
	})
	// Merging from the back moves each digest once, however many are added.
	end := len(s.sorted)
	s.sorted = append(s.sorted, fresh...)
	s.whole = ""
	for before, d := range slices.Backward(fresh) {
		at, _ := slices.BinarySearchFunc(s.sorted[:end], d, compare)
		copy(s.sorted[at+before+1:], s.sorted[at:end])
		s.sorted[at+before] = d
		end = at
	}
}

// Remove takes a digest out of the set.
func (s *Set) Remove(d capsule.Digest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at, found := s.search(d); found {
		s.sorted = slices.Delete(s.sorted, at, at+1)
		s.whole = ""
	}
}

func (s *Set) search(d capsule.Digest) (int, bool) {
	return slices.BinarySearchFunc(s.sorted, d, compare)
}

// Has reports whether a digest is in the set.
func (s *Set) Has(d capsule.Digest) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, found := s.search(d)
	return found
}

// Len returns the size of the set.
func (s *Set) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sorted)
}

// Sum returns a hash of the digests that start with a prefix of hex digits. It is
// a real hash, not an XOR, so nobody can make up documents that hide another.
func (s *Set) Sum(prefix string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if prefix == "" && s.whole != "" {
		return s.whole
	}
	within := s.within(prefix)
	h := blake3.New()
	for i := range within {
		_, _ = h.Write(within[i][:]) // a hash takes anything
	}
	sum := hex.EncodeToString(h.Sum(nil)[:16])
	if prefix == "" {
		s.whole = sum
	}
	return sum
}

// few returns the digests with a prefix, unless they are more than limit.
func (s *Set) few(prefix string, limit int) ([]capsule.Digest, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if within := s.within(prefix); len(within) <= limit {
		return slices.Clone(within), true
	}
	return nil, false
}

func (s *Set) within(prefix string) []capsule.Digest {
	rest := s.sorted[sort.Search(len(s.sorted), func(i int) bool { return s.sorted[i].String() >= prefix }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i].String(), prefix) })]
}
