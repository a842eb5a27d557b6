package capsule_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

var update = flag.Bool("update", false, "write the vectors that are missing from testdata")

var (
	key, otherKey = capsule.SeededKey(1), capsule.SeededKey(2)
	sound         = testkit.Must(capsule.Seal(testkit.Capsule(), key))
)

// resigned is the sound capsule with its payload's text changed, and well signed.
func resigned(old, with string, by *capsule.Key) []byte {
	if !bytes.Contains(sound.Payload, []byte(old)) {
		panic("the payload lacks " + old)
	}
	return capsule.SignPayload(bytes.Replace(sound.Payload, []byte(old), []byte(with), 1), by)
}

func class(err error) string {
	switch {
	case errors.Is(err, capsule.ErrInvalid):
		return "invalid"
	case errors.Is(err, capsule.ErrUnsupported):
		return "unsupported"
	}
	return fmt.Sprint(map[bool]any{true: "valid", false: err}[err == nil])
}

// Each file's name starts with what must be said of it. Sealing is
// deterministic, so the files also freeze what this package writes.
func TestGoldenVectors(t *testing.T) {
	wide := testkit.Capsule()
	wide.Title = "Ünï <&> \"q\" \\ \n\x01\u2028 🙂"
	wide.Reproduction = testkit.Events(
		"op: call, tool: refund, args: {id: 340282366920938463463374607431768211455, n: 1.50}, result: null, ts: '2000-01-01T00:00:00.5Z'",
		"op: call, tool: refund, args: {id: 340282366920938463463374607431768211455}, context: {cwd: /a}")
	detector := testkit.Must(capsule.Seal(stuckTask("{field: body.status, eq: done}"), key))
	unsaved := testkit.Rule(`{name: unsaved, match: {does: delete}, when: "deletes().exists(f, !f.saved)"}`).Rule
	const removal = "op: call, tool: shell, args: {command: rm /a}"
	second := testkit.Must(capsule.Seal(capsule.Capsule{
		Title: "Work is deleted", Failure: capsule.Failure{Rule: unsaved}, Repair: []rules.Rule{unsaved},
		Reproduction: testkit.Events(removal),
		Regressions:  [][]event.Event{testkit.Events(removal + ", context: {files: [{path: /a, exists: true, in_git: true}]}")},
	}, key))
	understated := bytes.Replace(second.Payload, []byte(`"dialect":2`), []byte(`"dialect":1`), 1)
	unlabelled := bytes.Replace(detector.Payload, []byte(`"detector":true,`), nil, 1)
	vectors := map[string][]byte{
		"valid.plain":                      sound.Bytes,
		"valid.text-and-numbers":           testkit.Must(capsule.Seal(wide, key)).Bytes,
		"valid.two-signatures":             testkit.Must(capsule.Cosign(sound, otherKey)).Bytes,
		"unsupported.newer-format":         resigned(`"version":1`, `"version":2,"x":0`, key),
		"unsupported.newer-dialect":        resigned(`"dialect":1`, `"dialect":3`, key),
		"valid.higher-dialect-than-needed": resigned(`"dialect":1`, `"dialect":2`, key),
		"valid.effects":                    second.Bytes,
		"invalid.understated-dialect":      capsule.SignPayload(understated, key),
		"invalid.other-signer":             resigned(`{`, `{`, otherKey),
		"invalid.duplicate-key":            resigned(`"title":`, `"title":"x","title":`, key),
		"invalid.unknown-key":              resigned(`"title":`, `"script":"x","title":`, key),
		"invalid.white-space":              resigned(`"title":`, `"title": `, key),
		"invalid.wrong-fingerprint":        resigned(sound.Capsule.Fingerprint, strings.Repeat("0", 32), key),
		"invalid.wrong-scope":              resigned(`"scope":{"op":"call","tool":"refund"}`, `"scope":{"op":"call","tool":"other"}`, key),
		"invalid.broken-rule":              resigned(`calls(`, `exec(`, key),
		"valid.detector":                   detector.Bytes,
		"invalid.unlabelled-detector":      capsule.SignPayload(unlabelled, key),
		"invalid.false-detector":           resigned(`"dialect":`, `"detector":true,"dialect":`, key),
		"invalid.version-zero":             resigned(`"version":1`, `"version":0`, key),
		"invalid.revocation-instead":       testkit.Must(capsule.Revoke(sound.CID, key)).Bytes,
	}
	for name, made := range vectors {
		path := filepath.Join("testdata", name+".capsule")
		if _, err := os.Stat(path); err != nil && *update {
			testkit.OK(os.WriteFile(path, made, 0o644))
		}
		frozen := testkit.Must(os.ReadFile(path))
		testkit.Equal(t, name+" as made now", string(made), string(frozen))
		_, err := capsule.Open(frozen)
		want, _, _ := strings.Cut(name, ".")
		testkit.Equal(t, name, class(err), want)
	}
	testkit.Equal(t, "CID", sound.CID, "bafkr4ifjog7c2lgasxxnlxc5t6j5i47x3vkhp4nuay55eowdemdlrr6oya")
	testkit.Equal(t, "publisher", key.ID(), "did:key:z6Mkon3Necd6NkkyfoGoHxid2znGc59LU3K7mubaRcFbLfLX")
}

// stuckTask is a detector of tasks that run, and meet none of some predicates in time.
func stuckTask(ends ...string) capsule.Capsule {
	monitor := testkit.Rule(`{name: task-finishes, forall: {type: task}, leads_to: {
		if: {field: body.status, eq: running}, then: {eventually: {or: [` + strings.Join(ends, ", ") + `]}, within: 15m}}}`).Rule
	const running, done = "op: put, type: task, id: t, body: {status: running}", "op: put, type: task, id: t, body: {status: done}"
	return capsule.Capsule{
		Title: "A task is stuck", Failure: capsule.Failure{Rule: monitor}, Repair: []rules.Rule{monitor},
		Reproduction: testkit.Events(running), Regressions: [][]event.Event{testkit.Events(running, done)},
	}
}

func TestAnyChangedByteIsInvalid(t *testing.T) {
	t.Parallel()
	for _, whole := range [][]byte{sound.Bytes, testkit.Must(capsule.Cosign(sound, otherKey)).Bytes} {
		for i, was := range whole {
			for _, now := range []byte{was ^ 1, was ^ 0x20, ' '} {
				damaged := slices.Clone(whole)
				damaged[i] = now
				if s, err := capsule.Open(damaged); s != nil || class(err) != "invalid" {
					t.Fatalf("with byte %d changed from %q to %q: %v", i, was, now, err)
				}
			}
			if _, err := capsule.Open(whole[:i]); class(err) != "invalid" {
				t.Fatalf("cut to %d bytes: %v", i, err)
			}
		}
	}
}

func TestLayoutOfTheFileDoesNotMatter(t *testing.T) {
	var pretty bytes.Buffer
	testkit.OK(json.Indent(&pretty, sound.Bytes, "", "\t"))
	opened := testkit.Must(capsule.Open([]byte("\ufeff" + strings.ReplaceAll(pretty.String(), "\n", "\r\n") + "\r\n")))
	testkit.Equal(t, "CID and bytes", []string{opened.CID, string(opened.Bytes)}, []string{sound.CID, string(sound.Bytes)})
}

func TestLimitsOnBothSides(t *testing.T) {
	for name, limit := range map[string]struct {
		most int
		set  func(c *capsule.Capsule, n int)
	}{
		"events":  {capsule.MaxEvents, func(c *capsule.Capsule, n int) { c.Reproduction = slices.Repeat(c.Reproduction[:1], n-2) }},
		"title":   {capsule.MaxText, func(c *capsule.Capsule, n int) { c.Title = strings.Repeat("é", n) }},
		"message": {capsule.MaxText, func(c *capsule.Capsule, n int) { c.Repair[0].Message = strings.Repeat("é", n) }},
		"rules": {capsule.MaxRules, func(c *capsule.Capsule, n int) {
			c.Repair = slices.Repeat(c.Repair, n)
			for i := range c.Repair {
				c.Repair[i].Name = fmt.Sprint("r", i)
			}
		}},
		"rules and predicates": {capsule.MaxConditions, func(c *capsule.Capsule, n int) {
			var ends []string
			for i := range n - 4 {
				ends = append(ends, fmt.Sprintf("{field: body.status, eq: %d}", i))
			}
			c.Repair = append(stuckTask(ends[:20]...).Repair, stuckTask(ends[20:]...).Repair...)
			c.Repair[1].Name = "other"
		}},
		"levels deep": {capsule.MaxDepth, func(c *capsule.Capsule, n int) {
			c.Reproduction[0].Result = 0
			for range n - 3 {
				c.Reproduction[0].Result = []any{c.Reproduction[0].Result}
			}
		}},
		"bytes": {capsule.MaxPayload, func(c *capsule.Capsule, n int) {
			c.Reproduction[0].Result = "done" + strings.Repeat("x", n-len(sound.Payload))
		}},
	} {
		at, past := testkit.Capsule(), testkit.Capsule()
		limit.set(&at, limit.most)
		limit.set(&past, limit.most+1)
		s, err := capsule.Seal(at, key)
		for n := byte(2); n <= capsule.MaxSignatures && err == nil; n++ {
			s, err = capsule.Cosign(s, capsule.SeededKey(n))
		}
		testkit.Equal(t, name+" at the limit", class(err), "valid")
		_, err = capsule.Seal(past, key)
		testkit.WantError(t, err, "invalid capsule", name)
	}
	_, err := capsule.Open(append(bytes.Repeat([]byte(" "), capsule.MaxSize), sound.Bytes...))
	testkit.WantError(t, err, "larger than the limit")
	bare := testkit.Capsule()
	bare.Regressions = [][]event.Event{}
	_, err = capsule.Seal(bare, key)
	testkit.WantError(t, err, "at least one regression")
}

func TestFingerprintIsSharedAcrossPublishers(t *testing.T) {
	c := testkit.Capsule()
	c.Failure.Rule.Name, c.Failure.Rule.When = "other", "calls('refund')\n.exists(c, c.args.id==args.id) // again"
	other := testkit.Must(capsule.Seal(c, otherKey))
	testkit.Equal(t, "same fingerprint, same CID", []bool{other.Capsule.Fingerprint == sound.Capsule.Fingerprint, other.CID == sound.CID},
		"[true false]")
}

func TestRevocation(t *testing.T) {
	made := testkit.Must(capsule.Revoke(sound.CID, key))
	opened := testkit.Must(capsule.OpenDocument(made.Bytes)).(*capsule.Revocation)
	testkit.Equal(t, "revocation", []any{opened.Revokes, opened.Publisher}, []any{sound.CID, key.ID()})
	kind := bytes.Index(made.Bytes, []byte("revocation+json"))
	for i := range made.Bytes {
		damaged, want := slices.Clone(made.Bytes), "invalid"
		damaged[i] ^= 1
		if i >= kind && i < kind+len("revocation") {
			want = "unsupported" // it could be a kind of a later release
		}
		if _, err := capsule.OpenDocument(damaged); class(err) != want {
			t.Fatalf("with byte %d changed: %v", i, err)
		}
	}
	_, err := capsule.Revoke("bafkreigh2akiscaildc", key)
	testkit.WantError(t, err, "not a capsule's CID")
}

func TestKeysAndIDs(t *testing.T) {
	fresh := capsule.NewKey()
	testkit.Equal(t, "a key read back", testkit.Must(capsule.ParseKey(fresh.PEM())).ID(), fresh.ID())
	testkit.Equal(t, "an ID without its prefix",
		testkit.Must(capsule.ParseID(" "+strings.TrimPrefix(string(fresh.ID()), "did:key:")+"\r\n")), fresh.ID())
	for _, bad := range []string{"", "12D3KooWA", string(fresh.ID())[:40], string(fresh.ID()) + "1"} {
		_, err := capsule.ParseID(bad)
		testkit.WantError(t, err, "not a publisher's ID")
	}
}

// The payload is signed afresh, so that the fuzzer gets past the signature.
func FuzzOpen(f *testing.F) {
	f.Add(sound.Payload)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, envelope := range [][]byte{data, capsule.SignPayload(data, key)} {
			if s, err := capsule.Open(envelope); err == nil {
				testkit.Equal(t, "sealed again", testkit.Must(capsule.Seal(s.Capsule, key)).CID, s.CID)
			}
		}
	})
}
