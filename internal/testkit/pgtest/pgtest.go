// Package pgtest starts a real PostgreSQL on loopback for a test, which skips where none is installed.
package pgtest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

// A Server runs until its test ends.
type Server struct {
	// Address is its HOST:PORT, and Dir has its files.
	Address, Dir string

	t        testing.TB
	programs string
	settings []string
	running  *exec.Cmd
}

// Start makes a server with some settings, each NAME=VALUE. Unless they say otherwise it does not sync, as no machine will fail.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := &Server{Address: FreeAddress(t), Dir: Folder(t), t: t, programs: programs(t)}
	s.settings = slices.Concat([]string{"fsync=off", "max_connections=300", "unix_socket_directories="}, settings)
	create := Command(filepath.Join(s.programs, "initdb"), "--no-sync", "--auth=trust", "--username=thymus",
		"--encoding=UTF8", "--locale=C", s.Dir)
	if out, err := create.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v: %s", err, out)
	}
	t.Cleanup(func() { s.Stop("immediate") })
	s.Resume()
	return s
}

// programs also looks where Debian puts them, which is on no PATH.
func programs(t testing.TB) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is sound
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		sharedtest.Programs(t, "initdb")
	}
	initdb, err := filepath.EvalSymlinks(found[len(found)-1])
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(initdb)
}

// Folder returns a temporary one that a [Command] can write to.
func Folder(t testing.TB) string {
	dir, err := os.MkdirTemp("", "pgtest-") //nolint:usetesting // the test's own is closed to other users
	if err == nil {
		t.Cleanup(func() { os.RemoveAll(dir) })
		err = handOver(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// FreeAddress returns one on loopback, below the ports that outgoing connections get. It stays free while its server is down.
func FreeAddress(t testing.TB) string {
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", 10_000+time.Now().UnixNano()/1000%10_000)
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
	t.Fatal("there is no free port")
	return ""
}

// Resume starts a server that was stopped, and waits until it answers.
func (s *Server) Resume() {
	host, port, _ := net.SplitHostPort(s.Address)
	args := []string{"-D", s.Dir, "-h", host, "-p", port}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	var log strings.Builder
	s.running = Command(filepath.Join(s.programs, "postgres"), args...)
	s.running.Stderr = &log
	if err := s.running.Start(); err != nil {
		s.t.Fatal(err)
	}
	if err := Await(s.URL("postgres")); err != nil {
		s.Stop("immediate")
		s.t.Fatalf("PostgreSQL does not answer: %v\n%s", err, &log)
	}
}

// Await waits until a URL can be connected to.
func Await(url string) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		c, err := pgx.Connect(context.Background(), url)
		if err == nil {
			return c.Close(context.Background())
		}
		if time.Now().After(deadline) {
			return err
		}
	}
}

// Stop takes a mode of pg_ctl: fast, or immediate, which is as a crash.
func (s *Server) Stop(mode string) {
	if s.running == nil {
		return
	}
	if out, err := Command(filepath.Join(s.programs, "pg_ctl"), "stop", "--no-wait", "-m", mode, "-D", s.Dir).CombinedOutput(); err != nil {
		s.t.Logf("pg_ctl: %v: %s", err, out)
		_ = s.running.Process.Kill()
	}
	_ = s.running.Wait() // however it has ended
	s.running = nil
}

// Standby returns a server that follows this one, and that each commit here then waits for.
func (s *Server) Standby() *Server {
	standby := &Server{Address: FreeAddress(s.t), Dir: Folder(s.t), t: s.t, programs: s.programs, settings: s.settings}
	copying := Command(filepath.Join(s.programs, "pg_basebackup"), "-d", s.URL("postgres"), "-D", standby.Dir, "-R", "-N", "-c", "fast")
	if out, err := copying.CombinedOutput(); err != nil {
		s.t.Fatalf("pg_basebackup: %v: %s", err, out)
	}
	s.t.Cleanup(func() { standby.Stop("immediate") })
	standby.Resume()
	s.Exec(`ALTER SYSTEM SET synchronous_standby_names = '*'`)
	s.Exec(`SELECT pg_reload_conf()`)
	for s.Text(`SELECT count(*)::text FROM pg_stat_replication WHERE sync_state = 'sync'`) != "1" {
		time.Sleep(20 * time.Millisecond)
	}
	return standby
}

// URL is that of one of its databases. It starts with only "postgres".
func (s *Server) URL(database string) string {
	return "postgres://thymus@" + s.Address + "/" + database + "?sslmode=disable"
}

// Schema returns the URL of a place for a ledger, which is the same for the same name.
func Schema(url, name string) string {
	return fmt.Sprintf("%s&search_path=s%.8x", url, sha256.Sum256([]byte(name)))
}

func (s *Server) connected(use func(*pgx.Conn) error) {
	s.t.Helper()
	c, err := pgx.Connect(context.Background(), s.URL("postgres"))
	if err == nil {
		defer c.Close(context.Background())
		err = use(c)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

// Exec runs statements in the database "postgres".
func (s *Server) Exec(statements string) {
	s.t.Helper()
	s.connected(func(c *pgx.Conn) error { return c.PgConn().Exec(context.Background(), statements).Close() })
}

// Text returns the one value of a query there.
func (s *Server) Text(query string, args ...any) (text string) {
	s.t.Helper()
	s.connected(func(c *pgx.Conn) error { return c.QueryRow(context.Background(), query, args...).Scan(&text) })
	return text
}

// Dump returns all that pg_dump gives of that database.
func (s *Server) Dump() string {
	out, err := exec.Command(filepath.Join(s.programs, "pg_dump"), s.URL("postgres")).Output()
	if err != nil {
		s.t.Fatal("pg_dump: ", err)
	}
	return string(out)
}
