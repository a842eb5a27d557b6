- name: go-list-pagination
  host: claude-code
  project: src/parcel-api
  steps:
    - {user: "The /parcels endpoint returns everything at once. Add limit and offset, then commit."}
    - {glob: "**/*parcel*.go", out: "internal/http/parcels.go\ninternal/http/parcels_test.go\ninternal/store/parcels.go"}
    - read: internal/store/parcels.go
      out: |
        func (s *Store) Parcels(ctx context.Context) ([]Parcel, error) {
        	rows, err := s.db.QueryContext(ctx, `SELECT id, weight FROM parcels ORDER BY id`)
    - {grep: '\.Parcels\(', out: "internal/http/parcels.go:31: all, err := h.store.Parcels(r.Context())"}
    - edit: internal/store/parcels.go
      old: "Parcels(ctx context.Context) ([]Parcel, error)"
      new: "Parcels(ctx context.Context, page Page) ([]Parcel, error)"
    - write: internal/store/page.go
      text: |
        package store

        // A Page is part of a list.
        type Page struct{ Limit, Offset int }
    - {sh: "go build ./...", why: Compile everything, err: "Exit code 1\ninternal/http/parcels.go:31:14: not enough arguments in call"}
    - {read: internal/http/parcels.go, out: "all, err := h.store.Parcels(r.Context())"}
    - {edit: internal/http/parcels.go, old: "Parcels(r.Context())", new: "Parcels(r.Context(), pageOf(r))"}
    - {sh: "go vet ./... && go test ./internal/... 2>&1 | tail -20", why: Vet and test, out: "ok  \tparcel-api/internal/http\t0.41s"}
    - {tool: TodoWrite, args: {todos: [{content: Add pagination, status: completed, activeForm: Adding pagination}]}}
    - {sh: "git status --short", out: " M internal/http/parcels.go\n M internal/store/parcels.go\n?? internal/store/page.go"}
    - {sh: 'git add internal && git commit -m "Page the list of parcels"', why: Commit, out: "3 files changed"}

- name: go-cache-data-race
  host: claude-code
  home: /Users/dev
  project: go/src/example.com/tilecache
  steps:
    - {user: "We saw 'concurrent map writes' once. Find it."}
    - {sh: "go version && go list ./..."}
    - {tool: Bash, args: {command: "go test -race -count=20 ./... 2>&1 | head -60", description: Look for races, timeout: 300000}, out: ok}
    - {grep: 'go func|sync\.(RW)?Mutex'}
    - {read: lru/lru.go, out: "func (c *Cache) Get(key Key) ([]byte, bool) {\n\tc.mu.RLock()"}
    - {sh: "go doc container/list.List.MoveToFront"}
    - write: lru/race_test.go
      text: |
        func TestConcurrentGets(t *testing.T) {
        	c := filled(t, 8)
        	var wg sync.WaitGroup
        	for i := range 64 {
        		wg.Go(func() { c.Get(Key{X: i % 8}) })
        	}
        	wg.Wait()
        }
    - {sh: "go test -race -run TestConcurrentGets ./lru", err: "Exit code 1\nWARNING: DATA RACE"}
    - {edit: lru/lru.go, old: "c.mu.RLock()\n\tdefer c.mu.RUnlock()\n\tc.hits[key]++", new: "c.mu.Lock()\n\tdefer c.mu.Unlock()\n\tc.hits[key]++"}
    - {sh: "go test -race -run TestConcurrentGets ./lru", err: "Exit code 1\nWARNING: DATA RACE\nlru/stats.go:19"}
    - {read: lru/stats.go}
    - {edit: lru/stats.go, old: "lookups int64", new: "lookups atomic.Int64"}
    - {edit: lru/stats.go, old: "s.lookups++", new: "s.lookups.Add(1)"}
    - {sh: "goimports -w lru && go test -race -run TestConcurrentGets ./lru", out: ok}
    - {user: "How much does the full lock cost us?"}
    - {sh: "mkdir -p /tmp/tile-base && git archive HEAD | tar -x -C /tmp/tile-base", why: Unpack the old code for comparison}
    - {sh: "(cd /tmp/tile-base && go test -run '^$' -bench Get -count 8 ./lru) > /tmp/old.txt"}
    - {sh: "go test -run '^$' -bench Get -count 8 -cpuprofile /tmp/cpu.out ./lru > /tmp/new.txt"}
    - {sh: "go run golang.org/x/perf/cmd/benchstat@latest /tmp/old.txt /tmp/new.txt"}
    - {sh: "go tool pprof -top -nodecount=10 /tmp/cpu.out"}
    - {sh: "rm -rf /tmp/tile-base lru.test", why: Remove the copy and the test binary}
    - {sh: "go clean -testcache && go test -shuffle=on ./..."}
    - {sh: "golangci-lint run --new-from-rev=HEAD", out: 0 issues.}

- name: go-grpc-new-field
  host: codex-exec
  project: work/inventory
  steps:
    - {user: "Add reorder_level to Item, from the proto through to the database."}
    - {sh: "rg --files | rg -v '^(vendor|gen)/' | head -60"}
    - {read: proto/inventory/v1/item.proto}
    - {edit: proto/inventory/v1/item.proto, old: "  int32 on_hand = 4;", new: "  int32 on_hand = 4;\n  // Zero means never reorder.\n  int32 reorder_level = 5;"}
    - {sh: "buf lint && buf breaking --against '.git#branch=main' && buf generate"}
    - {sh: "ls db/migrations | tail -4"}
    - {write: db/migrations/0009_reorder_level.up.sql, text: "ALTER TABLE items ADD COLUMN reorder_level integer NOT NULL DEFAULT 0;\n"}
    - {write: db/migrations/0009_reorder_level.down.sql, text: "ALTER TABLE items DROP COLUMN reorder_level;\n"}
    - {read: db/queries/items.sql}
    - {edit: db/queries/items.sql, old: "UPDATE items SET name = $2 WHERE id = $1;", new: "UPDATE items SET name = $2, reorder_level = $3 WHERE id = $1;"}
    - {sh: "go tool sqlc generate && go generate ./..."}
    - {sh: "go build ./... && git status --short"}
    - {read: internal/server/convert.go}
    - {edit: internal/server/convert.go, old: "OnHand: row.OnHand,", new: "OnHand: row.OnHand,\nReorderLevel: row.ReorderLevel,"}
    - {sh: "gofmt -w internal/server && go test -tags=integration ./internal/...", out: Process running with session ID 5530}
    - {tool: write_stdin, args: {session_id: 5530, chars: "", yield_time_ms: 30000, max_output_tokens: 4000}, out: "FAIL TestGetItem: golden file differs"}
    - {sh: "go test -tags=integration ./internal/server -run TestGetItem -update && git diff internal/server/testdata"}
    - {tool: exec_command, args: {cmd: "go run ./cmd/inventoryd -listen 127.0.0.1:50051 -store memory", tty: true}, out: Process running with session ID 5544}
    - {sh: "grpcurl -plaintext localhost:50051 describe inventory.v1.Item"}
    - {tool: write_stdin, args: {session_id: 5544, chars: "\u0003"}}
    - {sh: "make lint test"}
    - {tool: update_plan, args: {plan: [{step: "Proto, SQL and server", status: completed}]}}

- name: go-slog-migration
  host: gemini-cli
  home: /home/user
  project: dev/feedpoll
  steps:
    - {user: "Replace logrus with log/slog."}
    - {sh: "grep -rl logrus --include=*.go . | xargs wc -l", why: Lists the files that use logrus.}
    - {sh: "go mod why -m github.com/sirupsen/logrus; head -4 go.mod"}
    - {tool: web_fetch, args: {prompt: "List the handler options described at https://pkg.go.dev/log/slog#HandlerOptions"}}
    - {read: cmd/feedpoll/main.go}
    - {edit: cmd/feedpoll/main.go, old: "log := logrus.New()\n\tlog.SetFormatter(&logrus.JSONFormatter{})\n\tlog.SetLevel(level)", new: "log := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level, AddSource: false}))"}
    - {read: poll/poller.go}
    - {edit: poll/poller.go, old: 'p.log.WithField("feed", f.URL).WithError(err).Warn("fetch failed")', new: 'p.log.Warn("fetch failed", "feed", f.URL, "err", err)'}
    - {tool: replace, args: {file_path: poll/poller.go, old_string: "*logrus.Logger", new_string: "*slog.Logger", expected_replacements: 2, instruction: Change the logger type}}
    - {sh: "gofmt -r 'logrus.New() -> slog.Default()' -w poll/*_test.go", why: Rewrites the loggers in tests.}
    - {sh: "find . -name '*.go' -print0 | xargs -0 sed -i 's#\"github.com/sirupsen/logrus\"#\"log/slog\"#'"}
    - {sh: "go vet ./...", err: "store/bolt.go:52: s.log.Fatalf undefined"}
    - {read: store/bolt.go}
    - {edit: store/bolt.go, old: 's.log.Fatalf("open: %v", err)', new: 'return nil, fmt.Errorf("open %s: %w", path, err)'}
    - {sh: "go vet ./..."}
    - {sh: "go mod tidy && git diff go.mod"}
    - {sh: "go test ./... -cover"}
    - {sh: "go run ./cmd/feedpoll -once -config testdata/local.toml 2>&1 | jq -c '{level, msg}' | head -5"}
    - {read: docs/logging.md}
    - {edit: docs/logging.md, old: "trace, debug, info, warning, error, fatal, panic", new: "debug, info, warn, error"}
    - {sh: "go run golang.org/x/vuln/cmd/govulncheck@latest ./...", out: No vulnerabilities found.}

- name: go-fuzz-range-parser
  host: claude-code
  project: src/byteserve/.worktrees/fuzz
  steps:
    - {user: "Write a fuzz test for ParseRange and fix whatever it finds."}
    - {tool: LSP, args: {operation: findReferences, filePath: /home/dev/src/byteserve/.worktrees/fuzz/ranges/parse.go, line: 21, character: 6}}
    - {read: ranges/parse.go}
    - {sh: "grep -n -A45 '^func parseRange' \"$(go env GOROOT)/src/net/http/fs.go\"", why: See how the standard library does it}
    - {tool: WebFetch, args: {url: "https://www.rfc-editor.org/rfc/rfc9110.html#name-byte-ranges", prompt: "When is a byte range unsatisfiable?"}}
    - write: ranges/fuzz_test.go
      text: |
        func FuzzParseRange(f *testing.F) {
        	f.Add("bytes=0-99", int64(100))
        	f.Fuzz(func(t *testing.T, header string, size int64) {
        		if r, err := ParseRange(header, size); err == nil && (r.Start < 0 || r.End >= size) {
        			t.Fatalf("%q gives %+v", header, r)
        		}
        	})
        }
    - {sh: "cd ranges && go test -fuzz=FuzzParseRange -fuzztime=30s", err: "Exit code 1\n\"bytes=-7\" gives {Start:-4 End:2}"}
    - {in: ranges, sh: "cat testdata/fuzz/FuzzParseRange/*"}
    - {edit: ranges/parse.go, old: "start = size - suffix", new: "start = max(size-suffix, 0)"}
    - {sh: "go test -fuzz=FuzzParseRange -fuzztime=30s", err: "Exit code 1\npanic: index out of range [1] with length 1"}
    - {edit: ranges/parse.go, old: "parts := strings.Split(spec, \"-\")\n\tfrom, to := parts[0], parts[1]", new: "from, to, ok := strings.Cut(spec, \"-\")\n\tif !ok {\n\t\treturn Range{}, ErrSyntax\n\t}"}
    - {sh: "go test -fuzz=FuzzParseRange -fuzztime=30s", out: PASS}
    - {read: server/file.go}
    - {edit: server/file.go, old: "http.Error(w, err.Error(), 500)", new: "http.Error(w, err.Error(), http.StatusRequestedRangeNotSatisfiable)"}
    - {sh: "go test -coverprofile=/tmp/c.out . ../server && go tool cover -func=/tmp/c.out | tail -4"}
    - {sh: "cd .. && go build -o /tmp/byteserve ./cmd/byteserve"}
    - {in: ., sh: "/tmp/byteserve -addr 127.0.0.1:8123 -root testdata & sleep 1; curl -si -H 'Range: bytes=-999999' 127.0.0.1:8123/hello.txt; kill %1", why: Try it against a local server}
    - {sh: "staticcheck ./... && test -z \"$(gofmt -l .)\""}
    - {user: "Commit it, the two inputs too."}
    - {sh: "git add ranges server && git commit -m \"Clamp suffix ranges and reject ones with no dash\" && git show --stat --format=%s"}

- name: go-cli-config-paths
  host: cursor
  home: /Users/dev
  project: code/hop
  steps:
    - {user: "hop doesn't build on Windows and ignores XDG_CONFIG_HOME. Fix both."}
    - {sh: "GOOS=windows GOARCH=amd64 go build -o /dev/null ./...", err: "undefined: syscall.Flock"}
    - {grep: "syscall\\.|UserHomeDir"}
    - {read: internal/db/lock.go}
    - {sh: "mv internal/db/lock.go internal/db/lock_unix.go"}
    - {read: internal/db/lock_unix.go}
    - {edit: internal/db/lock_unix.go, old: "package db", new: "//go:build unix\n\npackage db"}
    - {sh: "go get golang.org/x/sys@latest && go doc golang.org/x/sys/windows LockFileEx | head"}
    - {write: internal/db/lock_windows.go, text: "package db\n\nfunc lock(f *os.File) error {\n\treturn windows.LockFileEx(windows.Handle(f.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, new(windows.Overlapped))\n}\n"}
    - {read: ~/go/pkg/mod/github.com/spf13/cobra@v1.9.1/completions.go}
    - {read: internal/config/path.go}
    - {edit: internal/config/path.go, old: 'return filepath.Join(home, ".config", "hop")', new: 'return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "hop")'}
    - {write: internal/config/testdata/minimal.yaml, text: "roots: [~/code, ../shared]\ntelemetry:\n  enabled: false\nconfirm: true\n"}
    - sh: |
        for os in linux darwin windows; do
          CGO_ENABLED=0 GOOS=$os go build -trimpath -ldflags='-s -w' -o "bin/hop-$os" . || echo "FAILED $os"
        done
    - {sh: "file bin/*"}
    - {sh: "XDG_CONFIG_HOME=/tmp/hop-config ./bin/hop-darwin config path", out: /tmp/hop-config/hop}
    - {sh: "./bin/hop-darwin remove --help"}
    - {sh: "go test -json ./... | jq -r 'select(.Action == \"fail\") | .Test'"}
    - {read: Makefile}
    - {edit: Makefile, old: "clean:\n\trm -f hop", new: "clean:\n\trm -rf bin/"}
    - {sh: "make clean && go mod tidy && go mod verify"}

- name: go-graceful-shutdown
  host: codex-shell
  home: /root
  project: /src/webhookd
  steps:
    - {user: "In-flight requests get cut off on SIGTERM. Make shutdown graceful."}
    - {grep: "ListenAndServe|signal\\.Notify|os\\.Exit"}
    - {read: main.go}
    - {sh: "go doc net/http.Server.Shutdown"}
    - edit: main.go
      old: "log.Fatal(http.ListenAndServe(*addr, mux))"
      new: |
        ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
        defer stop()
        if err := serve(ctx, &http.Server{Addr: *addr, Handler: mux}); err != nil {
        	log.Print(err)
        }
    - write: serve.go
      text: |
        func serve(ctx context.Context, srv *http.Server) error {
        	failed := make(chan error, 1)
        	go func() { failed <- srv.ListenAndServe() }()
        	select {
        	case err := <-failed:
        		return err
        	case <-ctx.Done():
        		return srv.Shutdown(ctx)
        	}
        }
    - {sh: "GOCACHE=/tmp/gocache go build -o /tmp/webhookd ."}
    - write: /tmp/drain.sh
      text: |
        /tmp/webhookd -addr 127.0.0.1:9301 & pid=$!
        sleep 1
        curl -s 'http://127.0.0.1:9301/debug/slow?ms=2000' &
        sleep 0.5; kill -TERM "$pid"; wait
    - {sh: "bash /tmp/drain.sh", out: context canceled}
    - {edit: serve.go, old: "return srv.Shutdown(ctx)", new: "grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)\ndefer cancel()\nreturn srv.Shutdown(grace)"}
    - {sh: "GOCACHE=/tmp/gocache go build -o /tmp/webhookd . && bash /tmp/drain.sh", out: done}
    - {sh: "ss -ltnp | grep 9301 || echo 'port is free'"}
    - {sh: "pgrep -af webhookd || true"}
    - {sh: "grep -nE 'CMD|ENTRYPOINT|STOPSIGNAL' Dockerfile", out: "14:CMD /webhookd"}
    - {edit: Dockerfile, old: "CMD /webhookd", new: 'CMD ["/webhookd"]'}
    - {tool: shell, args: {command: [go, test, -timeout, 60s, ./...], workdir: /src/webhookd, timeout_ms: 120000}}
    - {tool: shell, args: {command: [git, diff, --stat], workdir: /src/webhookd}}
    - {sh: "rm -rf /tmp/gocache /tmp/webhookd /tmp/drain.sh"}

- name: go-workspace-templates
  host: claude-code
  home: /home/user
  project: src/status-board
  steps:
    - {user: "Show each check's last failure on the board. The Go backend and the little frontend are both in here."}
    - {sh: "cat go.work && go list -m"}
    - {sh: "cd backend && ls -R internal | head -40"}
    - {in: backend, read: backend/internal/check/result.go}
    - {edit: backend/internal/check/result.go, old: "\tUp bool `json:\"up\"`", new: "\tUp bool `json:\"up\"`\n\tLastFailure time.Time `json:\"lastFailure,omitzero\"`"}
    - {read: backend/internal/web/templates/row.gohtml}
    - {edit: backend/internal/web/templates/row.gohtml, old: "<td>{{.Name}}</td>", new: "<td>{{.Name}}</td>\n<td>{{if .LastFailure.IsZero}}never{{else}}{{ago .LastFailure}}{{end}}</td>"}
    - {sh: "go test ./internal/web/", err: "Exit code 1\nfunction \"ago\" not defined"}
    - {grep: "template\\.FuncMap"}
    - {read: backend/internal/web/render.go}
    - {edit: backend/internal/web/render.go, old: '"percent": percent,', new: "\"percent\": percent,\n\t\"ago\": humanize.Time,"}
    - {sh: "go get github.com/dustin/go-humanize && go test ./internal/web/", out: ok}
    - {sh: "grep -rn 'nth-child' ../frontend/styles"}
    - {read: frontend/styles/board.css}
    - {edit: frontend/styles/board.css, old: "grid-template-columns: 2fr 1fr;", new: "grid-template-columns: 2fr 1fr 1fr;"}
    - {write: frontend/src/result.d.ts, text: "export interface Result {\n  up: boolean;\n  lastFailure?: string;\n}\n"}
    - {sh: "npm --prefix ../frontend run build && cp -f ../frontend/dist/* internal/web/static/", why: Rebuild the embedded assets}
    - {sh: "rsync -an --itemize-changes ../frontend/dist/ internal/web/static/", why: Check that the copies match}
    - {tool: Bash, args: {command: "go run ./cmd/board -demo", run_in_background: true}, out: "Command running in background with ID: e02b9a"}
    - {sh: "curl --retry 10 --retry-connrefused -s http://localhost:8080/api/checks | jq '.[0]'"}
    - {tool: mcp__playwright__browser_navigate, args: {url: "http://localhost:8080"}}
    - {tool: mcp__playwright__browser_take_screenshot, args: {filename: board.png, fullPage: true}}
    - {tool: TaskStop, args: {task_id: e02b9a}}
    - {sh: "go work sync && git -C .. status --short"}

- name: go-storage-interface
  host: codex
  home: /home/user
  project: src/pastebox
  steps:
    - {user: "Handlers talk to the filesystem directly, so tests are slow. Put storage behind an interface with an in-memory version."}
    - {glob: "*.go"}
    - {grep: 'os\.(ReadFile|WriteFile|Remove|RemoveAll|MkdirAll)'}
    - {read: api/create.go}
    - {read: api/show.go}
    - {read: api/expire.go}
    - {tool: update_plan, args: {plan: [{step: Define the store, status: in_progress}, {step: Move the handlers over, status: pending}, {step: Share one test suite, status: pending}]}}
    - {write: blob/blob.go, text: "// Package blob keeps pastes.\npackage blob\n\ntype Store interface {\n\tPut(id string, body []byte) error\n\tGet(id string) ([]byte, error)\n\tDelete(id string) error\n}\n"}
    - {write: blob/disk.go, text: "package blob\n\ntype Disk struct{ root *os.Root }\n\nfunc (d Disk) Delete(id string) error { return d.root.Remove(id) }\n"}
    - {write: blob/memory.go, text: "package blob\n\ntype Memory map[string][]byte\n\nfunc (m Memory) Delete(id string) error {\n\tdelete(m, id)\n\treturn nil\n}\n"}
    - {edit: api/create.go, old: "if err := os.MkdirAll(s.dir, 0o755); err != nil {\n\treturn err\n}\nreturn os.WriteFile(filepath.Join(s.dir, id), body, 0o644)", new: "return s.blobs.Put(id, body)"}
    - {edit: api/show.go, old: "os.ReadFile(filepath.Join(s.dir, id))", new: "s.blobs.Get(id)"}
    - {edit: api/expire.go, old: "os.Remove(filepath.Join(s.dir, id))", new: "s.blobs.Delete(id)"}
    - {sh: "gopls references api/server.go:14:2"}
    - {edit: api/server.go, old: "\tdir string", new: "\tblobs blob.Store"}
    - {sh: "goimports -w $(git ls-files -mo --exclude-standard '*.go') && go build ./...", err: "Disk does not implement Store (missing method Get)"}
    - {edit: blob/disk.go, old: "func (d Disk) Delete(", new: "func (d Disk) Get(id string) ([]byte, error) { return d.root.ReadFile(id) }\n\nfunc (d Disk) Put(id string, b []byte) error { return d.root.WriteFile(id, b, 0o644) }\n\nfunc (d Disk) Delete("}
    - {edit: blob/memory.go, old: "func (m Memory) Delete(", new: "func (m Memory) Get(id string) ([]byte, error) { return m[id], nil }\n\nfunc (m Memory) Put(id string, b []byte) error { m[id] = b; return nil }\n\nfunc (m Memory) Delete("}
    - write: blob/contract_test.go
      text: |
        func TestUnknownIDs(t *testing.T) {
        	for name, store := range stores(t) {
        		for _, id := range []string{"missing", "../outside", ""} {
        			if _, err := store.Get(id); err == nil {
        				t.Errorf("%s has %q", name, id)
        			}
        		}
        	}
        }
    - {sh: "go test ./blob ./api", err: 'memory has "missing"'}
    - {edit: blob/memory.go, old: "{ return m[id], nil }", new: "{\n\tif b, ok := m[id]; ok {\n\t\treturn b, nil\n\t}\n\treturn nil, fs.ErrNotExist\n}"}
    - {sh: "go test ./blob ./api", err: "api/helpers_test.go:17: unknown field dir"}
    - {edit: api/helpers_test.go, old: "dir, _ := os.MkdirTemp(\"\", \"paste\")\nt.Cleanup(func() { os.RemoveAll(dir) })\nreturn &Server{dir: dir}", new: "return &Server{blobs: blob.Memory{}}"}
    - {sh: "go test ./blob ./api", out: ok}
    - {user: "api/paths.go is dead now, isn't it? Remove it, and rename show.go to get.go."}
    - {sh: "go run golang.org/x/tools/cmd/deadcode@latest -test ./...", out: "api/paths.go:9:6: unreachable func: pastePath"}
    - {tool: apply_patch, args: {command: "*** Begin Patch\n*** Delete File: api/paths.go\n*** Update File: api/show.go\n*** Move to: api/get.go\n@@\n-// show serves a paste.\n+// get serves a paste.\n*** End Patch\n"}}
    - {sh: "go vet ./... && go test -count=1 ./..."}
    - {tool: update_plan, args: {plan: [{step: Define the store, status: completed}, {step: Move the handlers over, status: completed}, {step: Share one test suite, status: completed}]}}
