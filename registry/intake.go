package registry

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// Taken counts what became of some documents.
type Taken struct {
	New   int `json:"new"`
	Known int `json:"known"`
	// NoRoom counts those that the strangers' share of the disk kept out.
	NoRoom int `json:"no_room"`
}

func (t Taken) Add(more Taken) Taken {
	return Taken{t.New + more.New, t.Known + more.Known, t.NoRoom + more.NoRoom}
}

// takenTogether is how many documents share a commit while no agent is waiting.
const takenTogether = 32

// Take stores documents that a peer has brought from a network, and offers them to it in turn.
// A capsule and a revocation that follows it commit together. If the operator blocks
// that peer, the strangers' quota gets back what they have used.
func (r *Registry) Take(ctx context.Context, network, peer string, docs ...capsule.Document) (Taken, error) {
	return r.takeAll(ctx, source{network: network, peer: peer}, docs)
}

// Import is Take for documents from a file, where what takes something back always
// finds room. With no network, they are offered to none.
func (r *Registry) Import(ctx context.Context, network string, docs ...capsule.Document) (Taken, error) {
	return r.takeAll(ctx, source{network: network, imported: true}, docs)
}

type source struct {
	network, peer string
	imported      bool
}

func (r *Registry) takeAll(ctx context.Context, from source, docs []capsule.Document) (total Taken, _ error) {
	for len(docs) > 0 {
		n := min(len(docs), takenTogether)
		if r.store.Busy() {
			n = 1
		}
		if _, isCapsule := docs[n-1].(*capsule.Sealed); isCapsule && n < len(docs) && docs[n].Label().Kind.TakesBack() {
			n++
		}
		var taken Taken
		if err := r.store.Update(ctx, func(tx *statecore.Tx) error { return r.take(tx, from, docs[:n], &taken) }); err != nil {
			return total, err
		}
		total = total.Add(taken)
		docs = docs[n:]
	}
	return total, nil
}

func (r *Registry) take(tx *statecore.Tx, from source, docs []capsule.Document, taken *Taken) error {
	used, _, err := usages.Get(tx.View, from.network)
	if err != nil {
		return err
	}
	var spent int64
	for _, d := range docs {
		interest, err := r.interestIn(tx.View, from.network, d.Label())
		switch {
		case err != nil:
			return err
		case interest == Unwanted:
			taken.Known++
			continue
		case from.imported && d.Label().Kind.TakesBack():
		case interest == Stranger && used.Bytes+spent >= r.policy.StrangerBytes:
			taken.NoRoom++
			continue
		case interest == Stranger:
			spent += footprint(d)
			if s, isCapsule := d.(*capsule.Sealed); isCapsule {
				if err := noteCharge(tx, from, s); err != nil {
					return err
				}
			}
		}
		if _, err := r.admit(tx, d, route{network: from.network}); err != nil {
			return err
		}
		taken.New++
	}
	if spent == 0 {
		return nil
	}
	return r.spend(tx, from, used, spent)
}

// A route is how a document comes in, and where it goes on to.
type route struct {
	network string // that it is offered to, if any
	// asked is set if the operator hands it in. It then skips quotas and queues.
	asked bool
	// draft is set if it was built here, and published if the operator sends it out.
	draft, published bool
}

// admit stores a document and gives it its effect. For a capsule it returns the record.
func (r *Registry) admit(tx *statecore.Tx, d capsule.Document, by route) (*record, error) {
	l := d.Label()
	stored, err := documents.Has(tx.View, l.Digest.String())
	if err != nil {
		return nil, err
	}
	if !stored {
		if err := documents.Set(tx, l.Digest.String(), string(d.Envelope())); err != nil {
			return nil, err
		}
	}
	switch {
	case by.network == "":
	case by.published:
		err = offerAsOurs(tx, by.network, l)
	default:
		err = offer(tx, by.network, l, false)
	}
	if err != nil {
		return nil, err
	}
	switch d := d.(type) {
	case *capsule.Sealed:
		r.newest.Store(d)
		return r.addCapsule(tx, d, l.Digest, by)
	case *capsule.Attestation:
		return nil, r.addAttestation(tx, d, by.network)
	case *capsule.Revocation:
		return nil, r.addRevocation(tx, d)
	case *capsule.Rotation:
		return nil, r.addRotation(tx, d)
	}
	return nil, nil
}

// Receive stores a capsule that the operator hands in, and queues its retest. If
// it came from a network, it is offered to that one.
func (r *Registry) Receive(ctx context.Context, s *capsule.Sealed, network ...string) (Entry, error) {
	return r.handIn(ctx, s, route{asked: true, network: cmp.Or(network...)})
}

// Keep stores a capsule built here, as a draft.
func (r *Registry) Keep(ctx context.Context, s *capsule.Sealed) (Entry, error) {
	return r.handIn(ctx, s, route{asked: true, draft: true})
}

func (r *Registry) handIn(ctx context.Context, s *capsule.Sealed, by route) (e Entry, _ error) {
	err := r.write(ctx, func(tx *statecore.Tx) error {
		c, err := r.admit(tx, s, by)
		if c != nil {
			e = c.Entry
		}
		return err
	})
	return e, err
}

func (r *Registry) addCapsule(tx *statecore.Tx, s *capsule.Sealed, digest capsule.Digest, by route) (*record, error) {
	c, err := lookUp(tx.View, s.CID)
	if err != nil {
		return nil, err
	}
	fresh := c == nil
	if fresh {
		c = &record{Entry: Entry{CID: s.CID, Received: time.Now().UTC()}, Document: digest}
		if err := c.describe(tx, s); err != nil {
			return nil, err
		}
	}
	better, err := r.addSigners(tx, c, s.Signers)
	if err != nil {
		return nil, err
	}
	better = better || by.asked && len(s.Signers) == len(c.Signers)
	if better {
		c.Document = digest
	}
	if _, offered := c.Copies[by.network]; by.network != "" && (better || !offered) {
		if c.Copies == nil {
			c.Copies = map[string]capsule.Digest{}
		}
		c.Copies[by.network] = digest
	}
	if revoked, err := r.applyRevocation(tx, c); revoked || err != nil {
		return c, err
	}

	discardedDraft := c.Status == Rejected && c.Basis == ByOperator && len(c.Copies) == 0
	status, reason := Pending, "received"
	switch {
	case by.published && (c.Status == Draft || c.Own && c.Status == Rejected || fresh && c.Publisher == r.self()):
		status, reason = Published, "it went out from this node"
	case by.draft && (fresh || discardedDraft):
		status, reason = Draft, "built here"
	case !fresh:
		if err := c.save(tx); err != nil {
			return c, err
		}
		return c, r.review(tx, c)
	}
	if fresh {
		vouched, err := r.vouch(tx.View, &c.Entry)
		if err != nil {
			return c, err
		}
		c.Basis = vouched.basis
		if err := enqueue(tx, c.CID, by.asked || c.Basis != ""); err != nil {
			return c, err
		}
	}
	return c, r.move(tx, c, status, reason)
}

// describe fills in what the capsule says of itself, and indexes that. Of one in
// a newer format, that is little until a later release has retested it.
func (c *record) describe(tx *statecore.Tx, s *capsule.Sealed) (err error) {
	body := &s.Capsule
	c.Title, c.Publisher, c.Scope, c.Supersedes = body.Title, body.Publisher, body.Scope, body.Supersedes
	if c.Member, err = memberName(tx.View, c.Publisher); err != nil {
		return err
	}
	if c.Fingerprint != "" || body.Fingerprint == "" {
		return nil
	}
	c.Fingerprint, c.RepairID = body.Fingerprint, repairID(s.Programs.Repair)
	return sightings.Set(tx, pair(c.Fingerprint, c.CID), c.CID)
}

// maxSigners bounds the untrusted signers that are noted for one capsule.
const maxSigners = 32

// unlisted has those past that, by key and CID, in case one comes to be trusted.
const unlisted table.Of[bool] = "unlisted-signer"

// addSigners notes new signers, and reports whether one of them is trusted.
func (r *Registry) addSigners(tx *statecore.Tx, c *record, signers []capsule.ID) (anyTrusted bool, _ error) {
	for _, id := range signers {
		if slices.Contains(c.Signers, id) {
			continue
		}
		_, trusted, err := r.trustOf(tx.View, id, c.CID)
		if err != nil {
			return false, err
		}
		anyTrusted = anyTrusted || trusted
		if err := signed.Set(tx, pair(id, c.CID), c.CID); err != nil {
			return false, err
		}
		if trusted || len(c.Signers) < maxSigners {
			c.Signers = append(c.Signers, id)
		} else if err := unlisted.Set(tx, pair(id, c.CID), true); err != nil {
			return false, err
		}
	}
	return anyTrusted, nil
}

type Interest int

const (
	// Unwanted is had already, or is of a kind that this release does not read.
	Unwanted Interest = iota
	// NoRoom is a stranger's, when strangers have used their share of the disk.
	NoRoom
	// Stranger comes out of the strangers' quotas.
	Stranger
	// Welcome adds the word of a trusted key, or may take back something enforced here.
	Welcome
	// owed takes back something that a stranger has here. It comes at the
	// strangers' pace, and always finds room.
	owed
)

// Interests says how much the node wants each of the documents that a network offers.
func (r *Registry) Interests(ctx context.Context, network string, labels ...capsule.Label) ([]Interest, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]Interest, error) {
		interests := make([]Interest, len(labels))
		used, _, err := usages.Get(v, network)
		for i := 0; i < len(labels) && err == nil; i++ {
			interests[i], err = r.interestIn(v, network, labels[i])
			if interests[i] == owed {
				interests[i] = Stranger
			} else if interests[i] == Stranger && r.full(used) {
				interests[i] = NoRoom
			}
		}
		return interests, err
	})
}

func (r *Registry) interestIn(v statecore.View, network string, l capsule.Label) (Interest, error) {
	if !l.Kind.Known() || len(l.Signers) == 0 {
		return Unwanted, nil
	}
	stored, err := documents.Has(v, l.Digest.String())
	if err != nil || stored && network == "" {
		return Unwanted, err
	}
	if stored {
		if _, offered, err := offerOf(v, network, l.Digest); offered || err != nil {
			return Unwanted, err
		}
		return Welcome, nil
	}
	var welcome bool
	switch l.Kind {
	case capsule.KindCapsule:
		welcome, err = r.welcomesCapsule(v, l)
	case capsule.KindAttestation:
		welcome, err = r.welcomesAttestation(v, l)
	case capsule.KindRevocation:
		return r.interestInRevocation(v, l)
	case capsule.KindRotation:
		welcome, err = welcomesRotation(v, l)
	}
	if welcome {
		return Welcome, err
	}
	return Stranger, err
}

// welcomesCapsule looks for a trusted signature that is new, since anyone can
// add their own to a trusted capsule and so make copies without end.
func (r *Registry) welcomesCapsule(v statecore.View, l capsule.Label) (bool, error) {
	c, err := lookUp(v, l.Subject)
	if err != nil {
		return false, err
	}
	for _, id := range l.Signers {
		if c != nil && slices.Contains(c.Signers, id) {
			continue
		}
		if _, trusted, err := r.trustOf(v, id, l.Subject); trusted || err != nil {
			return trusted, err
		}
	}
	if c != nil {
		return false, nil
	}
	votes, err := r.votes(v, l.Subject)
	return votes > 0, err
}

// InterestVersion grows whenever the node may have come to want documents that it passed over.
func (r *Registry) InterestVersion(ctx context.Context) (int64, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (int64, error) {
		trust, err := trustedKeys.Version(v)
		if err != nil {
			return 0, err
		}
		room, err := reopened.Version(v)
		if err != nil {
			return 0, err
		}
		enforced, err := enforcedFrom.Version(v)
		return max(trust, room, enforced), err
	})
}
