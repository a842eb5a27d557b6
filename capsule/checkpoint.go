package capsule

import (
	"errors"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/statecore"
)

// MaxCheckpoint is the size of the largest checkpoint, which has room for some
// 50,000 namespaces of the longest names.
const MaxCheckpoint = 16 << 20

const checkpointVersion = 1

// A Checkpoint is a node's verified word on where its ledger stood.
type Checkpoint struct {
	Signed
	Statement
}

type Statement struct {
	Version   int       `json:"version"`
	Publisher ID        `json:"publisher"`
	Time      time.Time `json:"time"` // by the node's own clock
	statecore.Checkpoint
	// Export is the digest of the lines before it, in the checkpoint that ends an export.
	Export string `json:"export,omitempty"`
}

// SignCheckpoint signs a statement, and fills in its version and publisher.
func SignCheckpoint(s Statement, key *Key) (*Checkpoint, error) {
	s.Version, s.Publisher = checkpointVersion, key.ID()
	data, err := signStatement(kindCheckpoint, s, key)
	if err != nil {
		return nil, err
	}
	return OpenCheckpoint(data, key.ID())
}

// OpenCheckpoint verifies a checkpoint, which only signer may have signed. Its
// errors are those of [Open].
func OpenCheckpoint(data []byte, signer ID) (*Checkpoint, error) {
	var header statement
	var s Statement
	signed, err := verify(kindCheckpoint, data)
	if err == nil {
		err = signed.header(&header, &header.Publisher)
	}
	switch {
	case err != nil:
	case header.Publisher != signer:
		err = fmt.Errorf("it is signed by %s, not by %s", header.Publisher, signer)
	case header.Version > checkpointVersion:
		return nil, &checkpointError{ErrUnsupported, fmt.Errorf("it has format %d; upgrade thymus", header.Version)}
	case header.Version < 1 || len(signed.Signers) > 1:
		err = errors.New("it must have a version of at least 1, and one signature")
	default:
		err = decodeExactly(signed.Payload, &s)
	}
	if err != nil {
		return nil, &checkpointError{ErrInvalid, err}
	}
	return &Checkpoint{signed, s}, nil
}

// A checkpointError is of one of the package's kinds, whose own words are about capsules.
type checkpointError struct{ kind, cause error }

func (e *checkpointError) Error() string { return "the checkpoint is refused: " + e.cause.Error() }
func (e *checkpointError) Unwrap() error { return e.kind }

const kindSnapshot Kind = "snapshot"

// A Notary signs snapshots' manifests with whichever key it returns at the time.
type Notary func() *Key

// Sign returns a manifest in a DSSE envelope.
func (n Notary) Sign(manifest []byte) ([]byte, error) { return sign(kindSnapshot, manifest, n()) }

// Open verifies an envelope against the key that it names, and returns the manifest.
func (Notary) Open(seal []byte) ([]byte, error) {
	signed, err := verify(kindSnapshot, seal)
	return signed.Payload, err
}
