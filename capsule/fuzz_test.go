package capsule_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
)

// refusal fails the test on an error that a node could not act on.
func refusal(t *testing.T, err error) {
	if err != nil && errors.Is(err, capsule.ErrInvalid) == errors.Is(err, capsule.ErrUnsupported) {
		t.Fatalf("%v must be either invalid or unsupported", err)
	}
}

func FuzzSignedPayload(f *testing.F) {
	for _, d := range statements() {
		f.Add(capsule.PayloadOf(d.Envelope()))
	}
	f.Add(sound.Payload)
	f.Add(testkit.Must(capsule.SignCheckpoint(capsule.Statement{Export: "e"}, key)).Payload)
	f.Fuzz(func(t *testing.T, payload []byte) {
		var opened []capsule.Kind
		for kind, keys := range map[capsule.Kind][]*capsule.Key{
			capsule.KindAttestation: {otherKey}, capsule.KindRevocation: {key}, capsule.KindRotation: {key, otherKey},
		} {
			envelope := capsule.SignAs(kind, payload, keys...)
			d, err := capsule.OpenDocument(envelope)
			refusal(t, err)
			if err == nil {
				opened = append(opened, kind)
				testkit.Equal(t, "its label", d.Label(), testkit.Must(capsule.Peek(envelope)))
			}
		}
		c, err := capsule.OpenCheckpoint(capsule.SignAs("checkpoint", payload, key), key.ID())
		refusal(t, err)
		if err == nil {
			opened = append(opened, "checkpoint")
			testkit.Equal(t, "signed again", testkit.Must(capsule.SignCheckpoint(c.Statement, key)).CID, c.CID)
		}
		if len(opened) > 1 {
			t.Errorf("one payload is each of %v", opened)
		}
	})
}

func FuzzOpenParcel(f *testing.F) {
	var file bytes.Buffer
	testkit.Must(capsule.WriteParcel(&file, func(yield func([]byte, error) bool) { yield(sound.Bytes, nil) }, true, key))
	_, manifest, _ := bytes.Cut(file.Bytes(), []byte("\n"))
	f.Add(file.Bytes())
	f.Add(capsule.PayloadOf(manifest))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, parcel := range [][]byte{data, slices.Concat(sound.Bytes, []byte("\r\n"), capsule.SignAs("manifest", data, key))} {
			m, envelopes, err := capsule.OpenParcel(parcel)
			refusal(t, err)
			if err == nil &&
				(m.Publisher != key.ID() || m.Documents != 1 || len(envelopes) != 1 || !bytes.Equal(envelopes[0], sound.Bytes)) {
				t.Fatalf("%+v, with %q, is not what was signed", m, envelopes)
			}
		}
	})
}
