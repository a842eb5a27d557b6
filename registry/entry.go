package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

type Status string

// The statuses. Revoked is final.
const (
	Draft      Status = "draft"     // built here, and has not left
	Published  Status = "published" // built here, and offered to a network
	Pending    Status = "pending"   // received, and waiting for its retest
	Shadow     Status = "shadow"    // counts what it would stop
	Enforced   Status = "enforced"
	Held       Status = "held" // waits for a person, or for an upgrade
	Rejected   Status = "rejected"
	Superseded Status = "superseded" // its publisher's correction stands in its place
	Revoked    Status = "revoked"
)

// No capsule has these statuses. [Registry.WithStatus] lists the node's own capsules under them, apart from those of others.
const (
	Discarded Status = "discarded" // rejected before it left
	Retracted Status = "retracted" // revoked
)

func (s Status) isOwn() bool { return s == Draft || s == Published }

// strength orders the statuses by what they put at the gate.
func (s Status) strength() int { return map[Status]int{Shadow: 1, Enforced: 2}[s] }

// A Basis is who vouches for a capsule. It is empty for a stranger's.
type Basis string

const (
	ByOperator Basis = "operator"
	ByAdmin    Basis = "admin"
	ByTrust    Basis = "trust"
	ByQuorum   Basis = "quorum"
)

// An Entry is what the node knows of a capsule.
type Entry struct {
	CID     string          `json:"cid"`
	Title   string          `json:"title"`
	Verdict capsule.Verdict `json:"verdict"` // of the latest retest, if any
	Status  Status          `json:"status"`
	Reason  string          `json:"reason"` // for the status
	// Basis is ByOperator for a status that a person chose, which no retest changes.
	Basis Basis `json:"basis,omitempty"`

	Publisher capsule.ID `json:"publisher"`
	// Member is, at a hub, the name of the member whose key that is.
	Member      string       `json:"member,omitempty"`
	Signers     []capsule.ID `json:"signers"`
	Fingerprint string       `json:"fingerprint,omitempty"`
	Scope       rules.Match  `json:"scope"`
	Supersedes  string       `json:"supersedes,omitempty"`
	Received    time.Time    `json:"received"`
	Changed     time.Time    `json:"changed"`
}

// By is the name that people know its publisher by.
func (e Entry) By() string { return cmp.Or(e.Member, e.Publisher.Short()) }

// automatic reports whether retests decide the entry's status.
func (e *Entry) automatic() bool {
	return e.Basis != ByOperator && e.Status != Revoked && e.Status != Draft && e.Status != Published
}

// A record is an entry with the registry's own notes on it.
type record struct {
	Entry
	// Document is the copy with the best signatures, and Copies the one that each network is offered.
	Document capsule.Digest            `json:"document"`
	Copies   map[string]capsule.Digest `json:"copies,omitempty"`
	// Own is set once it has been a draft or published here, whatever its status since.
	Own bool `json:"own,omitempty"`
	// RepairID is the same for capsules whose repairs do the same.
	RepairID string `json:"remedy,omitempty"`
	// Standby is its key in standbys, if it has one.
	Standby string `json:"claim,omitempty"`
	// Index is the statusIndex that lists it.
	Index statusIndex `json:"shelf,omitempty"`
	// Counted is set once it has used one of a day's enforcements.
	Counted bool `json:"counted,omitempty"`
	// Deferred is set while it waits for one.
	Deferred bool `json:"deferred,omitempty"`
	// Muted is the ledger's head at a change of status that is left to a digest.
	Muted int64 `json:"muted,omitempty"`
	// Told lists the networks that have had the node's stance on it, under any of its keys.
	Told   []string `json:"told,omitempty"`
	Retest retest   `json:"retest,omitzero"`

	// sealed is the capsule, if it is at hand.
	sealed *capsule.Sealed
}

// A retest is what decisions need of the latest report.
type retest struct {
	Began  int64  `json:"began"` // the ledger's head
	Reason string `json:"reason"`
	// Sound is set if it passed the stages that every node runs alike.
	Sound   bool `json:"sound,omitempty"`
	Patches bool `json:"patches,omitempty"`
	// Slight is set if it is autoimmune by only a run or two, which may be the very mistake.
	Slight bool           `json:"slight,omitempty"`
	Counts capsule.Counts `json:"counts,omitzero"`
}

const (
	records table.Of[record]         = "capsule"
	reports table.Of[capsule.Report] = "report"
	// documents has every envelope by its digest.
	documents table.Of[string] = "document"
)

func (c *record) save(tx *statecore.Tx) error {
	if err := c.reindex(tx); err != nil {
		return err
	}
	return records.Set(tx, c.CID, *c)
}

func (c *record) envelope(v statecore.View) ([]byte, error) {
	envelope, _, err := documents.Get(v, c.Document.String())
	return []byte(envelope), err
}

func (c *record) open(v statecore.View) (*capsule.Sealed, error) {
	if c.sealed != nil {
		return c.sealed, nil
	}
	envelope, err := c.envelope(v)
	if err == nil {
		c.sealed, err = capsule.Open(envelope)
	}
	return c.sealed, err
}

// lookUp returns the capsule with a whole CID, or nil.
func lookUp(v statecore.View, cid string) (*record, error) {
	c, found, err := records.Get(v, cid)
	if !found || err != nil {
		return nil, err
	}
	return &c, nil
}

// lookUpAll leaves out the capsules that the node does not have.
func lookUpAll(v statecore.View, cids []string) (found []*record, _ error) {
	for _, cid := range cids {
		c, err := lookUp(v, cid)
		if err != nil {
			return nil, err
		}
		if c != nil {
			found = append(found, c)
		}
	}
	return found, nil
}

// minPrefix is past the seven characters that all CIDs share.
const minPrefix = 10

// find returns the one capsule whose CID starts as given.
func find(v statecore.View, cid string) (*record, error) {
	cid = strings.ToLower(strings.TrimRight(strings.TrimSpace(cid), "…"))
	var found []record
	var err error
	if len(cid) >= minPrefix {
		found, err = table.Values(records.Page(v, cid, "", 2))
	}
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("capsule %.70q: %w", cid, statecore.ErrNotFound)
	case len(found) > 1:
		return nil, fmt.Errorf("%w: several capsules start with %s; give more of the CID", statecore.ErrInvalid, cid)
	}
	return &found[0], nil
}

func inOrderOfArrival(v statecore.View) ([]record, error) {
	all, err := table.Values(records.List(v, ""))
	slices.SortStableFunc(all, func(a, b record) int { return a.Received.Compare(b.Received) })
	return all, err
}

// List returns every capsule, in order of arrival.
func (r *Registry) List(ctx context.Context) ([]Entry, error) {
	all, err := statecore.Read(ctx, r.store, inOrderOfArrival)
	entries := make([]Entry, len(all))
	for i, c := range all {
		entries[i] = c.Entry
	}
	return entries, err
}

// pageSize is the most that one call of a paged method returns.
const pageSize = 500

// Changes returns the next entries that have changed after a cursor, and the
// cursor to go on from. There are no more for now when it returns none.
func (r *Registry) Changes(ctx context.Context, after int64) (page []Entry, next int64, _ error) {
	changed, err := statecore.Read(ctx, r.store, func(v statecore.View) ([]table.Record[record], error) {
		return records.Since(v, after, pageSize)
	})
	for _, c := range changed {
		page = append(page, c.Value.Entry)
		after = c.Seq
	}
	return page, after, err
}

// A Stored capsule is its entry, its bytes and its latest report, if any.
type Stored struct {
	Entry
	Envelope []byte          `json:"envelope"`
	Report   *capsule.Report `json:"report,omitempty"`
}

// Get finds a capsule by its CID, or by a start of it that no other has.
func (r *Registry) Get(ctx context.Context, cid string) (Stored, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (s Stored, _ error) {
		c, err := find(v, cid)
		if err != nil {
			return s, err
		}
		report, found, err := reports.Get(v, c.CID)
		if err != nil {
			return s, err
		}
		if found {
			s.Report = &report
		}
		s.Entry = c.Entry
		s.Envelope, err = c.envelope(v)
		return s, err
	})
}

// Vouched reports whether a capsule's text is fit to show to a model: it is the
// node's own, trusted or adopted, and has not been turned down or taken back.
func (r *Registry) Vouched(ctx context.Context, e Entry) (bool, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (bool, error) {
		if _, revoked, err := revocationOf(v, &e); revoked || err != nil || e.Status == Rejected || e.Status == Superseded {
			return false, err
		}
		if e.Status == Enforced || e.Status == Draft || e.Status == Published {
			return true, nil
		}
		by, err := r.vouch(v, &e)
		return by.basis != "", err
	})
}

// A statusIndex has the CIDs of the capsules of one status. Strangers' have indexes
// of their own, so that a flood of them buries nothing that someone vouches for.
type statusIndex = table.Of[bool]

func indexFor(status Status, strangers bool) statusIndex {
	if strangers {
		return statusIndex("shelf/stranger-" + status)
	}
	return statusIndex("shelf/" + status)
}

// listedAs is a capsule's status or, for one of the node's own, how far it has gone.
func (c *record) listedAs() Status {
	switch {
	case !c.Own || c.Status.isOwn():
		return c.Status
	case c.Status == Revoked:
		return Retracted
	case len(c.Copies) > 0:
		return Published
	case c.Status == Enforced:
		return Draft
	}
	return Discarded
}

// reindex lists a capsule as it now stands. A pending one is only passing through.
func (c *record) reindex(tx *statecore.Tx) error {
	to := indexFor(c.listedAs(), c.Basis == "")
	if to == c.Index || c.Status == Pending {
		return nil
	}
	if c.Index != "" {
		if err := c.Index.Remove(tx, c.CID); err != nil {
			return err
		}
	}
	c.Index = to
	return to.Set(tx, c.CID, true)
}

// A Bookmark is a place among the capsules of one status. The zero value is the start.
type Bookmark struct {
	Strangers bool
	Before    int64
}

// WithStatus returns up to limit capsules of any status but pending: first those
// that someone vouches for, then strangers', each with the latest first. If there
// are more, it says where to go on. The node's own are all under Draft, Published,
// [Discarded] or [Retracted], even those that it has adopted.
func (r *Registry) WithStatus(ctx context.Context, status Status, from Bookmark, limit int) (page []Entry, next *Bookmark, _ error) {
	err := r.store.View(ctx, func(v statecore.View) error {
		for ; ; from = (Bookmark{Strangers: true}) {
			listed, err := indexFor(status, from.Strangers).Before(v, from.Before, limit+1-len(page))
			for _, each := range listed {
				if len(page) == limit {
					next = &Bookmark{from.Strangers, each.Seq + 1}
					return nil
				}
				c, err := lookUp(v, each.Key)
				if err != nil {
					return err
				}
				if c != nil {
					page = append(page, c.Entry)
				}
			}
			if from.Strangers || err != nil {
				return err
			}
		}
	})
	return page, next, err
}

// Count counts the capsules that [Registry.WithStatus] lists, and stops at limit.
func (r *Registry) Count(ctx context.Context, status Status, limit int) (int, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (int, error) {
		vouched, err := indexFor(status, false).CountUpTo(v, limit)
		if err != nil {
			return 0, err
		}
		strangers, err := indexFor(status, true).CountUpTo(v, limit-vouched)
		return vouched + strangers, err
	})
}

// A Census counts what is in the registry. The zero value has counted nothing yet.
type Census struct {
	capsules, offers table.Census
	lanes            [len(lanes)]table.Census
}

// Update costs only what has changed since the last one.
func (c *Census) Update(v statecore.View) error {
	if err := records.Count(v, &c.capsules, "status"); err != nil {
		return err
	}
	for lane, queue := range lanes {
		if err := queue.Count(v, &c.lanes[lane], "none"); err != nil {
			return err
		}
	}
	return offers.Count(v, &c.offers, "ours")
}

func (c *Census) Capsules(s Status) int { return c.capsules.Counts[string(s)] }

func (c *Census) Queued(l Lane) int { return c.lanes[l].Counts[""] }

// Offered counts the documents that entered a network here, and those that came from peers.
func (c *Census) Offered() (published, received int) {
	return c.offers.Counts["1"], c.offers.Counts[""]
}
