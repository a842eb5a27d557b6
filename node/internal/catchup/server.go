package catchup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/registry"
)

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
