package claimstore

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

const maxPacks = 256

// packTable has the manifests of the packs that are not built in, by key.
const packTable table.Of[json.RawMessage] = "domains"

// An unknownDomain is the key of a pack that the node does not have, in AgentState's words.
type unknownDomain string

func (key unknownDomain) Error() string {
	return fmt.Sprintf("unknown domain: %.200s", string(key))
}
func (unknownDomain) Unwrap() error { return ledger.ErrInvalid }

// Pack returns the pack with a key.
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
