package catchup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/thymus-network/thymus/capsule"
)

// Limits on one exchange.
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

// readMessage reads all that the other side sends.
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
