// Package migratetest writes AgentState's files, for tests to migrate.
package migratetest

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/thymus-network/thymus/internal/testkit"
)

// Fields are those of a record or an object.
type Fields = map[string]any

// At returns the time so many milliseconds into the tests' day.
func At(ms int) time.Time {
	return time.Date(2025, 3, 2, 0, 0, 0, 0, time.UTC).Add(time.Duration(ms) * time.Millisecond)
}

// Object returns a version of a task in the namespace "app", written at [At](ms).
func Object(id string, ms int, body any) Fields {
	return Fields{
		"id": id, "ns": "app", "type": "task", "body": body, "tags": Fields{}, "ttl_seconds": nil, "parents": []string{},
		"commit": fmt.Sprint(id, "@", ms), "ts": At(ms).Format(time.RFC3339Nano), "commit_seq": ms,
	}
}

func Put(object Fields) []byte { return Record("Put", 0, Fields{"ns": object["ns"], "obj": object}) }

// Delete returns the record of a delete in the namespace "app".
func Delete(id string, ms int) []byte { return Record("Delete", ms, Fields{"ns": "app", "id": id}) }

var kinds = []string{
	"Put", "Delete", "LeaseAcquire", "LeaseRenew", "LeaseRelease", "Idempotency",
	"InvariantSet", "ClaimAssert", "ProofStore", "ClaimRetract", "ChallengeRecord",
}

// Record returns a record of any kind. As in AgentState, floats are as short as they can be.
func Record(kind string, ms int, fields Fields) []byte {
	encoder := testkit.Must(cbor.CanonicalEncOptions().EncMode())
	return Frame(byte(slices.Index(kinds, kind)+1), ms, testkit.Must(encoder.Marshal(Fields{kind: fields})))
}

func Frame(kind byte, ms int, body []byte) []byte {
	record := append([]byte{'A', 'S', 'T', 'W', 1, kind}, make([]byte, 16)...)
	record = binary.BigEndian.AppendUint64(record, uint64(At(ms).Unix()))
	record = append(binary.BigEndian.AppendUint32(record, uint32(len(body))), body...)
	return binary.BigEndian.AppendUint32(record, crc32.Checksum(record, crc32.MakeTable(crc32.Castagnoli)))
}

// Dump returns objects, one a line.
func Dump(objects ...Fields) (text []byte) {
	for _, o := range objects {
		text = append(append(text, testkit.Must(json.Marshal(o))...), '\n')
	}
	return text
}

func Snapshot(objects ...Fields) []byte {
	return testkit.Must(zstd.NewWriter(nil)).EncodeAll(Dump(objects...), nil)
}

// Write makes files under dir, which it returns.
func Write(dir string, files map[string][]byte) string {
	for name, data := range files {
		path := filepath.Join(dir, name)
		testkit.OK(os.MkdirAll(filepath.Dir(path), 0o700))
		testkit.OK(os.WriteFile(path, data, 0o600))
	}
	return dir
}
