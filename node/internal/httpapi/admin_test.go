package httpapi

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
)

func TestDumpAndChainCheckSeeStoredObjects(t *testing.T) {
	s := serve(t)
	s.expect("GET "+admin+"chain-verify", "", 200, `"ok":true`)
	s.put("a", "1")
	a, b := s.put("a", "2"), s.put("b", "3")
	elsewhere := s.expect("POST /v1/other/objects", object("c", "4"), 200, "")
	s = s.restart()
	s.expect("GET /admin/dump", "", 200, a.body+"\n"+b.body+"\n"+elsewhere.body)
	s.expect("GET "+admin+"chain-verify", "", 200, `{"breaks":[],"entries_checked":3,"namespace":"n","objects_checked":2,"ok":true}`)
}

func TestTheChainCheckReportsAnEditedBody(t *testing.T) {
	s := serve(t)
	s.put("a", `"genuine"`)
	s.stop()
	db := testkit.Must(sql.Open("sqlite", s.dir.Path(ledgerFile)))
	testkit.Must(db.Exec(`UPDATE entries SET payload = CAST(replace(payload, 'genuine', 'altered') AS BLOB) WHERE ns = 'n'`))
	testkit.OK(db.Close())
	r := s.restart().expect("GET "+admin+"chain-verify", "", 200, `"commit_seq":1`)
	testkit.Equal(t, "ok", r.field("ok"), false)
}

func TestTrimmingAfterASnapshotLosesNothing(t *testing.T) {
	s := serve(t)
	s.expect("GET /admin/manifest", "", 200, `"current_snapshot":null`)
	stale := s.expect("POST /admin/snapshot", "", 200, "").field("snapshot_id")
	first, second := s.put("a", "1"), s.put("a", "2")
	id := s.expect("POST /admin/snapshot", "", 200, `"last_seq":2`).field("snapshot_id")

	folder := s.dir.Path(datadir.Snapshots)
	testkit.Equal(t, "snapshots kept", len(testkit.Must(os.ReadDir(folder))), 1)
	unpacker := testkit.Must(zstd.NewReader(nil))
	defer unpacker.Close()
	testkit.Equal(t, "the snapshot", string(testkit.Must(unpacker.DecodeAll(testkit.Must(os.ReadFile(filepath.Join(folder, id))), nil))),
		second.body+"\n")

	s.expect("POST /admin/trim-wal", "", 400, `{"error":"missing snapshot_id"}`)
	s.expect("POST /admin/trim-wal?snapshot_id="+stale, "", 400, `{"error":"invalid request: snapshot id mismatch"}`)
	s.expect("POST /admin/trim-wal?snapshot_id="+id, "", 200, `{"deleted":[]}`)
	s = s.restart()
	s.expect("GET /admin/manifest", "", 200, `"current_snapshot":"`+id+`","last_seq":2`)
	s.expect("GET "+objects+"/a", "", 200, second.body)
	s.expect("GET "+objects+"/a?at="+first.field("ts"), "", 200, first.body)
}

func TestExplainMeasuresTheFilters(t *testing.T) {
	s := serve(t)
	for id, team := range map[string]string{"a": "x", "b": "x", "c": "y", "d": "y"} {
		s.put(id, `{"name":"`+id+`"}`, `"tags":{"team":"`+team+`"}`)
	}
	r := s.expect("POST /admin/explain-query",
		`{"ns":"n","filter":{"tags":{"team":"x"},"jsonpath":{"equals":{"$.name":"c"}}},"top_k_vec":{"field":"v","k":3}}`,
		200, `"io_reads":2`)
	testkit.Equal(t, "the plan", r.field("plan"), `[{"index":"tags","on":"tags","op":"filter","selectivity":0.5},`+
		`{"index":"none","on":"jsonpath","op":"filter","selectivity":0},{"algo":"exact","candidates":0,"field":"v","k":3,"op":"ann"}]`)
}

func TestMetricsCountWhatHappened(t *testing.T) {
	s := serve(t)
	s.put("a", "1")
	s.put("a", "2")
	s.expect("GET /metrics", "", 200, "wal_records_total 2\n")
	s.expect("GET /metrics", "", 200, "wal_fsync_total 2\n")
	s.do(query, `{}`)
	s.do("POST /admin/snapshot", "")
	for _, want := range []string{`agentstate_ops_total{op="put"} 2`, "query_planner_micros_count 1", `snapshot_total{result="ok"} 1`} {
		s.expect("GET /metrics", "", 200, want+"\n")
	}
	for line := range strings.Lines(s.expect("GET /metrics", "", 200, "storage_bytes_total{").body) {
		if strings.HasPrefix(line, "storage_bytes_total{") && strings.HasSuffix(line, " 0\n") {
			t.Errorf("nothing measured: %s", line)
		}
	}
}
