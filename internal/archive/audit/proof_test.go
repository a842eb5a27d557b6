package audit_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/archive/audit"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/claimtest"
	"github.com/thymus-network/thymus/statecore"
)

func TestAnyChangeToAnExportedProofIsRefused(t *testing.T) {
	s, key := claimtest.New(t), capsule.NewKey()
	s.Register("domain: d, version: v1, description: d")
	s.Put("p", `{text: "<é\u2028>", n: 12345678901234567890.0}`)
	r := s.Submit("domain: d/v1, assertion: {predicate: seen}, premises: [{kind: wal_state, role: seen, object_id: p}]")
	file := testkit.Must(statecore.Read(t.Context(), s.Store, func(v statecore.View) (json.RawMessage, error) {
		return audit.ExportProof(v, claimtest.Namespace, r.Claim.ID,
			func(s capsule.Statement) (*capsule.Checkpoint, error) { return capsule.SignCheckpoint(s, key) })
	}))
	var spaced bytes.Buffer
	testkit.OK(json.Indent(&spaced, file, "\r", "\t"))
	testkit.Equal(t, "in another layout", testkit.Must(audit.VerifyProof(spaced.Bytes(), key.ID())).OK, true)
	testkit.Equal(t, "under another key", testkit.Must(audit.VerifyProof(file, capsule.NewKey().ID())).OK, false)

	changed := [][]byte{slices.Concat([]byte(`{"proof":{},`), file[1:]), slices.Concat([]byte(`{"note":1,`), file[1:])}
	for i := range file {
		flipped := slices.Clone(file)
		flipped[i] ^= 1
		changed = append(changed, flipped)
	}
	for _, data := range changed {
		if report, _ := audit.VerifyProof(data, key.ID()); report.OK || report.Record != nil {
			t.Fatalf("accepted %s", data)
		}
	}
	_, err := audit.VerifyProof(bytes.Replace(file, []byte(`"version":1`), []byte(`"version":2`), 1), key.ID())
	testkit.WantError(t, err, "upgrade thymus")
}
