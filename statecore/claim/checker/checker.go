// Package checker verifies an exported proof. [Check] searches for nothing and trusts
// no step: it hashes each entry again, and holds each step to the pack.
//
// It shares the formats with the prover and none of its reasoning, so a fault in
// one shows as a disagreement. What it cannot see is the rest of the ledger: that
// no other claim contradicted this one, and what was current, is the node's word.
package checker

import (
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/claim"
)

type checker struct {
	packs   map[string]*claim.Pack // by digest
	entries map[string]claim.Entry // by hash
	proved  map[string]*claim.Record
	used    map[string]bool // digests and hashes
}

// Check returns the exported claim and its proof, if the proof holds.
func Check(x *claim.Export) (*claim.Record, error) {
	c := &checker{
		packs: map[string]*claim.Pack{}, entries: map[string]claim.Entry{},
		proved: map[string]*claim.Record{}, used: map[string]bool{},
	}
	for _, given := range x.Packs {
		manifest, _ := jsonv.Marshal(given) // it was read from JSON
		pack, err := claim.ParsePack(manifest)
		if err != nil {
			return nil, fmt.Errorf("one of its packs is invalid: %w", err)
		}
		if own := claim.BuiltIn()[pack.Key()]; own != nil && own.Digest() != pack.Digest() {
			return nil, fmt.Errorf("its %s is not the built-in pack of that name", pack.Key())
		}
		c.packs[pack.Digest()] = pack
	}
	if len(x.Entries) == 0 {
		return nil, errors.New("it has no entries")
	}
	for _, e := range x.Entries {
		c.entries[hash(x.Ledger, e)] = e
	}
	r, err := c.claim(hash(x.Ledger, x.Entries[0]))
	switch {
	case err != nil:
		return nil, err
	case r.Claim.ID != x.ClaimID:
		return nil, errors.New("its first entry is another claim")
	case len(c.used) != len(x.Packs)+len(x.Entries):
		return nil, errors.New("it has an entry or a pack that the proof does not use")
	}
	return r, nil
}

func hash(ledgerID string, e claim.Entry) string {
	link := chain.Entry{Namespace: e.Namespace, Seq: e.Seq, Prev: e.Prev, Kind: e.Kind, Time: e.Nanos, Salt: e.Salt, Payload: e.Payload}
	link.Seal(ledgerID)
	return hex.EncodeToString(link.Hash)
}

// claim checks the entry with a hash. Entries cite by hash, so they cannot form a cycle.
func (c *checker) claim(commit string) (*claim.Record, error) {
	if r := c.proved[commit]; r != nil {
		return r, nil
	}
	e, r := c.entries[commit], new(claim.Record)
	if e.Kind != "claim" || jsonv.Unmarshal(e.Payload, r) != nil {
		return nil, fmt.Errorf("entry %d is not a claim", e.Seq)
	}
	pack := c.packs[r.Proof.Pack]
	if pack == nil || pack.Key() != r.Claim.Domain {
		return nil, fmt.Errorf("claim %.40s: the pack that it was proved under is not there", r.Claim.ID)
	}
	if r.Claim.Namespace != e.Namespace {
		return nil, fmt.Errorf("claim %.40s is in the chain of another namespace", r.Claim.ID)
	}
	c.used[commit], c.used[r.Proof.Pack] = true, true
	if err := (&derivation{checker: c, Record: r, pack: pack, seq: e.Seq}).check(); err != nil {
		return nil, fmt.Errorf("claim %.40s: %w", r.Claim.ID, err)
	}
	r.Claim.Commit, r.Claim.Seq = commit, e.Seq
	r.Proof.Stamp, c.proved[commit] = r.Claim.Stamp, r
	return r, nil
}

type condition struct {
	holds   bool
	failure string
}

func all(conditions ...condition) error {
	for _, c := range conditions {
		if !c.holds {
			return errors.New(c.failure)
		}
	}
	return nil
}
