package audit

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/claim/checker"
)

const (
	proofFormat  = "thymus-proof"
	proofVersion = 1
)

// A proofFile is an exported proof, and a checkpoint that signs its digest.
type proofFile struct {
	Format     string          `json:"format"`
	Version    int             `json:"version"`
	Proof      json.RawMessage `json:"proof"`
	Checkpoint json.RawMessage `json:"checkpoint"`
}

func proofDigest(compact []byte) string {
	sum := make([]byte, 32)
	blake3.DeriveKey("thymus proof export v1", compact, sum)
	return hex.EncodeToString(sum)
}

func ExportProof(v statecore.View, ns, id string, sign Signer) (json.RawMessage, error) {
	x, err := v.ExportProof(ns, id)
	if err != nil {
		return nil, err
	}
	// The node puts its name to nothing that the checker would refuse.
	if _, err := checker.Check(x); err != nil {
		return nil, fmt.Errorf("the stored proof does not hold (%w); run thymus verify", err)
	}
	proof, err := jsonv.Marshal(x)
	if err != nil {
		return nil, err
	}
	heads, err := v.Checkpoint(ns)
	if err != nil {
		return nil, err
	}
	signed, err := sign(capsule.Statement{Checkpoint: heads, Export: proofDigest(proof)})
	if err != nil {
		return nil, err
	}
	return jsonv.Marshal(proofFile{proofFormat, proofVersion, proof, signed.Bytes})
}

type ProofReport struct {
	// OK is set if the proof holds, and the claim stood when it was exported.
	OK       bool         `json:"ok"`
	Fault    string       `json:"problem,omitempty"` // why the file is refused; then nothing else is set
	Exported time.Time    `json:"exported,omitzero"`
	Status   claim.Status `json:"status,omitempty"` // at that time
	// Record is as it was when it was proved.
	*claim.Record
}

// VerifyProof checks a file from [ExportProof], in any layout. An error means
// that it is no such file, or of a newer format.
func VerifyProof(data []byte, signer capsule.ID) (ProofReport, error) {
	var file proofFile
	if err := jsonv.Unmarshal(data, &file); err != nil {
		return ProofReport{}, fmt.Errorf("it is not an exported proof: %w", err)
	}
	if file.Format != proofFormat {
		return ProofReport{}, errors.New("it is not a file from 'thymus claim export'")
	}
	if file.Version > proofVersion {
		return ProofReport{}, fmt.Errorf("it has format %d and this release reads up to %d; upgrade thymus", file.Version, proofVersion)
	}
	report, err := file.verify(data, signer)
	if errors.Is(err, capsule.ErrUnsupported) {
		return ProofReport{}, err
	}
	if err != nil {
		report = ProofReport{Fault: err.Error()}
	}
	return report, nil
}

func compact(data []byte) []byte {
	var b bytes.Buffer
	_ = json.Compact(&b, data) // it has been parsed, or is empty
	return b.Bytes()
}

func (file proofFile) verify(data []byte, signer capsule.ID) (r ProofReport, _ error) {
	if again, _ := jsonv.Marshal(file); file.Version != proofVersion || !bytes.Equal(again, compact(data)) {
		return r, errors.New("its outer keys were changed")
	}
	signed, err := capsule.OpenCheckpoint(file.Checkpoint, signer)
	if err != nil {
		return r, err
	}
	var x claim.Export
	proof := compact(file.Proof)
	if signed.Export != proofDigest(proof) {
		return r, errors.New("it was changed after it was signed")
	}
	if err := jsonv.Unmarshal(proof, &x); err != nil {
		return r, err
	}
	if x.Ledger != signed.Ledger {
		return r, errors.New("its checkpoint is of another ledger")
	}
	r = ProofReport{OK: x.Status == claim.Proved, Exported: signed.Time, Status: x.Status}
	r.Record, err = checker.Check(&x)
	return r, err
}
