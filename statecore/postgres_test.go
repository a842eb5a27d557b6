package statecore_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

func TestAllOnPostgreSQL(t *testing.T) { pgtest.RunAgain(t) }

// An onServer test has a schema of its own.
type onServer struct {
	*pgtest.Server
	t   *testing.T
	url string
}

func (s onServer) lead() *node {
	return &node{t: s.t, Store: testkit.StoreOn(s.t, s.url, s.t.TempDir())}
}

// edit runs statements behind the store's back.
func (s onServer) edit(statements string) {
	_, schema, _ := strings.Cut(s.url, "search_path=")
	s.Exec("SET search_path = " + schema + ";" + statements)
}

func TestOnAServer(t *testing.T) {
	pgtest.OnlySQLite(t, "it starts a server of its own")
	t.Parallel()
	server := pgtest.Start(t)
	for name, test := range map[string]func(*testing.T, onServer){
		"a deposed writer is fenced":      testFencing,
		"verify names what was edited":    testEditsOnAServer,
		"a newer format is refused":       testNewerFormat,
		"files are sealed":                testSealedFiles,
		"commits wait for the disk":       testSynchronousCommit,
		"only an owner can erase":         testErasureNeedsTheOwner,
		"unfit places are refused":        testUnfitPlaces,
		"a pooler must keep sessions":     testPoolers,
		"every query answers as SQLite's": testQueriesAgree,
		"a write does not scan":           testWritesDoNotScan,
	} {
		t.Run(name, func(t *testing.T) { test(t, onServer{server, t, pgtest.Schema(server.URL("postgres"), name)}) })
	}
}

func testFencing(t *testing.T, s onServer) {
	ctx, old := t.Context(), s.lead()
	old.install(statecore.Installed{Rule: testkit.Rule(testkit.RefundOnce).Rule})
	old.gate("run: r, op: put, type: t, id: x, body: old")
	testkit.Must(old.Object(ctx, "default", "x"))
	other := testkit.Server(t, s.url)
	_, err := statecore.Lead(ctx, t.TempDir(), other)
	testkit.Equal(t, "a second writer is refused", errors.Is(err, ledger.ErrTaken), true)

	// The old one has not noticed yet, or else the test only repeats what a closed store does.
	s.Exec(fmt.Sprint("SELECT pg_terminate_backend(", testkit.Must(other.Look(ctx)).Writer, ", 60000)"))
	next := &node{t: t, Store: testkit.Must(statecore.Lead(ctx, t.TempDir(), other))}
	defer next.Close()
	next.expect("run: r, "+testkit.Refund("A"), rules.Allow)
	next.gate("op: put, type: t, id: x, body: new")

	if o, err := old.Object(ctx, "default", "x"); err == nil && o.Body != "new" {
		t.Errorf("the old writer reads %v", o.Body)
	}
	refund := testkit.Event("run: r, " + testkit.Refund("A"))
	if d, err := old.Preview(ctx, "default", refund); err == nil && d.Action == rules.Allow {
		t.Error("the old writer would allow a second refund")
	}
	if d, err := old.Gate(ctx, "default", refund); err == nil && d.Action == rules.Allow {
		t.Error("the old writer allows a second refund")
	}
	testkit.WantError(t, old.Files().Write(disk.File{Name: "late"}), "not stored")
	<-old.Term().Context().Done()
	testkit.Equal(t, "the chain", next.verify(), statecore.Verification{OK: true, Namespaces: 2, Entries: 4})
}

func testEditsOnAServer(t *testing.T, s onServer) {
	n := s.lead()
	for i := range 7 {
		n.gate(fmt.Sprint("run: r, op: put, type: t, id: o", i, ", body: 1, tags: {k: v}"))
	}
	s.edit(`UPDATE entries SET payload = payload || ' ' WHERE seq = 1; UPDATE entries SET time = time + 1 WHERE seq = 2;
		DELETE FROM tags WHERE seq = 3; UPDATE events SET subject = 'other' WHERE seq = 4; DELETE FROM entries WHERE seq = 6`)
	var named []int64
	for _, b := range n.verify().Breaks {
		named = append(named, b.Seq)
	}
	testkit.Equal(t, "named", named, "[1 2 3 4 6]")
}

func testNewerFormat(t *testing.T, s onServer) {
	testkit.OK(s.lead().Close())
	s.edit(`UPDATE meta SET value = '99' WHERE key = 'format'`)
	server := testkit.Server(t, s.url)
	_, err := statecore.Lead(t.Context(), t.TempDir(), server)
	testkit.WantError(t, err, "format 99", "upgrade")
	testkit.Equal(t, "the writer afterwards", testkit.Must(server.Look(t.Context())).Writer, 0)
	_, err = statecore.OpenToRead(t.Context(), t.TempDir(), server)
	testkit.WantError(t, err, "format 99")
}

func testSealedFiles(t *testing.T, s onServer) {
	const secret = "https://hooks.example.com/T0/B1/key"
	files := s.lead().Files()
	testkit.OK(files.Write(disk.File{Name: "a/url", Data: []byte(secret)}, disk.File{Name: "a/b/other"}, disk.File{Name: "a0"}))
	testkit.Equal(t, "listed", testkit.Must(files.List("a")), "[a/b/other a/url]")
	testkit.Equal(t, "read", string(testkit.Must(testkit.Server(t, s.url).Files().Read("a/url"))), secret)
	testkit.Equal(t, "in a dump", strings.Contains(s.Dump(), fmt.Sprintf("%x", secret)), false)

	s.edit(`UPDATE files SET sealed = (SELECT sealed FROM files WHERE name = 'a/url')`)
	_, err := files.Read("a0")
	testkit.Equal(t, "under another name it is unreadable", errors.Is(err, disk.ErrUnreadable), true)
	_, err = ledger.Connect(t.Context(), s.url, func(bool) ([]byte, error) { return []byte("another secret"), nil })
	testkit.Equal(t, "another secret is refused", errors.Is(err, ledger.ErrOtherSecret), true)
}

func testSynchronousCommit(t *testing.T, s onServer) {
	s.url = strings.Replace(s.url, "?", "?synchronous_commit=off&", 1)
	n := s.lead()
	s.edit(`CREATE FUNCTION check_sync() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			ASSERT current_setting('synchronous_commit') = 'on'; RETURN NULL;
		END $$; CREATE TRIGGER check_sync AFTER INSERT ON entries EXECUTE FUNCTION check_sync()`)
	_, err := n.Gate(t.Context(), "default", testkit.Event(testkit.Refund("A")))
	testkit.Equal(t, "the write", err, nil)
}

func testErasureNeedsTheOwner(t *testing.T, s onServer) {
	testkit.OK(s.lead().Close())
	_, schema, _ := strings.Cut(s.url, "search_path=")
	s.Exec(`CREATE ROLE guest LOGIN`)
	s.Exec(fmt.Sprintf(`GRANT ALL ON SCHEMA %s TO guest; GRANT ALL ON ALL TABLES IN SCHEMA %[1]s TO guest`, schema))
	s.url = strings.Replace(s.url, "thymus@", "guest@", 1)
	n := s.lead()
	n.gate(testkit.Refund("A"))
	_, err := n.Erase(t.Context(), statecore.Erasure{Seqs: []int64{1}, Reason: "asked"})
	testkit.WantError(t, err, "still in the files", "only its owner")
}

func connectTo(ctx context.Context, url string) error {
	server, err := ledger.Connect(ctx, url, func(bool) ([]byte, error) { return nil, nil })
	if err == nil {
		server.Close()
	}
	return err
}

func testUnfitPlaces(t *testing.T, s onServer) {
	s.Exec(`CREATE SCHEMA shop; CREATE TABLE shop.events (id int)`)
	s.Exec(`CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0`)
	for url, want := range map[string]string{
		s.URL("postgres") + "&search_path=shop":                   "not a Thymus ledger",
		s.URL("latin"):                                            "encoding is LATIN1",
		s.URL("typo"):                                             `"typo" does not exist`,
		s.url + "&default_transaction_read_only=on":               "read only",
		"postgres://thymus:hunter2@" + pgtest.FreeAddress(t):      "unavailable",
		"postgres://thymus:hunter2@" + s.Address + "?sslmode=yes": "sslmode",
	} {
		err := connectTo(t.Context(), url)
		testkit.WantError(t, err, want)
		testkit.Equal(t, "the password is shown", strings.Contains(fmt.Sprint(err), "hunter2"), false)
	}
}

func testPoolers(t *testing.T, s onServer) {
	sharedtest.Programs(t, "pgbouncer")
	folder, address := pgtest.Folder(t), pgtest.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	_, serverPort, _ := net.SplitHostPort(s.Address)
	config := fmt.Sprintf(`[databases]
session = %[1]s pool_mode=session
transaction = %[1]s pool_mode=transaction
statement = %[1]s pool_mode=statement
[pgbouncer]
auth_type = any
unix_socket_dir =
listen_addr = 127.0.0.1
listen_port = %[2]s
`, "host=127.0.0.1 dbname=postgres user=thymus port="+serverPort, port)
	testkit.OK(os.WriteFile(filepath.Join(folder, "pgbouncer.ini"), []byte(config), 0o644))
	pooler := pgtest.Command("pgbouncer", filepath.Join(folder, "pgbouncer.ini"))
	testkit.OK(pooler.Start())
	t.Cleanup(func() { _, _ = pooler.Process.Kill(), pooler.Wait() })
	through := func(mode string) string { return strings.Replace(s.url, s.Address+"/postgres", address+"/"+mode, 1) }
	testkit.OK(pgtest.Await("postgres://thymus@" + address + "/session?sslmode=disable"))

	for _, mode := range []string{"transaction", "statement"} {
		testkit.WantError(t, connectTo(t.Context(), through(mode)), "pooler", "pool_mode to session")
	}
	s.url = through("session")
	n := s.lead()
	n.expect(testkit.Refund("A"), rules.Allow)
	_, err := statecore.Lead(t.Context(), t.TempDir(), testkit.Server(t, s.url))
	testkit.Equal(t, "a second writer is refused", errors.Is(err, ledger.ErrTaken), true)
}

// The planner's figures are taken while all writes are to one object and one run, and are then far off.
func testWritesDoNotScan(t *testing.T, s onServer) {
	n := s.lead()
	const many = 1000
	fill := func(fields func(i int) string) {
		var writes []statecore.Write
		for i := range many {
			writes = append(writes, statecore.Write{Event: testkit.Event(fields(i))})
		}
		testkit.OK(n.Update(t.Context(), func(tx *statecore.Tx) error { return tx.Restore("default", writes...) }))
	}
	fill(func(int) string { return "op: put, run: r, type: t, id: same, body: 1, tags: {k: v}" })
	_, schema, _ := strings.Cut(s.url, "search_path=")
	s.edit(`ANALYZE entries, events, versions, current, tags, records`)
	fill(func(i int) string {
		return fmt.Sprint("op: put, run: r", i, ", type: t, id: o", i, ", body: 1, tags: {k: v}")
	})
	for i := range 100 {
		n.gate(fmt.Sprint("op: put, type: t, id: o", i, ", body: 2, tags: {k: w}"))
		call := n.gate(fmt.Sprint("op: call, run: new", i, ", tool: x"))
		testkit.OK(n.Report(t.Context(), "default", call.Seq, event.Event{Op: event.Result, Returned: true}))
	}
	testkit.OK(n.Close())
	// A session hands its counts in as it ends.
	const sum = `SELECT sum(%s)::text FROM pg_stat_user_tables WHERE schemaname = $1`
	testkit.Eventually(t, "the counts", func() bool {
		return s.Text(fmt.Sprintf(sum, `CASE relname WHEN 'entries' THEN n_tup_ins END`), schema) == fmt.Sprint(2*many+300)
	})
	var read int
	testkit.Must(fmt.Sscan(s.Text(fmt.Sprintf(sum, `seq_tup_read + coalesce(idx_tup_fetch, 0)`), schema), &read))
	if read > 20*many {
		t.Errorf("%d writes have read %d rows", 2*many+300, read)
	}
}
