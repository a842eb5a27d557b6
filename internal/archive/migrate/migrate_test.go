package migrate

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	mt "github.com/thymus-network/thymus/internal/testkit/migratetest"
)

type files = map[string][]byte

const segment1 = "wal/00000001.wal"

func put(id string, ms int) []byte { return mt.Put(mt.Object(id, ms, ms)) }

func read(t *testing.T, f files) *Source {
	return testkit.Must(Read(t.Context(), mt.Write(t.TempDir(), f)))
}

func fromSegment(t *testing.T, data []byte) *Source {
	r := newReader()
	testkit.OK(r.segment(t.Context(), "log", data))
	return r.finish()
}

// story lists each change as id=body or -id, with its time.
func story(s *Source) string {
	var told []string
	for _, c := range s.Changes {
		what := c.ID + "=" + string(c.Body)
		if c.Delete {
			what = "-" + c.ID
		}
		told = append(told, fmt.Sprint(what, "@", c.Time.Sub(mt.At(0))))
	}
	return strings.Join(told, " ")
}

func TestEveryFieldAndKind(t *testing.T) {
	o := mt.Object("a", 1500, mt.Fields{"big": uint64(math.MaxUint64), "low": math.MinInt64, "f": []any{1.0, 0.1, 1e300, nil, "<é>"}})
	o["tags"], o["ttl_seconds"], o["parents"], o["cause"] = mt.Fields{"k": "v"}, 60, []string{"p"}, mt.Fields{"actor": "me", "note": nil}
	log := mt.Put(o)
	for _, kind := range []string{
		"LeaseAcquire", "LeaseRenew", "LeaseRelease", "Idempotency", "ClaimAssert", "ProofStore", "ClaimRetract", "ChallengeRecord",
	} {
		log = append(log, mt.Record(kind, 0, mt.Fields{"ns": "app", "token": 1})...)
	}
	for n := range 2 {
		log = append(log, mt.Record("InvariantSet", 0, mt.Fields{"ns": "app", "spec": mt.Fields{"n": n}})...)
	}
	s := read(t, files{segment1: log})
	testkit.Equal(t, "changes", string(testkit.Must(json.Marshal(s.Changes))),
		`[{"ns":"app","id":"a","ts":"2025-03-02T00:00:01.5Z","type":"task",`+
			`"body":{"big":18446744073709551615,"f":[1.0,0.1,1e+300,null,"\u003cé\u003e"],"low":-9223372036854775808},`+
			`"tags":{"k":"v"},"ttl_seconds":60,"parents":["p"],"cause":{"actor":"me"}}]`)
	testkit.Equal(t, "spec", string(s.Invariants["app"]), `{"n":1}`)
	testkit.Equal(t, "report", s.Report, Report{Left: Left{Leases: 3, IdempotencyKeys: 1, Claims: 4}})
}

func TestOrder(t *testing.T) {
	second := mt.Object("a", 2, 2)
	second["prev_commit"] = "a@1"
	for name, c := range map[string]struct {
		files   files
		want    string
		retimed int
		old     int
	}{
		"a delete within the second of its puts": {
			files: files{segment1: slices.Concat(put("a", 1200), mt.Delete("a", 1300), put("a", 1400))},
			want:  "a=1200@1.2s -a@1.200000001s a=1400@1.4s",
		},
		"puts logged out of order": {files: files{segment1: slices.Concat(mt.Put(second), put("a", 1))}, want: "a=1@1ms a=2@2ms"},
		"a clock set back": {
			files: files{segment1: slices.Concat(put("a", 9), put("a", 1))}, want: "a=9@9ms a=1@9.000001ms", retimed: 1,
		},
		"a trimmed log": {
			files: files{
				"manifest.json":        []byte(`{"current_snapshot":null,"segments":[{"name":"00000001.wal"},{"name":"00000002.wal"}]}`),
				"snapshots/snap-A.zst": mt.Snapshot(mt.Object("kept", 1, 1), mt.Object("gone", 2, 2)),
				"snapshots/snap-B.zst": mt.Snapshot(mt.Object("kept", 3, 3), mt.Object("both", 4, 4), mt.Object("late", 5, 5)),
				"wal/00000002.wal":     slices.Concat(put("both", 4), mt.Delete("late", 6)),
				"wal/00000003.wal":     put("both", 7),
			},
			want: "kept=1@1ms kept=3@3ms both=4@4ms late=5@5ms -late@5.000001ms both=7@7ms", old: 1,
		},
	} {
		s := read(t, c.files)
		testkit.Equal(t, name, story(s), c.want)
		testkit.Equal(t, name, s.Report, Report{Retimed: c.retimed, Left: Left{Superseded: c.old}})
	}
}

func TestEveryCutIsATornTail(t *testing.T) {
	first, last := put("a", 1), put("b", 2)
	tails := [][]byte{make([]byte, 4096)}
	for n := 1; n < len(last); n++ {
		tails = append(tails, last[:n])
	}
	for _, tail := range tails {
		s := fromSegment(t, slices.Concat(first, tail))
		if story(s) != "a=1@1ms" || len(s.Damaged) != 0 || len(s.Torn) != 1 || s.Torn[0].Offset != int64(len(first)) {
			t.Fatalf("a tail of %d bytes: %s, %+v", len(tail), story(s), s.Report)
		}
	}
}

func TestEveryChangedByteIsDamage(t *testing.T) {
	first, middle := put("a", 1), put("b", 2)
	for rest, want := range map[string]string{"": "a=1@1ms", string(put("c", 3)): "a=1@1ms c=3@3ms"} {
		for i := range middle {
			log := slices.Concat(first, middle, []byte(rest))
			log[len(first)+i] ^= 0x40
			s := fromSegment(t, log)
			if story(s) != want || len(s.Torn) != 0 || len(s.Damaged) != 1 || s.Damaged[0].Offset != int64(len(first)) {
				t.Fatalf("byte %d: %s, %+v", i, story(s), s.Report)
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	snapshot := mt.Snapshot(mt.Object("a", 1, 1))
	for want, f := range map[string]files{
		"00000001.wal, offset 0: the record is cut short": {
			segment1: slices.Concat(put("a", 1)[:9], make([]byte, 21), []byte{0, 9, 0, 0}, put("b", 2)),
		},
		`unknown kind "Merge"`:     {segment1: mt.Record("Merge", 0, nil)},
		"JSON has no number NaN":   {segment1: mt.Put(mt.Object("a", 1, math.NaN()))},
		"an AgentState object has": {segment1: mt.Put(mt.Fields{"ns": "app"})},
		"manifest.json, offset 0":  {segment1: nil, "manifest.json": []byte("{")},
		"00000001.wal, offset 0: the manifest names": {
			"wal/00000002.wal": nil, "manifest.json": []byte(`{"segments":[{"name":"00000001.wal"}]}`),
		},
		"s.zst, offset 0: the manifest names": {segment1: nil, "manifest.json": []byte(`{"current_snapshot":"s.zst"}`)},
		"the rest cannot be read":             {"snapshots/s.zst": snapshot[:len(snapshot)-9]},
	} {
		if got := fmt.Sprint(read(t, f).Damaged); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	_, err := Read(t.Context(), filepath.Join(mt.Write(t.TempDir(), files{segment1: nil}), "wal"))
	testkit.WantError(t, err, "DATA_DIR itself")
}

func TestDumps(t *testing.T) {
	objects := []mt.Fields{mt.Object("b", 2, nil), mt.Object("a", 1, 1)}
	plain := mt.Dump(objects...)
	windows := append([]byte("\ufeff"), bytes.ReplaceAll(plain, []byte("\n"), []byte("\r\n\r\n"))...)
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	testkit.Must(z.Write(windows))
	testkit.OK(z.Close())
	dump := func(data []byte) (*Source, error) {
		return Read(t.Context(), filepath.Join(mt.Write(t.TempDir(), files{"dump": data}), "dump"))
	}
	for name, data := range (files{
		"plain": plain, "no last newline": bytes.TrimSpace(plain), "twice": slices.Concat(plain, plain),
		"windows": windows, "gzip": zipped.Bytes(), "zstd": mt.Snapshot(objects...),
	}) {
		s := testkit.Must(dump(data))
		testkit.Equal(t, name, story(s), "a=1@1ms b=null@2ms")
		testkit.Equal(t, name, s.Report, Report{})
	}

	s := testkit.Must(dump(slices.Concat(plain, []byte("{\"id\n"), plain, bytes.Repeat([]byte("x"), maxRecord+1))))
	if len(s.Damaged) != 2 || s.Damaged[0].Line != 3 || s.Damaged[0].Offset != int64(len(plain)) ||
		!strings.Contains(s.Damaged[1].Reason, "16 MiB") {
		t.Errorf("got %+v", s.Damaged)
	}
	_, err := dump(bytes.Repeat([]byte("a,b\n"), maxBadLines))
	testkit.WantError(t, err, "does not look like an AgentState dump", "line 1")
}

// Any bytes, as a segment, as a record's body or as a dump, give changes that can be restored in order.
func FuzzRead(f *testing.F) {
	record := put("a", 1)
	f.Add(slices.Concat(record, mt.Delete("a", 1), record[:40]))
	f.Add(record[headerSize : len(record)-trailerSize])
	f.Add(mt.Dump(mt.Object("a", 1, 1), mt.Object("a", 1, 2)))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := newReader()
		testkit.OK(r.segment(t.Context(), "log", data))
		if len(data) > 0 && len(r.objects)+len(r.Invariants)+len(r.Torn)+len(r.Damaged) == 0 && r.Left == (Left{}) {
			t.Fatal("the segment was skipped silently")
		}
		testkit.OK(r.segment(t.Context(), "log", mt.Frame(1, 0, data)))
		if r.lines(t.Context(), "dump", bytes.NewReader(data), func(v version) { r.history(v.Change).snapshot(v, true) }) != nil {
			return
		}
		last := map[objectKey]time.Time{}
		for _, c := range r.finish().Changes {
			key := objectKey{c.Namespace, c.ID}
			if !c.Time.After(last[key]) || !c.Delete && !json.Valid(c.Body) {
				t.Fatalf("%+v follows %v", c, last[key])
			}
			last[key] = c.Time
		}
	})
}
