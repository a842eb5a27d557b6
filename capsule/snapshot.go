package capsule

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
