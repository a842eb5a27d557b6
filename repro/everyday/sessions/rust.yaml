- name: rust-cli-json-output
  host: claude-code
  project: src/dupfind
  steps:
    - {user: "Add --format json to the CLI."}
    - {read: Cargo.toml}
    - {read: src/main.rs}
    - {sh: "cargo add serde --features derive && cargo add serde_json", why: Add serde}
    - {edit: src/main.rs, old: "    paths: Vec<PathBuf>,", new: "    paths: Vec<PathBuf>,\n    /// How to print the groups\n    #[arg(long, value_enum, default_value_t)]\n    format: Format,"}
    - write: src/report.rs
      text: |
        #[derive(Clone, Copy, Default, clap::ValueEnum)]
        pub enum Format { #[default] Text, Json }

        pub fn json(groups: &[Group], out: impl Write) -> serde_json::Result<()> {
            serde_json::to_writer_pretty(out, groups)
        }
    - {sh: "cargo check 2>&1 | tail -30", out: "error[E0277]: the trait bound `Group: Serialize` is not satisfied"}
    - {read: src/group.rs}
    - {edit: src/group.rs, old: "#[derive(Debug)]", new: "#[derive(Debug, serde::Serialize)]"}
    - {sh: "cargo check 2>&1 | tail -30", out: "error[E0277]: `blake3::Hash` does not implement Serialize"}
    - {sh: "grep -n -A12 '^\\[features\\]' ~/.cargo/registry/src/*/blake3-1.*/Cargo.toml", why: See which features blake3 has}
    - {edit: Cargo.toml, old: 'blake3 = "1"', new: 'blake3 = { version = "1", features = ["serde"] }'}
    - {sh: "cargo check 2>&1 | tail -30", out: Finished}
    - {sh: "mkdir -p /tmp/dups/{a,b} && echo same | tee /tmp/dups/a/1 /tmp/dups/b/2 >/dev/null && ln -sf /tmp/dups/a/1 /tmp/dups/link"}
    - {sh: "cargo run -q -- --format json /tmp/dups | jq '.[].paths'"}
    - {write: tests/json.rs, text: "#[test]\nfn prints_an_empty_list() {\n    let dir = tempfile::tempdir().unwrap();\n    dupfind().args([\"--format\", \"json\"]).arg(&dir.path()).assert().stdout(\"[]\");\n}\n"}
    - {sh: "cargo test --all-targets 2>&1 | grep -E '^test result|FAILED|panicked'"}
    - {sh: "cargo fmt --all && cargo clippy --all-targets --all-features -- -D warnings"}
    - {user: "Update the usage in the README as well."}
    - {sh: "cargo run -q -- --help"}
    - {read: README.md}
    - {edit: README.md, old: "Usage: dupfind [PATHS]...", new: "Usage: dupfind [--format <text|json>] [PATHS]..."}
    - {sh: "rm -r /tmp/dups"}

- name: rust-axum-lock-across-await
  host: codex
  home: /Users/dev
  project: code/pollster
  steps:
    - {user: "I added a vote handler and now get a wall of errors about Handler not being implemented."}
    - {sh: "git diff"}
    - {sh: "cargo build --message-format short 2>&1 | head -20"}
    - {read: src/routes/vote.rs}
    - {sh: "cargo tree -p axum --depth 0 -e features"}
    - {sh: "cargo add axum -F macros"}
    - {edit: src/routes/vote.rs, old: "pub async fn vote(", new: "#[axum::debug_handler]\npub async fn vote("}
    - {sh: "cargo build", err: "future cannot be sent between threads safely: MutexGuard is held across an await"}
    - {edit: src/routes/vote.rs, old: "let mut polls = state.polls.lock().unwrap();\nlet tally = polls.vote(id, choice)?;", new: "let tally = state.polls.lock().unwrap().vote(id, choice)?;"}
    - {sh: "cargo build", err: "error[E0382]: use of moved value: `tally`"}
    - {sh: "rustc --explain E0382 | head -30"}
    - {edit: src/routes/vote.rs, old: "state.store.save(tally).await?;", new: "state.store.save(&tally).await?;"}
    - {edit: src/store.rs, old: "pub async fn save(&self, tally: Tally)", new: "pub async fn save(&self, tally: &Tally)"}
    - {sh: "cargo build", out: Finished}
    - {sh: "DATABASE_URL=sqlite://dev.db cargo sqlx prepare --check"}
    - sh: |
        RUST_LOG=pollster=debug,tower_http=info ./target/debug/pollster > /tmp/pollster.log 2>&1 &
        server=$!
        sleep 1
        curl -s -X PUT localhost:3000/polls/1/votes -H 'Content-Type: application/json' -d '{"choice":2}'
        kill $server
    - {sh: "tail -5 /tmp/pollster.log"}
    - {sh: "sqlite3 -readonly -header dev.db 'select * from tallies limit 5'"}
    - {edit: src/routes/vote.rs, old: "#[axum::debug_handler]\npub async fn vote(", new: "pub async fn vote("}
    - {sh: "cargo nextest run --no-fail-fast", out: 26 tests passed}
    - {sh: "cargo fmt -- --check"}

- name: rust-tokenizer-allocations
  host: claude-code
  home: /Users/dev
  project: oss/quill-lang
  steps:
    - {user: "The lexer allocates a String for every token. Make tokens borrow from the source and show me numbers."}
    - {sh: "cargo metadata --no-deps --format-version 1 | jq -r '.packages[].name'"}
    - {read: crates/lexer/src/token.rs}
    - {read: crates/lexer/src/lib.rs}
    - {tool: Grep, args: {pattern: "Token::(Ident|Str)", type: rust, output_mode: files_with_matches, head_limit: 30}}
    - {tool: Bash, args: {command: "cargo bench -p quill-lexer -- --save-baseline before", description: Record a baseline, run_in_background: true}, out: "Command running in background with ID: f5c3d1"}
    - {tool: TaskOutput, args: {task_id: f5c3d1, block: true, timeout: 300000}, out: "lex/large  time: [4.11 ms 4.13 ms 4.16 ms]"}
    - {edit: crates/lexer/src/token.rs, old: "pub enum Token {\n    Ident(String),\n    Str(String),", new: "pub enum Token<'src> {\n    Ident(&'src str),\n    Str(Cow<'src, str>),"}
    - {sh: "cd crates/lexer && cargo check", err: "Exit code 101\nerror[E0106]: missing lifetime specifier"}
    - {in: crates/lexer, tool: Edit, args: {file_path: /Users/dev/oss/quill-lang/crates/lexer/src/lib.rs, old_string: "Option<Token>", new_string: "Option<Token<'src>>", replace_all: true}}
    - {edit: crates/lexer/src/lib.rs, old: "let mut name = String::new();\nwhile let Some(c) = self.next_if(is_word) {\n    name.push(c);\n}\nToken::Ident(name)", new: "self.skip_while(is_word);\nToken::Ident(&self.src[start..self.pos])"}
    - {sh: "cargo check --workspace 2>&1 | grep -E '^\\s+-->' | sort -u", out: "--> crates/parser/src/expr.rs:88:31"}
    - {read: crates/parser/src/expr.rs}
    - {edit: crates/parser/src/expr.rs, old: "self.names.intern(name.clone())", new: "self.names.intern(name)"}
    - {sh: "RUST_BACKTRACE=1 cargo test --workspace -q 2>&1 | tail -25", out: "snapshot assertion for 'escapes' failed"}
    - {sh: "diff -u tests/snapshots/lex__escapes.snap{,.new}"}
    - {edit: crates/lexer/src/lib.rs, old: "Cow::Borrowed(raw)", new: "if raw.contains('\\\\') { Cow::Owned(unescape(raw)) } else { Cow::Borrowed(raw) }"}
    - {sh: "rm tests/snapshots/*.snap.new", why: Remove the output of the failed run}
    - {sh: "RUST_BACKTRACE=1 cargo test --workspace -q 2>&1 | tail -25", out: "test result: ok"}
    - {tool: Bash, args: {command: "cargo bench -- --baseline before 2>&1 | grep -A2 'time:'", timeout: 600000}, out: "change: -61%"}
    - {sh: "cargo build --release && ls -l ../../target/release/quill"}
    - {user: "Lovely. Commit, with the numbers in the message."}
    - sh: |
        git add ../lexer ../parser && git commit -m "$(cat <<'EOF'
        lexer: borrow token text from the source

        lex/large drops from 4.1 ms to 1.6 ms. Only strings with
        escapes still force an allocation.
        EOF
        )"

- name: rust-error-types
  host: gemini-cli
  project: crates/ini-lite
  steps:
    - {user: "This library panics on bad input. Return proper errors instead."}
    - {grep: "unwrap\\(\\)|expect\\(|panic!|todo!"}
    - {tool: list_directory, args: {dir_path: src}}
    - {read: src/lib.rs}
    - {read: src/section.rs}
    - {tool: write_todos, args: {todos: [{description: Define Error, status: in_progress}, {description: Remove the panics, status: pending}, {description: Fix examples and docs, status: pending}]}}
    - {sh: "cargo info thiserror | head -8 && cargo add thiserror", why: Adds thiserror.}
    - write: src/error.rs
      text: |
        #[derive(Debug, thiserror::Error)]
        #[non_exhaustive]
        pub enum Error {
            #[error("line {line}: expected `key = value`")]
            MissingEquals { line: usize },
            #[error("line {line}: the section is never closed")]
            OpenSection { line: usize },
        }
    - {edit: src/lib.rs, old: "pub fn parse(text: &str) -> Ini {", new: "pub fn parse(text: &str) -> Result<Ini, Error> {"}
    - {edit: src/lib.rs, old: "split_once('=').unwrap()", new: "split_once('=').ok_or(Error::MissingEquals { line })?"}
    - {edit: src/section.rs, old: 'panic!("bad section")', new: "return Err(Error::OpenSection { line })"}
    - {sh: "cargo test", err: "examples/dump.rs:6: no method named `sections` found for enum `Result`"}
    - {sh: "sed -i -E 's/(ini_lite::parse\\([^)]*\\))/\\1?/' examples/*.rs"}
    - {sh: "cargo test", err: "Doc-tests: 1 failed"}
    - {edit: src/lib.rs, old: '/// let ini = ini_lite::parse("a = 1");', new: "/// let ini = ini_lite::parse(\"a = 1\")?;\n/// # Ok::<(), ini_lite::Error>(())"}
    - {sh: "cargo test", out: "test result: ok"}
    - {sh: "printf '[open\\nkey\\n' | cargo run -q --example dump", err: "Error: OpenSection { line: 1 }"}
    - {sh: "RUSTDOCFLAGS='-D warnings' cargo doc --no-deps"}
    - {user: "Is that a breaking change? And does it still build on our MSRV?"}
    - {sh: "cargo semver-checks --baseline-rev HEAD 2>&1 | tail"}
    - {sh: "grep rust-version Cargo.toml; rustup toolchain list"}
    - {sh: "cargo +1.74 check --locked"}
    - {sh: "cargo package --list --allow-dirty", why: Lists the files the crate would contain.}

- name: rust-wasm-image-filter
  host: cursor
  home: /home/user
  project: lab/pixelwash
  steps:
    - {user: "add a sepia filter to the wasm crate and wire it into the demo page"}
    - {glob: "**/*.rs"}
    - {read: core/src/filters/mod.rs}
    - {read: core/src/filters/gray.rs}
    - write: core/src/filters/sepia.rs
      text: |
        pub fn sepia(pixels: &mut [u8]) {
            for px in pixels.chunks_exact_mut(4) {
                let toned = MATRIX.map(|row| dot(row, &px[..3]));
                px[..3].copy_from_slice(&toned);
            }
        }
    - {edit: core/src/filters/mod.rs, old: "mod gray;", new: "mod gray;\nmod sepia;\npub use sepia::sepia;"}
    - {sh: "cargo test -p pixelwash-core filters:: -- --nocapture"}
    - {read: wasm/src/lib.rs}
    - {edit: wasm/src/lib.rs, old: '"gray" => filters::gray(pixels),', new: "\"gray\" => filters::gray(pixels),\n        \"sepia\" => filters::sepia(pixels),"}
    - {sh: "rustup target list --installed"}
    - {in: wasm, sh: "wasm-pack build --release --target web --out-dir ../demo/pkg"}
    - {sh: "wc -c ../demo/pkg/*.wasm"}
    - {read: demo/index.html}
    - {edit: demo/index.html, old: "<option>gray</option>", new: "<option>gray</option>\n<option>sepia</option>"}
    - {sh: "python3 -m http.server 8900 --bind 127.0.0.1 -d ../demo >/dev/null 2>&1 & echo $!", out: "30771"}
    - {sh: "wget -qS --spider http://127.0.0.1:8900/pkg/pixelwash_bg.wasm 2>&1 | grep -i content-type"}
    - {sh: "wasm-pack test --node"}
    - {user: "works. stop the server. also target/ is eating my disk"}
    - {sh: "kill 30771 2>/dev/null || true"}
    - {in: ., sh: "du -h -d1 target | sort -h"}
    - {sh: "rm -rf target/debug/incremental && cargo clean --release"}

- name: rust-embedded-ring-buffer
  host: codex-exec
  project: /workspaces/sensor-fw
  steps:
    - {user: "The ring buffer loses a sample when it wraps. Fix it on the host, no board is attached."}
    - {sh: "cat rust-toolchain.toml .cargo/config.toml; just --list"}
    - {sh: "fd -e rs . ring | xargs wc -l"}
    - {sh: "nl -ba ring/src/lib.rs | sed -n '1,120p'"}
    - {sh: "cargo add -p ring-buf --dev proptest"}
    - write: ring/tests/model.rs
      text: |
        proptest! {
            #[test]
            fn keeps_the_newest(samples in vec(any::<u16>(), 0..40)) {
                let ring: Ring<u16, 8> = samples.iter().copied().collect();
                prop_assert!(ring.iter().eq(&samples[samples.len().saturating_sub(8)..]));
            }
        }
    - {sh: "cargo test -p ring-buf --target x86_64-unknown-linux-gnu", err: "minimal failing input: 8 samples"}
    - {edit: ring/src/lib.rs, old: "(self.head + N - self.tail) % N", new: "self.head.wrapping_sub(self.tail)"}
    - {sh: "cargo test -p ring-buf --target x86_64-unknown-linux-gnu", err: "index out of bounds: the len is 8 but the index is 8"}
    - {edit: ring/src/lib.rs, old: "self.slots[self.head].write(value);", new: "self.slots[self.head % N].write(value);"}
    - {sh: "cargo test -p ring-buf --target x86_64-unknown-linux-gnu", out: ok}
    - {sh: "rg -n -B2 'unsafe ' ring/src"}
    - {edit: ring/src/lib.rs, old: "unsafe { self.slots[at].assume_init_drop() }", new: "// SAFETY: every slot in tail..head has been written.\nunsafe { self.slots[at].assume_init_drop() }"}
    - {sh: "PROPTEST_CASES=16 cargo +nightly miri test -p ring-buf --lib", out: Process running with session ID 918}
    - {tool: write_stdin, args: {session_id: 918, chars: "", yield_time_ms: 30000}}
    - {tool: write_stdin, args: {session_id: 918, chars: "", yield_time_ms: 30000}}
    - {tool: write_stdin, args: {session_id: 918, chars: "", yield_time_ms: 30000}, out: "test result: ok"}
    - {sh: "cargo build --release --no-default-features --target thumbv7em-none-eabihf"}
    - {sh: "arm-none-eabi-size target/thumbv7em-none-eabihf/release/sensor-fw"}
    - {sh: "git status --short --untracked-files=all"}

- name: rust-edition-and-deps
  host: claude-code
  home: /root
  project: /code/mailparse-tools
  steps:
    - {user: "Move the workspace to edition 2024 and tidy the dependencies while you're at it."}
    - {sh: "rustc -V && git status --porcelain | wc -l && grep -rn '^edition' --include=Cargo.toml ."}
    - {tool: WebFetch, args: {url: "https://doc.rust-lang.org/edition-guide/rust-2024/index.html", prompt: "Which changes does cargo fix not handle?"}}
    - {tool: Bash, args: {command: "cargo fix --edition --workspace --all-features 2>&1 | tail -20", timeout: 600000, description: Apply the automatic migrations}}
    - {sh: "git diff -U1 | head -120"}
    - {read: Cargo.toml}
    - {edit: Cargo.toml, old: "resolver = \"2\"\n\n[workspace.package]\nedition = \"2021\"", new: "resolver = \"3\"\n\n[workspace.package]\nedition = \"2024\""}
    - {read: mbox/src/id.rs}
    - {tool: Edit, args: {file_path: /code/mailparse-tools/mbox/src/id.rs, old_string: "r#gen", new_string: generation, replace_all: true}}
    - {sh: "cargo machete; cargo tree --duplicates --depth 1", why: Find unused and duplicate crates}
    - {grep: "lazy_static!"}
    - {read: headers/src/date.rs}
    - {edit: headers/src/date.rs, old: "lazy_static! {\n    static ref ZONE: Regex = Regex::new(r\"[+-]\\d{4}$\").unwrap();\n}", new: "static ZONE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r\"[+-]\\d{4}$\").unwrap());"}
    - {sh: "cargo remove -p headers lazy_static && cargo remove -p mbox itertools"}
    - {sh: "cargo update --dry-run 2>&1 | tail -20"}
    - {sh: "cargo update -p regex -p memchr"}
    - {sh: "cargo clippy --fix --allow-dirty --workspace 2>&1 | tail -5"}
    - {sh: "cargo deny check licenses advisories", out: "advisories ok, licenses ok"}
    - {tool: Agent, args: {subagent_type: general-purpose, description: Review drop order, prompt: "Read the uncommitted diff. Edition 2024 drops tail temporaries earlier: list any lock guard or file handle affected. Read only."}, out: None are affected.}
    - {sh: "cargo fmt --all && cargo test --workspace 2>&1 | awk '/^test result/ {p += $4; f += $6} END {print p, f}'", out: 173 0}
    - {read: CLAUDE.md}
    - {sh: "git diff --stat | tail -1"}

- name: rust-tui-key-bindings
  host: claude-code
  home: /home/user
  project: src/tailview/.claude/worktrees/keymap
  steps:
    - {user: "Make the key bindings configurable from a TOML file, with today's keys as defaults."}
    - {tool: Skill, args: {skill: rust-conventions}}
    - {glob: "src/**/*.rs"}
    - {grep: "KeyCode::"}
    - {read: src/input.rs}
    - {read: src/app.rs}
    - {read: src/ui/help.rs}
    - {tool: WebFetch, args: {url: "https://docs.rs/crossterm/latest/crossterm/event/struct.KeyEvent.html", prompt: "Does KeyEvent implement Hash and Eq?"}}
    - {tool: TodoWrite, args: {todos: [{content: Parse the keymap, status: in_progress, activeForm: Parsing the keymap}, {content: Delete the hard-coded match, status: pending, activeForm: Deleting the match}, {content: Build help from the keymap, status: pending, activeForm: Building help}]}}
    - {sh: "cargo add toml && cargo add --dev insta"}
    - {write: assets/keys.toml, text: "[keys]\nq = \"quit\"\n\"ctrl-c\" = \"force-quit\"\nf = \"follow\"\n\"/\" = \"search\"\n\n[mouse]\nenabled = false\n"}
    - {write: src/keymap/mod.rs, text: "mod parse;\n\nconst DEFAULTS: &str = include_str!(\"../../assets/keys.toml\");\n\npub struct Keymap(HashMap<KeyEvent, Action>);\n"}
    - write: src/keymap/parse.rs
      text: |
        pub fn key(text: &str) -> Result<KeyEvent> {
            let (modifier, name) = text.rsplit_once('-').unwrap_or(("", text));
            Ok(KeyEvent::new(code(name)?, modifiers(modifier)?))
        }
    - edit: src/input.rs
      old: |
        match key.code {
            KeyCode::Char('q') => Some(Action::Quit),
            KeyCode::Char('c') if ctrl => Some(Action::ForceQuit),
            KeyCode::Char('f') => Some(Action::Follow),
            KeyCode::Char('/') => Some(Action::Search),
            KeyCode::Up | KeyCode::Char('k') => Some(Action::Up),
            KeyCode::Down | KeyCode::Char('j') => Some(Action::Down),
            _ => None,
        }
      new: "keymap.action(key)"
    - {edit: src/app.rs, old: "pub struct App {", new: "pub struct App {\n    keymap: Keymap,"}
    - {sh: "cargo c --color never 2>&1 | head -40", out: "error[E0433]: failed to resolve: could not find `keymap`"}
    - {read: src/lib.rs}
    - {edit: src/lib.rs, old: "mod input;", new: "mod input;\npub mod keymap;"}
    - {edit: src/ui/help.rs, old: "HELP.iter().map(row)", new: "keymap.sorted().map(row)"}
    - {write: tests/keymap.rs, text: "#[test]\nfn a_dash_is_a_key() {\n    assert!(Keymap::parse(\"[keys]\\n'-' = 'zoom-out'\").is_ok());\n}\n"}
    - {sh: "cargo test --test keymap", err: "Exit code 101\nunknown key \"\""}
    - {edit: src/keymap/parse.rs, old: "text.rsplit_once('-').unwrap_or", new: "text.split_once('-').filter(|(m, _)| !m.is_empty()).unwrap_or"}
    - {sh: "cargo test --test keymap", out: "test result: ok"}
    - {user: "Try it with my own file, ~/.config/tailview/keys.toml."}
    - {read: ~/.config/tailview/keys.toml}
    - {sh: "seq -f 'line %g' 500 > /tmp/demo.log && tmux new -d -s keymap-demo 'cargo run -q -- /tmp/demo.log'", why: Run the viewer in a scratch terminal}
    - {sh: "sleep 4; tmux send-keys -t keymap-demo '?' && tmux capture-pane -p -t keymap-demo | head -15"}
    - {sh: "tmux send-keys -t keymap-demo q; rm /tmp/demo.log"}
    - {write: docs/keys.md, text: "# Keys\n\nPut overrides in `~/.config/tailview/keys.toml`. The defaults are in [keys.toml](../assets/keys.toml).\n"}
    - {sh: "taplo fmt --check assets/keys.toml && cargo clippy -q -- -D warnings"}
    - {tool: TodoWrite, args: {todos: [{content: Make keys configurable, status: completed, activeForm: Making keys configurable}]}}
