package audit_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/archive/audit"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/claimtest"
	"github.com/thymus-network/thymus/statecore"
)

// spliced replaces a stretch of a file. Keys and salts differ in each process,
// so a whole file would be no use as a seed.
func spliced(file string, at, cut uint16, with string) string {
	start := int(at) % (len(file) + 1)
	return file[:start] + with + file[min(start+int(cut), len(file)):]
}

func FuzzVerify(f *testing.F) {
	n := newNode(f)
	export := n.export("")
	for at := 0; at < len(export); at += 200 {
		f.Add(uint16(at), uint16(1), `","seq":1e9,"payload":null,"x":"`)
	}
	f.Add(uint16(0), uint16(0), "\ufeff")
	f.Fuzz(func(t *testing.T, at, cut uint16, with string) {
		text := spliced(export, at, cut, with)
		v, err := audit.Verify(strings.NewReader(text), n.key.ID(), nil)
		plain := strings.ReplaceAll(string(textfile.Decode([]byte(text))), "\r\n", "\n")
		if err == nil && (v.OK == (len(v.Breaks) > 0) || v.OK && strings.TrimSpace(plain) != strings.TrimSpace(export)) {
			t.Fatalf("%+v for %s", v, text)
		}
	})
}

func FuzzVerifyProof(f *testing.F) {
	s, key := claimtest.New(f), capsule.NewKey()
	s.Register("domain: d, version: v1, description: d")
	s.Put("p", "{n: 1}")
	r := s.Submit("domain: d/v1, assertion: {predicate: seen}, premises: [{kind: wal_state, role: seen, object_id: p}]")
	file := testkit.Must(statecore.Read(f.Context(), s.Store, func(v statecore.View) (json.RawMessage, error) {
		return audit.ExportProof(v, claimtest.Namespace, r.Claim.ID,
			func(s capsule.Statement) (*capsule.Checkpoint, error) { return capsule.SignCheckpoint(s, key) })
	}))
	f.Add(uint16(1), uint16(0), " ")
	f.Add(uint16(1), uint16(0), `"proof":null,`)
	f.Fuzz(func(t *testing.T, at, cut uint16, with string) {
		data := []byte(spliced(string(file), at, cut, with))
		if report, _ := audit.VerifyProof(data, key.ID()); report.OK {
			var compact bytes.Buffer
			testkit.OK(json.Compact(&compact, data))
			testkit.Equal(t, "what was accepted", compact.String(), string(file))
		}
	})
}
