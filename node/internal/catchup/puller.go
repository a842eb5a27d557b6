package catchup

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/registry"
)

// Limits on what is kept for one peer. Past them, the rest waits for a later walk.
const (
	maxBacklog = 1 << 14 // digests in each of the two
	maxWalked  = 1 << 12 // ranges in one walk
	maxSeen    = 1 << 13
)

// A Stream carries one request and its answer.
type Stream interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// A Puller catches up with one peer. [Puller.FetchStrangers] may run beside the
// other methods, so that its waits never hold up a trusted document.
type Puller struct {
	*Local
	// Peer is its ID, to which strangers' documents are charged.
	Peer    string
	Dial    func(context.Context) (Stream, error)
	Fetched *atomic.Int64

	// seen has the peer's sum of each range when it was last dealt with. Two nodes
	// that refuse different things never agree, and would else list them for ever.
	seen               map[string]string
	welcome, strangers backlog
}

func (p *Puller) Behind() int { return p.welcome.len() + p.strangers.len() }

// Forget has the next walk look again at what was passed over.
func (p *Puller) Forget() { p.seen = nil }

func (p *Puller) ask(ctx context.Context, r request) (a answer, _ error) {
	stream, err := p.Dial(ctx)
	if err != nil {
		return a, err
	}
	defer stream.Close()
	if err := json.NewEncoder(stream).Encode(r); err != nil {
		return a, err
	}
	if err := stream.CloseWrite(); err != nil {
		return a, err
	}
	data, err := readMessage(stream, maxAnswer)
	if err != nil {
		return a, err
	}
	return a, breach(json.Unmarshal(data, &a))
}

// A walk is one comparison of the two sets.
type walk struct {
	todo []string
	// split has the ranges whose parts are being walked, and listed those that are done.
	split, listed map[string]string
	// wanted says, by interest, of each document whether it takes something back.
	wanted map[registry.Interest]map[capsule.Digest]bool
	// partial is set if a limit has left something for later.
	partial bool
}

// Walk finds what the peer has and this node wants. It reports whether there may be more.
func (p *Puller) Walk(ctx context.Context) (more bool, _ error) {
	w := &walk{
		todo: []string{""}, split: map[string]string{}, listed: map[string]string{},
		wanted: map[registry.Interest]map[capsule.Digest]bool{registry.Welcome: {}, registry.Stranger: {}},
	}
	for len(w.todo) > 0 && len(w.split)+len(w.listed) < maxWalked {
		// Deepest first, so that the list of ranges stays short.
		from := max(0, len(w.todo)-maxRanges)
		prefixes := slices.Clone(w.todo[from:])
		w.todo = w.todo[:from]
		if err := p.step(ctx, w, prefixes); err != nil {
			return false, err
		}
	}
	if p.seen == nil || len(p.seen) > maxSeen {
		p.seen = map[string]string{}
	}
	maps.Copy(p.seen, w.listed)
	more = w.partial || len(w.todo) > 0
	if !more {
		maps.Copy(p.seen, w.split)
	}
	p.welcome.add(w.wanted[registry.Welcome])
	p.strangers.drop(slices.Collect(maps.Keys(w.wanted[registry.Welcome])))
	p.strangers.add(w.wanted[registry.Stranger])
	return more, nil
}

func (p *Puller) step(ctx context.Context, w *walk, prefixes []string) error {
	var r request
	for _, prefix := range prefixes {
		r.List = append(r.List, span{Prefix: prefix, Sum: p.Set.Sum(prefix), Seen: p.seen[prefix]})
	}
	a, err := p.ask(ctx, r)
	if err != nil {
		return err
	}
	if len(a.Ranges) != len(prefixes) {
		return breach(errors.New("it did not answer for each range"))
	}
	for i, l := range a.Ranges {
		if err := l.check(len(prefixes[i])); err != nil {
			return breach(err)
		}
		if err := p.Sync.Do(ctx, func() error { return p.consider(ctx, w, prefixes[i], l) }); err != nil {
			return err
		}
	}
	return nil
}

func (p *Puller) consider(ctx context.Context, w *walk, prefix string, l listing) error {
	for i, sum := range l.Parts {
		if part := prefix + digits[i:i+1]; sum != p.seen[part] && sum != p.Set.Sum(part) {
			w.todo = append(w.todo, part)
		}
	}
	if len(l.Parts) > 0 {
		w.split[prefix] = l.Sum
		return nil
	}
	w.listed[prefix] = l.Sum
	lacking := slices.DeleteFunc(l.Labels, func(l capsule.Label) bool { return p.Set.Has(l.Digest) })
	if len(lacking) == 0 {
		return nil
	}
	interests, err := p.Registry.Interests(ctx, p.Network, lacking...)
	if err != nil {
		return err
	}
	waiting := map[registry.Interest]int{registry.Welcome: p.welcome.len(), registry.Stranger: p.strangers.len()}
	for i, label := range lacking {
		switch wanted := w.wanted[interests[i]]; {
		case wanted == nil:
		case len(wanted)+waiting[interests[i]] < maxBacklog:
			wanted[label.Digest] = label.Kind.TakesBack()
		default:
			w.partial = true
			delete(w.listed, prefix)
		}
	}
	return nil
}

// FetchWelcome fetches what the walks have found of trusted keys.
func (p *Puller) FetchWelcome(ctx context.Context) error { return p.drain(ctx, &p.welcome) }

// FetchStrangers fetches the rest, at the strangers' pace.
func (p *Puller) FetchStrangers(ctx context.Context) error { return p.drain(ctx, &p.strangers) }

func (p *Puller) drain(ctx context.Context, b *backlog) error {
	for digests := b.next(p.Set); len(digests) > 0; digests = b.next(p.Set) {
		envelopes, err := p.get(ctx, digests)
		if err != nil {
			return err
		}
		if err := p.take(ctx, b == &p.welcome, envelopes); err != nil {
			return err
		}
		b.drop(digests[:len(envelopes)])
	}
	return nil
}

// get returns the envelopes of the first so many digests, with nil for any that the peer no longer offers.
func (p *Puller) get(ctx context.Context, digests []capsule.Digest) (envelopes [][]byte, _ error) {
	a, err := p.ask(ctx, request{Get: digests})
	if err != nil {
		return nil, err
	}
	if len(a.Envelopes) == 0 || len(a.Envelopes) > len(digests) {
		return nil, breach(errors.New("it sent no envelope, or more than were asked for"))
	}
	for i, envelope := range a.Envelopes {
		if string(envelope) == "null" {
			envelope = nil
		} else if capsule.DigestOf(envelope) != digests[i] {
			return nil, breach(errors.New("it sent another envelope than was asked for"))
		}
		envelopes = append(envelopes, envelope)
	}
	return envelopes, nil
}

func (p *Puller) take(ctx context.Context, welcome bool, envelopes [][]byte) error {
	envelopes = slices.DeleteFunc(slices.Clone(envelopes), func(envelope []byte) bool { return envelope == nil })
	pace, trusted := p.Strangers.Do, false
	if welcome {
		// The labels were only the peer's word.
		honest, err := p.allWelcome(ctx, envelopes)
		if err != nil {
			return err
		}
		if honest {
			pace, trusted = worker.Unpaced, true
		}
	}
	var docs []capsule.Document
	for _, envelope := range envelopes {
		var d capsule.Document
		err := pace(ctx, func() (err error) {
			d, err = Open(envelope)
			return err
		})
		if err != nil {
			return err
		}
		if d != nil {
			docs = append(docs, d)
		}
		if s, isCapsule := d.(*capsule.Sealed); isCapsule && trusted {
			revocations, err := p.strangersRevocation(ctx, s)
			if err != nil {
				return err
			}
			docs = append(docs, revocations...)
		}
	}
	return pace(ctx, func() error {
		taken, err := p.Registry.Take(ctx, p.Network, p.Peer, docs...)
		p.Fetched.Add(int64(taken.New))
		if taken.NoRoom > 0 && !welcome {
			p.strangers.clear()
		}
		return err
	})
}

func (p *Puller) allWelcome(ctx context.Context, envelopes [][]byte) (bool, error) {
	labels := make([]capsule.Label, len(envelopes))
	for i, envelope := range envelopes {
		var err error
		if labels[i], err = capsule.Peek(envelope); err != nil {
			return false, breach(err)
		}
		if !labels[i].Kind.Known() {
			return false, breach(errors.New("a document is not of the kind that its label said"))
		}
	}
	interests, err := p.Registry.Interests(ctx, p.Network, labels...)
	return !slices.Contains(interests, registry.Stranger) && !slices.Contains(interests, registry.NoRoom), err
}

func (p *Puller) find(ctx context.Context, cid string, kind capsule.Kind) (docs []capsule.Document, _ error) {
	a, err := p.ask(ctx, request{Find: cid})
	if err != nil {
		return nil, err
	}
	if len(a.Labels) > 2 {
		return nil, breach(errors.New("it found more than a capsule and its revocation"))
	}
	for _, l := range a.Labels {
		if l.Kind != kind {
			continue
		}
		envelopes, err := p.get(ctx, []capsule.Digest{l.Digest})
		if err != nil || envelopes[0] == nil {
			return docs, err
		}
		d, err := Open(envelopes[0])
		if err != nil {
			return nil, err
		}
		if d != nil && d.Label().Kind == kind {
			docs = append(docs, d)
		}
	}
	return docs, nil
}

// strangersRevocation looks for the revocation of a capsule that is welcome though
// its publisher is a stranger. Unasked, that would come later, at the strangers' pace.
func (p *Puller) strangersRevocation(ctx context.Context, s *capsule.Sealed) ([]capsule.Document, error) {
	supposed := capsule.Label{Kind: capsule.KindRevocation, Subject: s.CID, Signers: []capsule.ID{s.Capsule.Publisher}}
	if interests, err := p.Registry.Interests(ctx, p.Network, supposed); err != nil || interests[0] == registry.Welcome {
		return nil, err
	}
	return p.find(ctx, s.CID, capsule.KindRevocation)
}

// Find asks the peer for one capsule by its CID, and takes it in whatever the
// quotas, after its revocation if there is one. It reports whether the peer had it.
func (p *Puller) Find(ctx context.Context, cid string) (bool, error) {
	found, err := p.find(ctx, cid, capsule.KindCapsule)
	if err != nil || len(found) == 0 || found[0].Label().Subject != cid {
		return false, err
	}
	revocations, err := p.find(ctx, cid, capsule.KindRevocation)
	if err != nil {
		return true, err
	}
	if _, err := p.Registry.Import(ctx, p.Network, revocations...); err != nil {
		return true, err
	}
	_, err = p.Registry.Receive(ctx, found[0].(*capsule.Sealed), p.Network)
	return true, err
}

// A backlog is the documents to fetch from one peer. What takes something back
// comes first, so that a node that was away never enforces what was retracted
// meanwhile. The rest comes in no order, so that two peers seldom send the same.
type backlog struct {
	mu          sync.Mutex
	first, rest map[capsule.Digest]bool
}

func (b *backlog) add(wanted map[capsule.Digest]bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.first)+len(b.rest) == 0 { // a map keeps its size, so a drained one is replaced
		b.first, b.rest = map[capsule.Digest]bool{}, map[capsule.Digest]bool{}
	}
	for digest, takesBack := range wanted {
		if takesBack {
			b.first[digest] = true
		} else {
			b.rest[digest] = true
		}
	}
}

// next returns the digests to ask for, and drops those that have come another way.
func (b *backlog) next(have *Set) (digests []capsule.Digest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, queue := range []map[capsule.Digest]bool{b.first, b.rest} {
		for digest := range queue {
			if have.Has(digest) {
				delete(queue, digest)
				continue
			}
			digests = append(digests, digest)
			if len(digests) == maxGot {
				break
			}
		}
		if len(digests) > 0 {
			break
		}
	}
	return digests
}

func (b *backlog) drop(digests []capsule.Digest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, digest := range digests {
		delete(b.first, digest)
		delete(b.rest, digest)
	}
}

func (b *backlog) len() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.first) + len(b.rest)
}

// clear gives up on all but what takes something back.
func (b *backlog) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.rest)
}
