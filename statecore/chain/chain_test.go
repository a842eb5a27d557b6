package chain_test

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"testing"

	"github.com/thymus-network/thymus/statecore/chain"
)

// The vectors were computed from docs/audit.md by a separate program, and must never change.
func TestGoldenVectors(t *testing.T) {
	data, err := os.ReadFile("testdata/vectors.json")
	if err != nil {
		t.Fatal(err)
	}
	var vectors []struct {
		Ledger, NS, Prev, Kind, Salt, Payload, Commitment, Hash string
		Seq, Time                                               int64
	}
	if err := json.Unmarshal(data, &vectors); err != nil || len(vectors) == 0 {
		t.Fatalf("%d vectors, error %v", len(vectors), err)
	}
	for _, v := range vectors {
		e := chain.Entry{Namespace: v.NS, Seq: v.Seq, Kind: v.Kind, Time: v.Time, Payload: []byte(v.Payload)}
		e.Prev, _ = hex.DecodeString(v.Prev)
		e.Salt, _ = hex.DecodeString(v.Salt)
		e.Seal(v.Ledger)
		commitment, hash := hex.EncodeToString(e.Commitment), hex.EncodeToString(e.Hash)
		if commitment != v.Commitment || hash != v.Hash {
			t.Errorf("entry %d has commitment %s and hash %s, want %s and %s", v.Seq, commitment, hash, v.Commitment, v.Hash)
		}
	}
}
