package claimstore

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/claim/internal/prover"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

// maxPriors is how many claims one may rest on, directly or not. The gate reads them all.
const maxPriors = 256

type Submission struct {
	ns      string
	request claim.Request
	pack    *claim.Pack
	pinned  map[claim.Premise]int64 // the entries of pinned versions
}

// Prepare does the part of proving a claim that need not hold up the gate.
func (r Reader) Prepare(ns string, request claim.Request) (*Submission, error) {
	request, err := request.Normalize(ns)
	if err != nil {
		return nil, ledger.Invalid("%w", err)
	}
	if err := ledger.CheckNamespace(ns); err != nil {
		return nil, err
	}
	s := &Submission{ns: ns, request: request, pinned: map[claim.Premise]int64{}}
	if s.pack, err = r.Pack(request.Domain); err != nil {
		return nil, err
	}
	for _, premise := range request.Premises {
		if premise.AtCommit != "" {
			if s.pinned[premise], err = r.pinnedBy(premise); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (r Reader) pinnedBy(p claim.Premise) (int64, error) {
	for commit, err := range r.db.Commits(p.Namespace, p.ObjectID) {
		if err != nil || p.Pins(commit.Hash) {
			return commit.Seq, err
		}
	}
	return 0, nil
}

// Prove does the rest of statecore.Store.Claim.
func (w Writer) Prove(s *Submission) (none claim.Record, err error) {
	now := w.db.Now()
	p := new(claimPayload)
	p.Claim = claim.Claim{ID: ulid.Make().String(), Namespace: s.ns, Request: s.request, Stamp: claim.Stamp{Time: now}}
	facts := &facts{db: w.db, pinned: s.pinned, priors: w.assess(s.ns, now), rivals: w.assess(s.ns, now)}
	if p.Proof, err = prover.Prove(&p.Claim, s.pack, facts); err != nil {
		return none, err
	}
	if len(facts.priors.assessed) > maxPriors {
		return none, ledger.Invalid("a claim may rest on at most %d others, directly or not", maxPriors)
	}
	p.Proof.ID = ulid.Make().String()
	p.Claim.Status = p.Proof.Status
	entry, err := w.tx.Append(s.ns, ledger.KindClaim, p)
	if err != nil {
		return none, err
	}
	if p.Proof.Status == claim.Proved {
		err = w.scheduleChecks(entry.Seq, p, now)
	} else {
		err = w.refuted(Refutation{Namespace: s.ns, ClaimID: p.Claim.ID, Cause: unproved, Time: now})
	}
	if err != nil {
		return none, err
	}
	recorded, err := w.assess(s.ns, now).claim(entry.Seq)
	return recorded.Record, err
}

type facts struct {
	db             ledger.Reader
	pinned         map[claim.Premise]int64
	priors, rivals *assessor
}

func (f *facts) Version(p claim.Premise) (*prover.Version, error) {
	current, err := f.db.Standing(p.Namespace, p.ObjectID)
	if err != nil {
		return nil, err
	}
	seq, pinned := f.pinned[p]
	if !pinned {
		seq = current.Seq
	}
	stored, err := f.db.Event(p.Namespace, seq)
	if errors.Is(err, ledger.ErrNotFound) {
		return nil, nil
	}
	if err != nil || stored.Expires() < ledger.Nanos(f.priors.now) {
		return nil, err
	}
	put := stored.Happened()
	version := &prover.Version{
		Citation: claim.Citation{Namespace: p.Namespace, Seq: seq, Commit: hex.EncodeToString(stored.Hash)},
		Type:     put.Type, Body: put.Body, Tags: put.Tags, Current: seq == current.Seq,
	}
	if stored.Expires() != ledger.End {
		version.Expires = time.Unix(0, stored.Expires()).UTC()
	}
	return version, nil
}

func (f *facts) Prior(id string) (*claim.Record, error) {
	prior, err := f.priors.byID(id)
	if errors.Is(err, errNoClaim) {
		return nil, nil
	}
	return &prior.Record, err
}

func (f *facts) InForce(a claim.Assertion, anyObject bool) (*claim.Claim, error) {
	var object *string
	if !anyObject {
		object = new(jsonv.Name(a.Object))
	}
	for seq, err := range f.db.UnexpiredClaims(f.rivals.ns, topicOf("", a), object, f.rivals.now) {
		if err != nil {
			return nil, err
		}
		if rival, err := f.rivals.claim(seq); err != nil || rival.Claim.Status.InForce() {
			return &rival.Claim, err
		}
	}
	return nil, nil
}

const maxPacks = 256

// packTable has the manifests of the packs that are not built in, by key.
const packTable table.Of[json.RawMessage] = "domains"

// An unknownDomain is the key of a pack that the node does not have, in AgentState's words.
type unknownDomain string

func (key unknownDomain) Error() string {
	return fmt.Sprintf("unknown domain: %.200s", string(key))
}
func (unknownDomain) Unwrap() error { return ledger.ErrInvalid }

func (r Reader) Pack(key string) (*claim.Pack, error) {
	if pack := claim.BuiltIn()[key]; pack != nil {
		return pack, nil
	}
	manifest, found, err := packTable.Get(r.db, key)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, unknownDomain(key)
	}
	return claim.ParsePack(manifest)
}

// Packs lists the built-in packs, and then the others as they were registered.
func (r Reader) Packs() (packs []claim.Summary, _ error) {
	for _, key := range jsonv.Keys(claim.BuiltIn()) {
		packs = append(packs, claim.BuiltIn()[key].Summary())
	}
	records, err := table.Of[claim.Pack](packTable).List(r.db, "")
	for _, record := range records {
		packs = append(packs, record.Value.Summary())
	}
	return packs, err
}

// RegisterPack adds a pack from [claim.ParsePack]. A key keeps its content for
// good, or else a rule that names it could be met by a weaker proof.
func (w Writer) RegisterPack(pack *claim.Pack) error {
	const packs = table.Of[*claim.Pack](packTable)
	key := pack.Key()
	known, _, err := packs.Get(w.db, key)
	if err != nil {
		return err
	}
	known = cmp.Or(claim.BuiltIn()[key], known)
	if known != nil {
		if known.Digest() != pack.Digest() {
			return ledger.Invalid("%s is already registered with other content; give this one a new version", key)
		}
		return nil
	}
	count, err := packs.CountUpTo(w.db, maxPacks)
	if err != nil {
		return err
	}
	if count == maxPacks {
		return ledger.Invalid("a node has at most %d packs of its own", maxPacks)
	}
	return packs.Set(w.tx, key, pack)
}
