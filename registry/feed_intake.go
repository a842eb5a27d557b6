package registry

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// What a feed has listed is kept by its signer's key, and outlasts a subscription. So an
// older copy is known for one at any address, and only one subscription is ever the first.
const (
	// feedSteps are by the key that signed an index, and its sequence.
	feedSteps table.Of[feedStep] = "feed-step"
	// exemptions has the capsules of a first subscription, by the feed's signer and CID.
	exemptions table.Of[bool] = "feed-exemption"
)

// A feedStep is what one accepted index has added to those before it.
type feedStep struct {
	Digests  []capsule.Digest `json:"digests,omitempty"`
	Capsules []string         `json:"capsules,omitempty"`
}

// stepsOf returns what has been accepted from a key, and from those that it is linked to by rotations.
func stepsOf(v statecore.View, id capsule.ID) (steps []table.Record[feedStep], _ error) {
	line, err := lineage(v, id)
	if err != nil {
		return nil, err
	}
	line[id] = false // even if it has been revoked
	for _, key := range slices.Sorted(maps.Keys(line)) {
		more, err := feedSteps.List(v, pair(key, ""))
		if err != nil {
			return nil, err
		}
		steps = append(steps, more...)
	}
	return steps, nil
}

// Lacking returns those of some documents that the node does not have, from any source.
func (r *Registry) Lacking(ctx context.Context, digests []capsule.Digest) ([]capsule.Digest, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (lacking []capsule.Digest, _ error) {
		for _, digest := range digests {
			stored, err := documents.Has(v, digest.String())
			if err != nil {
				return nil, err
			}
			if !stored {
				lacking = append(lacking, digest)
			}
		}
		return lacking, nil
	})
}

// KeyNewsAmong returns the rotations and revocations among docs that a key has signed, or one that is
// linked to it by rotations. Those speak for themselves, whoever has signed the feed that brings them.
func KeyNewsAmong(v statecore.View, id capsule.ID, docs []capsule.Document) (news []capsule.Document, _ error) {
	line, err := lineage(v, id)
	if err != nil {
		return nil, err
	}
	linked := append(slices.Collect(maps.Keys(line)), id)
	for rest := slices.Clone(docs); ; {
		i := slices.IndexFunc(rest, func(d capsule.Document) bool {
			l := d.Label()
			return l.AboutKey() && slices.ContainsFunc(l.Signers, func(signer capsule.ID) bool { return slices.Contains(linked, signer) })
		})
		if i < 0 {
			return news, nil
		}
		news = append(news, rest[i])
		linked = append(linked, rest[i].Label().Signers...)
		rest = slices.Delete(rest, i, i+1)
	}
}

func refuseFeed(format string, args ...any) error { return fault.New(ErrUnfit, format, args...) }

// CheckFeed refuses an index unless the present key of signedBy has signed it, and it lists all that
// was accepted from that publisher before. With startOver, only the signer counts.
func CheckFeed(v statecore.View, signedBy capsule.ID, f *capsule.Feed, startOver bool) error {
	line, err := lineage(v, signedBy)
	if err != nil {
		return err
	}
	retired, linked := line[f.Publisher]
	switch {
	case !slices.Contains(slices.Collect(maps.Values(line)), false): // no key of the line is in use
		return refuseFeed("its key %s has been revoked, or has named two successors; "+
			"ask the publisher for the new ID, and add the feed again", signedBy)
	case !linked:
		return refuseFeed("it is signed by %s, not by %s", f.Publisher, signedBy)
	}

	steps, err := stepsOf(v, signedBy)
	if err != nil {
		return err
	}
	seen, shared := seenIn(steps), 0
	for _, digest := range f.Listed() {
		if seen[digest] {
			shared++
		}
	}
	adds, lacks := f.Sequence-shared, len(seen)-shared
	const remedy = "if its publisher has lost the newer one, add the feed again with --start-over"
	switch {
	case retired && adds > 0:
		return refuseFeed("it is signed by %s, which has been replaced; it has to be published again with the new key", f.Publisher)
	case lacks == 0 || startOver:
		return nil
	case adds == 0:
		return refuseFeed("it is an older copy: its sequence is %d, and this node has seen %d; %s", f.Sequence, len(seen), remedy)
	}
	return refuseFeed("it has forked: it lacks %s that this node has seen in it, and has others; %s", term.Count(lacks, "document"), remedy)
}

func seenIn(steps []table.Record[feedStep]) map[capsule.Digest]bool {
	seen := map[capsule.Digest]bool{}
	for _, step := range steps {
		for _, digest := range step.Value.Digests {
			seen[digest] = true
		}
	}
	return seen
}

// AcceptFeed is [CheckFeed] that also remembers the index. The documents that the node lacks must be
// in fetched, and are to be imported next. If it is the publisher's first, its capsules are exempt from the daily limit.
func AcceptFeed(tx *statecore.Tx, signedBy capsule.ID, f *capsule.Feed, fetched map[capsule.Digest][]byte, startOver bool) error {
	if err := CheckFeed(tx.View, signedBy, f, startOver); err != nil {
		return err
	}
	earlier, err := stepsOf(tx.View, signedBy)
	if err != nil {
		return err
	}
	first := len(earlier) == 0
	if startOver {
		for _, step := range earlier {
			if err := feedSteps.Remove(tx, step.Key); err != nil {
				return err
			}
		}
		earlier = nil
	}
	step, err := stepTo(tx.View, seenIn(earlier), f, fetched)
	if err != nil || len(step.Digests) == 0 && !first && !startOver {
		return err
	}
	if err := feedSteps.Set(tx, pair(f.Publisher, fmt.Sprint(f.Sequence)), step); err != nil || !first {
		return err
	}
	return exempt(tx, f.Publisher, step.Capsules)
}

// stepTo returns what an index adds to those that were accepted before.
func stepTo(v statecore.View, seen map[capsule.Digest]bool, f *capsule.Feed, fetched map[capsule.Digest][]byte) (step feedStep, _ error) {
	for _, digest := range f.Listed() {
		if seen[digest] {
			continue
		}
		step.Digests = append(step.Digests, digest)
		envelope, isFetched := fetched[digest]
		if !isFetched {
			stored, _, err := documents.Get(v, digest.String())
			if err != nil {
				return step, err
			}
			envelope = []byte(stored)
		}
		if l, err := capsule.Peek(envelope); err == nil && l.Kind == capsule.KindCapsule {
			step.Capsules = append(step.Capsules, l.Subject)
		}
	}
	return step, nil
}

func exempt(tx *statecore.Tx, signer capsule.ID, cids []string) error {
	for _, cid := range cids {
		if err := exemptions.Set(tx, pair(signer, cid), true); err != nil {
			return err
		}
		// It may have come by gossip, and be waiting its turn.
		c, err := lookUp(tx.View, cid)
		if c != nil && c.Status == Shadow && c.Basis != "" {
			err = enqueue(tx, cid, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isExempt asks for the voucher's own feed, so that no feed can lift the limit on another's key.
func isExempt(v statecore.View, cid, voucher string) (bool, error) {
	if voucher == "" {
		return false, nil
	}
	line, err := lineage(v, capsule.ID(voucher))
	if err != nil {
		return false, err
	}
	for key := range line {
		if found, err := exemptions.Has(v, pair(key, cid)); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// A FeedTally is what has come of one publisher's feed.
type FeedTally struct {
	// Sequence is that of the newest index that has been accepted.
	Sequence int  `json:"sequence"`
	Trusted  bool `json:"trusted"`
	// Capsules counts the feed's capsules by their status here.
	Capsules map[Status]int `json:"capsules"`
}

// TallyFeed sums up the feed of a publisher.
func (r *Registry) TallyFeed(v statecore.View, signedBy capsule.ID) (FeedTally, error) {
	t := FeedTally{Capsules: map[Status]int{}}
	steps, err := stepsOf(v, signedBy)
	if err != nil {
		return t, err
	}
	var cids []string
	for _, step := range steps {
		cids = append(cids, step.Value.Capsules...)
	}
	t.Sequence = len(seenIn(steps))
	slices.Sort(cids)
	capsules, err := lookUpAll(v, slices.Compact(cids))
	if err != nil {
		return t, err
	}
	for _, c := range capsules {
		t.Capsules[c.Status]++
	}
	t.Trusted, err = trustedKeys.Has(v, string(signedBy))
	t.Trusted = t.Trusted || signedBy == r.self()
	return t, err
}
