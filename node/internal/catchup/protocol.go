// Package catchup finds and fetches the documents that a peer has and this node
// lacks. Each side names a range of digests by a prefix, and sums it up in one
// hash; only ranges that differ are split and listed. docs/protocol.md has the bytes.
package catchup

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/registry"
)

const (
	maxRanges  = 16 // in a request
	maxListed  = 64 // labels in a range; one with more is split
	maxGot     = 64 // digests in a request
	maxRequest = 8 << 10
	// An answer stops at the envelope that takes it past fullAnswer.
	fullAnswer = 512 << 10
	maxAnswer  = 1 << 20
)

const digits = "0123456789abcdef"

// ErrBreach is wrapped by the error of an exchange that no honest peer would have had.
var ErrBreach = errors.New("the peer broke the protocol")

// A request has one of its members.
type request struct {
	List []span           `json:"list,omitempty"`
	Get  []capsule.Digest `json:"get,omitempty"`
	Find string           `json:"find,omitempty"`
}

// A span is a range of digests, as the asker has it.
type span struct {
	Prefix string `json:"prefix"`
	Sum    string `json:"sum"`
	// Seen is the other side's sum when the asker last dealt with the range.
	Seen string `json:"seen,omitempty"`
}

type answer struct {
	Ranges    []listing         `json:"ranges,omitempty"`
	Envelopes []json.RawMessage `json:"envelopes,omitempty"`
	Labels    []capsule.Label   `json:"labels,omitempty"`
}

// A listing has only its sum if that is one of the span's.
type listing struct {
	Sum    string          `json:"sum"`
	Labels []capsule.Label `json:"labels,omitempty"`
	Parts  []string        `json:"parts,omitempty"` // the sums of the 16 longer prefixes
}

var (
	prefixSyntax = regexp.MustCompile(`^[0-9a-f]{0,64}$`)
	sumSyntax    = regexp.MustCompile(`^[0-9a-f]{32}$`)
)

func (r *request) check() error {
	if len(r.List) > maxRanges || len(r.Get) > maxGot {
		return errors.New("it asks for too much at once")
	}
	for _, s := range r.List {
		if !prefixSyntax.MatchString(s.Prefix) || !sumSyntax.MatchString(s.Sum) {
			return errors.New("a prefix or a sum is malformed")
		}
	}
	return nil
}

func (l *listing) check(prefixLength int) error {
	for _, sum := range append([]string{l.Sum}, l.Parts...) {
		if !sumSyntax.MatchString(sum) {
			return errors.New("a sum is malformed")
		}
	}
	if len(l.Labels) > maxListed || len(l.Parts) != 0 && len(l.Parts) != len(digits) {
		return errors.New("a range has too many labels, or the wrong number of parts")
	}
	if slices.ContainsFunc(l.Labels, func(l capsule.Label) bool { return len(l.Signers) > capsule.MaxSignatures }) {
		return errors.New("a label has too many signers")
	}
	if len(l.Parts) > 0 && prefixLength == 64 {
		return errors.New("it split a single digest")
	}
	return nil
}

func breach(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrBreach, err)
}

func readMessage(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > limit:
		return nil, breach(fmt.Errorf("a message is larger than %d KiB", limit>>10))
	case len(data) == 0 || data[len(data)-1] != '\n':
		return nil, io.ErrUnexpectedEOF // an honest peer may be cut off
	}
	return data, nil
}

// Local is this node's side of one network.
type Local struct {
	Network  string
	Set      *Set
	Registry *registry.Registry
	// Sync paces listing and serving, and Strangers the taking in of their documents.
	Sync, Strangers *worker.Pacer
}

// Serve answers one request. If that showed the sum of all that the peer has, it returns it.
func (s *Local) Serve(ctx context.Context, stream io.ReadWriter) (theirs string, _ error) {
	data, err := readMessage(stream, maxRequest)
	if err != nil {
		return "", err
	}
	var r request
	if err := json.Unmarshal(data, &r); err != nil {
		return "", breach(err)
	}
	if err := r.check(); err != nil {
		return "", breach(err)
	}
	var a answer
	for _, each := range r.List {
		if each.Prefix == "" {
			theirs = each.Sum
		}
		if err := s.Sync.Do(ctx, func() error { return s.list(ctx, each, &a) }); err != nil {
			return theirs, err
		}
	}
	if len(r.Get) > 0 || r.Find != "" {
		if err := s.Sync.Do(ctx, func() error { return s.look(ctx, r, &a) }); err != nil {
			return theirs, err
		}
	}
	return theirs, json.NewEncoder(stream).Encode(a)
}

func (s *Local) list(ctx context.Context, theirs span, a *answer) (err error) {
	l := listing{Sum: s.Set.Sum(theirs.Prefix)}
	digests, few := s.Set.few(theirs.Prefix, maxListed)
	switch {
	case l.Sum == theirs.Sum || l.Sum == theirs.Seen:
	case few:
		l.Labels, err = s.Registry.Labels(ctx, s.Network, digests...)
	default:
		for _, digit := range digits {
			l.Parts = append(l.Parts, s.Set.Sum(theirs.Prefix+string(digit)))
		}
	}
	a.Ranges = append(a.Ranges, l)
	return err
}

func (s *Local) look(ctx context.Context, r request, a *answer) (err error) {
	if r.Find != "" {
		a.Labels, err = s.Registry.Find(ctx, s.Network, r.Find)
		return err
	}
	size := 0
	for _, digest := range r.Get {
		envelope, err := s.Registry.Envelope(ctx, s.Network, digest)
		a.Envelopes = append(a.Envelopes, envelope)
		size += len(envelope)
		if err != nil || size >= fullAnswer {
			return err
		}
	}
	return nil
}

// Open verifies a document as it came over the wire, where it has one spelling.
// One that this release cannot read is neither a document nor an error.
func Open(envelope []byte) (capsule.Document, error) {
	d, err := capsule.OpenDocument(envelope)
	switch {
	case errors.Is(err, capsule.ErrInvalid):
		return nil, breach(err)
	case d != nil && !bytes.Equal(d.Envelope(), envelope):
		return nil, breach(errors.New("an envelope is not in its one encoding"))
	}
	return d, nil
}

// A Set is the digests of the documents that one network is offered. It is safe for concurrent use.
type Set struct {
	mu     sync.Mutex
	sorted []capsule.Digest
	whole  string // the sum of all, once asked for
}

func compare(a, b capsule.Digest) int { return bytes.Compare(a[:], b[:]) }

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

func (s *Set) Has(d capsule.Digest) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, found := s.search(d)
	return found
}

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
