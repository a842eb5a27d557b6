package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

// asTest lets a lab stand for the test that a server belongs to.
type asTest struct {
	testing.TB
	*lab
}

func (asTest) Helper()                           {}
func (t asTest) Cleanup(undo func())             { t.cleanup(undo) }
func (asTest) Fatal(args ...any)                 { panic(fmt.Sprint(args...)) }
func (asTest) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (asTest) Skipf(format string, args ...any)  { panic(fmt.Sprintf(format, args...)) }
func (asTest) Logf(format string, args ...any)   { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// refundCall is the nth call, in one of many runs. Each is judged by a rule that looks back on its run.
func refundCall(n int64) string {
	return fmt.Sprintf(`{"op":"call","run":"run-%d","tool":"refund","args":{"order":"A%d","amount":25}}`, n/640*64+n%64, n)
}

const refundRule = `{name: once, match: {tool: refund}, when: 'calls("refund").exists(c, c.args.order == args.order)', message: Done.}`

// refundNode makes a data directory with that rule. Its ledger is on a server, if there is a URL.
func (l *lab) refundNode(url string) string {
	dir := l.scratch()
	if url != "" {
		check(os.WriteFile(filepath.Join(dir, "config.yaml"), []byte("database: "+url+"\n"), 0o600))
	}
	file := filepath.Join(dir, "rules.yaml")
	check(os.WriteFile(file, []byte(refundRule), 0o600))
	output(l.thymus(dir, "rule", "add", file))
	return dir
}

func onPostgreSQL(l *lab) (rows []row) {
	url := pgtest.Start(asTest{lab: l}, "fsync=on").URL("postgres")
	plain := must(pgxpool.New(background, url+"&pool_max_conns=64"))
	l.cleanup(plain.Close)
	must(plain.Exec(background, `CREATE TABLE plain (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, body text)`))

	shared, twin := l.refundNode(pgtest.Schema(url, "node")), l.scratch()
	check(os.CopyFS(twin, os.DirFS(shared)))
	writer := l.node(shared)
	follower, inFile := l.node(twin), l.node(l.refundNode(""))

	libraryURL := pgtest.Schema(url, "library")
	dir := l.refundNode(libraryURL)
	database := must(datadir.Dir(dir).Server(background, libraryURL, false))
	l.cleanup(database.Close)
	store := must(statecore.Lead(background, dir, database))
	l.cleanup(func() { check(store.Close()) })

	for turn, clients := range []int{64, 1} {
		// Each load has runs of its own.
		calls := func(side int, ask func(call string) error) *load {
			return &load{clients: clients, request: func(n int64) error { return ask(refundCall(n + int64(4*turn+side)*640e6)) }}
		}
		at := func(s server) func(string) error {
			return func(call string) error { return send(http.MethodPost, s.API+"/v1/default/gate", call, http.StatusOK) }
		}
		rates := l.rates(calls(0, at(writer)), calls(1, at(follower)), calls(2, at(inFile)),
			calls(3, func(call string) error {
				_, err := store.Gate(background, statecore.DefaultNamespace, must(event.Parse([]byte(call))))
				return err
			}),
			calls(0, func(call string) error {
				_, err := plain.Exec(background, `INSERT INTO plain (body) VALUES ($1)`, call)
				return err
			}))
		var aim target
		if clients == 64 {
			aim = atLeast(1)
		}
		work, oneRow := "gate decisions on PostgreSQL, "+term.Count(clients, "client"), "one-row transactions"
		rows = append(rows,
			rateRow(work+", over HTTP", oneRow, rates[0], rates[4], aim),
			rateRow("the same", "on SQLite", rates[0], rates[2], target{}),
			rateRow("the same, through a process that is not the writer", "at the writer", rates[1], rates[0], target{}),
			rateRow("the same, through the library", oneRow, rates[3], rates[4], aim))
	}
	return rows
}
