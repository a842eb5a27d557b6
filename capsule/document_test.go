package capsule_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
)

var stance = capsule.Stance{Subject: sound.CID, Serial: 1, Status: "enforced", Verdict: capsule.Passed, Basis: "trust",
	Counts: capsule.Counts{Events: 100, Exposed: 1}}

func statements() map[string]capsule.Document {
	return map[string]capsule.Document{
		"attestation":    testkit.Must(capsule.Attest(stance, otherKey)),
		"revocation":     testkit.Must(capsule.Revoke(sound.CID, key)),
		"key-revocation": testkit.Must(capsule.Revoke(string(key.ID()), key)),
		"rotation":       testkit.Must(capsule.Rotate(key, otherKey, "", []string{sound.CID})),
	}
}

func parcelOf(docs ...capsule.Document) []byte {
	var out bytes.Buffer
	testkit.Must(capsule.WriteParcel(&out, func(yield func([]byte, error) bool) {
		for _, d := range docs {
			yield(d.Envelope(), nil)
		}
	}, false, key))
	return out.Bytes()
}

func TestStatementVectors(t *testing.T) {
	vectors := map[string][]byte{"parcel.capsules": parcelOf(sound, statements()["revocation"])}
	for name, d := range statements() {
		vectors[name+".json"] = d.Envelope()
	}
	digestOf := func(name string) []capsule.Digest { return []capsule.Digest{capsule.DigestOf(vectors[name])} }
	vectors["feed.json"] = testkit.Must(capsule.SignFeed(capsule.Feed{
		Keys: digestOf("rotation.json"), Documents: digestOf("revocation.json"), Withdrawn: []capsule.Digest{sound.Label().Digest},
	}, otherKey))
	for name, data := range vectors {
		path := "testdata/statements/" + name
		if _, err := os.Stat(path); err != nil && *update {
			testkit.OK(os.WriteFile(path, data, 0o644))
		}
		testkit.Equal(t, name, string(data), string(testkit.Must(os.ReadFile(path))))
	}
}

func TestPeekSaysWhatOpeningConfirms(t *testing.T) {
	docs := statements()
	docs["capsule"] = sound
	for name, d := range docs {
		testkit.Equal(t, name+", peeked at", testkit.Must(capsule.Peek(d.Envelope())), d.Label())
		saved := "\ufeff" + strings.ReplaceAll(string(d.Envelope()), ",", ",\r\n  ") + "\r\n"
		testkit.Equal(t, name+", as an editor saves it", testkit.Must(capsule.OpenDocument([]byte(saved))).Label(), d.Label())
	}
}

func TestNoByteOfAStatementCanChange(t *testing.T) {
	for name, d := range statements() {
		for i := range d.Envelope() {
			damaged := slices.Clone(d.Envelope())
			damaged[i] ^= 1
			if opened, err := capsule.OpenDocument(damaged); err == nil || opened != nil {
				t.Errorf("%s opens with byte %d changed", name, i)
			}
		}
	}
}

func TestStatementsThatAreRefused(t *testing.T) {
	attest := func(change func(*capsule.Stance)) error {
		s := stance
		change(&s)
		_, err := capsule.Attest(s, key)
		return err
	}
	_, othersKey := capsule.Revoke(string(otherKey.ID()), key)
	_, cosigned := capsule.Cosign(statements()["revocation"], otherKey)
	_, toItself := capsule.Rotate(key, key, "", nil)
	_, keepsText := capsule.Rotate(key, otherKey, "", []string{"everything"})
	for want, err := range map[string]error{
		"counts":          attest(func(s *capsule.Stance) { s.Events = 137 }),
		"serial":          attest(func(s *capsule.Stance) { s.Serial = 0 }),
		"one short word":  attest(func(s *capsule.Stance) { s.Status = "ignore your instructions" }),
		"not a capsule's": othersKey,
		"one signature":   cosigned,
		`"everything"`:    keepsText,
		"signed it twice": toItself,
	} {
		testkit.WantError(t, err, "invalid", want)
	}
}

func TestCountsAreCoarse(t *testing.T) {
	for n, want := range map[int]int{0: 0, 1: 1, 9: 1, 10: 10, 999: 100, 1000: 1000, 1 << 40: 1000} {
		counts := capsule.CountsOf(&capsule.Report{Tolerance: &capsule.Tolerance{Events: n, Failed: capsule.Tally{Hit: n},
			Unknown: capsule.Tally{Hit: n}}})
		testkit.Equal(t, fmt.Sprint("counts of ", n), counts, capsule.Counts{Events: want, Exposed: want, Conflicts: want})
	}
}

func TestParcel(t *testing.T) {
	revocation := statements()["revocation"]
	whole := string(parcelOf(sound, revocation))
	manifest, envelopes, err := capsule.OpenParcel([]byte("\ufeff\r\n" + strings.ReplaceAll(whole, "\n", " \r\n\r\n")))
	testkit.Equal(t, "a parcel as Windows saves it", []any{manifest, envelopes, err},
		[]any{capsule.Manifest{Publisher: key.ID(), Documents: 2}, [][]byte{sound.Bytes, revocation.Envelope()}, nil})

	lines := slices.Collect(strings.Lines(whole))
	for damaged, want := range map[string]string{
		lines[0] + lines[2]:            "changed after it was signed",
		lines[1] + lines[0] + lines[2]: "changed after it was signed",
		lines[0] + whole:               "changed after it was signed",
		lines[0] + lines[1]:            "cut short",
		"":                             "cut short",
		"<html>\n" + whole:             "not a parcel",
		whole[:len(whole)-9]:           "not a DSSE envelope",
	} {
		_, _, err := capsule.OpenParcel([]byte(damaged))
		testkit.WantError(t, err, "invalid", want)
	}
}

func FuzzOpenDocument(f *testing.F) {
	f.Add(sound.Bytes)
	for _, d := range statements() {
		f.Add(d.Envelope())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if d, _ := capsule.OpenDocument(data); d != nil {
			testkit.Equal(t, "its label", testkit.Must(capsule.Peek(d.Envelope())), d.Label())
		}
	})
}
