package statecore

import (
	"encoding/json"
	"fmt"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/claim"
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
func (unknownDomain) Unwrap() error { return ErrInvalid }

// Pack returns the pack with a key.
func (v View) Pack(key string) (*claim.Pack, error) {
	if pack := claim.BuiltIn()[key]; pack != nil {
		return pack, nil
	}
	manifest, found, err := packTable.Get(v, key)
	if err != nil {
		return nil, err
	} else if !found {
		return nil, unknownDomain(key)
	}
	return claim.ParsePack(manifest)
}

// Packs lists the built-in packs, and then the others as they were registered.
func (v View) Packs() (packs []claim.Summary, _ error) {
	for _, key := range jsonv.Keys(claim.BuiltIn()) {
		packs = append(packs, claim.BuiltIn()[key].Summary())
	}
	records, err := table.Of[claim.Pack](packTable).List(v, "")
	for _, record := range records {
		packs = append(packs, record.Value.Summary())
	}
	return packs, err
}

// RegisterPack adds a pack from [claim.ParsePack]. A key keeps its content for
// good, or else a rule that names it could be met by a weaker proof.
func (tx *Tx) RegisterPack(pack *claim.Pack) error {
	key := pack.Key()
	known, taken, err := table.Of[*claim.Pack](packTable).Get(tx.View, key)
	if builtIn := claim.BuiltIn()[key]; builtIn != nil {
		known, taken = builtIn, true
	}
	if err != nil || taken && known.Digest() == pack.Digest() {
		return err
	} else if taken {
		return fmt.Errorf("%w: %s is already registered with other content; give this one a new version", ErrInvalid, key)
	}
	seqs, err := tx.seqs(`SELECT seq FROM records WHERE kind = ?`, string(packTable))
	if err != nil {
		return err
	} else if len(seqs) >= maxPacks {
		return fmt.Errorf("%w: a node has at most %d packs of its own", ErrInvalid, maxPacks)
	}
	return table.Of[*claim.Pack](packTable).Set(tx, key, pack)
}
