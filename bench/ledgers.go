package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

var background = context.Background()

func (l *lab) sizes() (few, many int) { return 10_000, max(20_000, 1_000_000/l.shrink) }

// tasks returns a data directory with so many objects, of which each ten, far apart, share a tag.
func (l *lab) tasks(count int) string {
	return l.fixture(fmt.Sprint("tasks-", count), func(dir string) {
		store := must(statecore.Create(dir))
		for n := 0; n < count; {
			var batch []statecore.Write
			for ; n < count && len(batch) < 1000; n++ {
				e := must(event.Parse([]byte(`{"op":"put",` + task(int64(n))[1:])))
				e.Tags = map[string]string{"group": fmt.Sprint(n % (count / 10))}
				batch = append(batch, statecore.Write{Event: e})
			}
			must(store.Commit(background, statecore.DefaultNamespace, statecore.Terms{}, batch...))
		}
		check(store.Close())
	})
}

func (l *lab) store(dir string) *statecore.Store {
	store := must(statecore.Open(dir))
	l.cleanup(func() { check(store.Close()) })
	return store
}

func tagQuery(l *lab) []row {
	querying := func(among int) func() float64 {
		store, asked := l.store(l.tasks(among)), 0
		return func() float64 {
			return timed(2000, func(int) {
				asked++
				q := statecore.Query{Tags: map[string]string{"group": fmt.Sprint(asked * 7919 % (among / 10))}}
				check(store.View(background, func(v statecore.View) error {
					found, _, err := v.Query(statecore.DefaultNamespace, q)
					if err == nil && len(found) != 10 {
						err = fmt.Errorf("%v found %d objects", q.Tags, len(found))
					}
					return err
				}))
			})
		}
	}
	few, many := l.sizes()
	took := inTurns(l.rounds, querying(many), querying(few))
	return []row{timeRow(fmt.Sprintf("tag query for 10 objects among %d", many), fmt.Sprint("among ", few), took, atMost(2))}
}

type verified struct {
	Seconds float64
	Peak    int64
}

// verifyAlone verifies a ledger in a process of its own, whose memory is then that of verifying.
func verifyAlone(args []string) {
	store := must(statecore.Open(args[0]))
	defer store.Close()
	took := timed(1, func(int) {
		verify := func(v statecore.View) (statecore.Verification, error) { return v.Verify("") }
		if result := must(statecore.Read(background, store, verify)); !result.OK {
			panic(fmt.Sprint(result.Breaks))
		}
	})
	check(json.NewEncoder(os.Stdout).Encode(verified{took, memory(os.Getpid(), "VmHWM")}))
}

// scan reads every column of every row of some tables into Go values, and does nothing with them.
func scan(dir string, tables ...string) float64 {
	db := must(sql.Open("sqlite", "file:"+filepath.Join(dir, "ledger.db")+"?mode=ro"))
	defer db.Close()
	return timed(1, func(int) {
		for _, table := range tables {
			rows := must(db.Query("SELECT * FROM " + table))
			values := make([]any, len(must(rows.Columns())))
			for i := range values {
				values[i] = new(any)
			}
			for rows.Next() {
				check(rows.Scan(values...))
			}
			check(rows.Err())
		}
	})
}

func verify(l *lab) []row {
	few, many := l.sizes()
	verifying := func(count int) (v verified) {
		check(json.Unmarshal(output(self("verify", l.tasks(count))), &v))
		return v
	}
	var large verified
	took := inTurns(min(l.rounds, 3),
		func() float64 {
			large = verifying(many)
			return large.Seconds
		},
		func() float64 { return scan(l.tasks(many), "entries", "events", "versions", "current", "tags") },
		func() float64 { return scan(l.tasks(many), "entries") })
	small := verifying(few * 10)
	return []row{
		timeRow(fmt.Sprintf("verify of %d entries", many), "scan of all the rows that it checks", took, atMost(2)),
		timeRow("the same", "scan of the entries alone", []float64{took[0], took[2]}, atMost(2)),
		{"its peak memory", megabytes(large.Peak), fmt.Sprintf("of %d: %s", few*10, megabytes(small.Peak)),
			float64(large.Peak) / float64(small.Peak), atMost(1.2)},
	}
}

func startUp(l *lab) []row {
	few, many := l.sizes()
	starting := func(count int) func() float64 {
		dir := l.tasks(count)
		l.node(dir).stop() // the first start makes keys
		return func() float64 {
			var node server
			defer func() { node.stop() }()
			return timed(1, func(int) {
				node = l.node(dir)
				check(send("POST", node.API+"/v1/other/gate", `{"op":"call","tool":"ping"}`, 200))
			})
		}
	}
	took := inTurns(3*l.rounds, starting(many), starting(few))
	idle := l.node(l.tasks(many))
	time.Sleep(3 * l.period)
	return []row{
		timeRow(fmt.Sprintf("start-up to a first decision, %d entries", many), fmt.Sprint("with ", few), took, atMost(2)),
		memoryRow("memory when idle", memory(idle.pid, "VmRSS"), 100),
	}
}
