package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

var transcripts = flag.String("sessions", os.Getenv("SESSIONS"), "a `directory` with a folder of real agents' transcripts for each project")

// diskUse records real sessions as the hooks would, and compares the file with one that has each payload whole.
func diskUse(l *lab) (rows []row) {
	if *transcripts == "" {
		return []row{{work: "disk for real sessions", ours: "not measured: set SESSIONS"}}
	}
	var total [2]int64
	calls := 0
	for _, project := range must(os.ReadDir(*transcripts)) {
		dir := l.scratch()
		store := must(statecore.Create(dir))
		recorded := 0
		paths := must(filepath.Glob(filepath.Join(*transcripts, project.Name(), "*")))
		fuller := hookResults(paths)
		for run, err := range repro.Read(paths...) {
			check(err)
			recorded += record(store, run, fuller)
		}
		check(store.Close())
		sizes := [2]int64{must(os.Stat(filepath.Join(dir, "ledger.db"))).Size(), sizeWhole(dir)}
		rows = append(rows, sizeRow("disk for a call, in "+project.Name(), sizes, recorded, target{}))
		total[0], total[1], calls = total[0]+sizes[0], total[1]+sizes[1], calls+recorded
	}
	return append(rows, sizeRow(fmt.Sprintf("disk for a call, over all %d", calls), total, calls, atMost(0.25)))
}

func sizeRow(work string, sizes [2]int64, calls int, t target) row {
	perCall := func(size int64) string { return fmt.Sprintf("%.1f KB", float64(size)/float64(calls)/1000) }
	return row{work, perCall(sizes[0]), "each payload whole: " + perCall(sizes[1]), float64(sizes[0]) / float64(sizes[1]), t}
}

// hookResults returns, by call id, what Claude Code gives its hook. That is more than the model gets, such as the whole of an edited file.
func hookResults(paths []string) map[string]any {
	results := map[string]any{}
	for _, path := range paths {
		for line := range bytes.Lines(must(os.ReadFile(path))) {
			var r struct {
				ToolUseResult any
				Message       struct {
					Content []struct {
						ID string `json:"tool_use_id"`
					}
				}
			}
			if json.Unmarshal(line, &r) == nil && r.ToolUseResult != nil && len(r.Message.Content) > 0 {
				results[r.Message.Content[0].ID] = r.ToolUseResult
			}
		}
	}
	return results
}

// record sends each call, and then its result. It returns how many calls there were.
func record(store *statecore.Store, run event.Run, fuller map[string]any) (calls int) {
	const ns = statecore.DefaultNamespace
	sent := map[string]event.Event{}
	for _, e := range run.Events {
		e.Run = run.Name
		call, awaited := sent[e.CallID]
		switch {
		case e.Op == event.Message && e.Role == "user":
			check(store.Witness(background, ns, e))
		case e.Op == event.Call:
			if _, err := store.Attempt(background, ns, e); err == nil {
				sent[e.CallID] = e
				calls++
			}
		case e.Op == event.Result && awaited:
			call.Result, call.Returned, call.Error = e.Result, e.Returned, e.Error
			if full := fuller[e.CallID]; full != nil && e.Error == "" {
				call.Result = full
			}
			check(store.Witness(background, ns, call))
		}
	}
	return calls
}

// sizeWhole writes the entries again, in order, with their payloads whole, and returns the size of the file without the pieces.
func sizeWhole(dir string) int64 {
	path := filepath.Join(dir, "ledger.db")
	db := must(sql.Open("sqlite", "file:"+path+"?_pragma=synchronous(off)"))
	defer db.Close()
	db.SetMaxOpenConns(1)
	source := must(ledger.OpenToRead(background, path))
	must(db.Exec(`BEGIN; CREATE TABLE whole AS SELECT * FROM entries LIMIT 0; CREATE UNIQUE INDEX whole_key ON whole (ns, seq)`))
	check(source.View(background, func(r ledger.Reader) error {
		for e, err := range r.EntriesAfter(0) {
			check(err)
			must(db.Exec(`INSERT INTO whole VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
				e.Namespace, e.Seq, e.Prev, e.Kind, e.Time, e.Salt, e.Commitment, e.Hash, string(e.Payload)))
		}
		return nil
	}))
	check(source.Close())
	must(db.Exec(`DROP TABLE entries; DROP TABLE pieces; COMMIT`))
	var size int64
	check(db.QueryRow(`SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).
		Scan(&size))
	return size
}
