- name: js-react-search-debounce
  host: claude-code
  home: /Users/dev
  project: code/recipe-box
  steps:
    - {user: "The search box fires a request on every keystroke and results sometimes arrive out of order. Can you fix it?"}
    - {grep: "useSearch|SearchBox", out: "src/components/SearchBox.tsx:8\nsrc/hooks/useSearch.ts:4"}
    - {read: src/hooks/useSearch.ts, out: "useEffect(() => { fetch(`/api/search?q=${query}`).then(r => r.json()).then(setHits) }, [query])"}
    - {read: src/components/SearchBox.tsx}
    - {sh: "cat package.json | jq '.scripts, .dependencies'", why: Show scripts and dependencies}
    - {glob: "src/hooks/*.test.{ts,tsx}", out: No files found}
    - write: src/hooks/useDebounced.ts
      text: |
        import { useEffect, useState } from "react";

        export function useDebounced<T>(value: T, ms = 250): T {
          const [settled, setSettled] = useState(value);
          useEffect(() => {
            const id = setTimeout(() => setSettled(value), ms);
            return () => clearTimeout(id);
          }, [value, ms]);
          return settled;
        }
    - edit: src/hooks/useSearch.ts
      old: "fetch(`/api/search?q=${query}`)"
      new: |
        const controller = new AbortController();
        fetch(`/api/search?q=${encodeURIComponent(settled)}`, { signal: controller.signal })
    - {edit: src/hooks/useSearch.ts, old: "}, [query])", new: "  return () => controller.abort();\n}, [settled])"}
    - write: src/hooks/useSearch.test.tsx
      text: |
        it("asks once for a burst of typing", () => {
          const { rerender } = renderHook(useSearch, { initialProps: "" });
          ["p", "pa", "pas"].forEach(rerender);
          act(() => vi.advanceTimersByTime(250));
          expect(fetch).toHaveBeenCalledTimes(1);
        });
    - {sh: "npx vitest run src/hooks 2>&1 | tail -30", why: Run hook tests, out: "ReferenceError: document is not defined"}
    - {read: vite.config.ts}
    - {sh: "npm install -D jsdom", why: Add a DOM for tests, out: added 34 packages}
    - {edit: vite.config.ts, old: "globals: true,", new: "globals: true,\n    environment: \"jsdom\","}
    - {sh: "npx vitest run src/hooks 2>&1 | tail -30", why: Run hook tests, out: "Error: Timers are not mocked"}
    - {edit: src/hooks/useSearch.test.tsx, old: 'it("asks once', new: "beforeEach(() => vi.useFakeTimers());\n\nit(\"asks once"}
    - {sh: "npx vitest run src/hooks 2>&1 | tail -30", why: Run hook tests, out: "Tests  1 passed (1)"}
    - {user: "Nice. Show a spinner while it loads, and drop that old lodash throttle if nothing else uses it."}
    - {edit: src/components/SearchBox.tsx, old: "<Results hits={hits} />", new: '{loading ? <Spinner label="Searching..." /> : <Results hits={hits} />}'}
    - {sh: "grep -rn 'lodash' src --include='*.ts' --include='*.tsx'", why: Find lodash imports, out: "src/components/SearchBox.tsx:2"}
    - {edit: src/components/SearchBox.tsx, old: "import throttle from \"lodash.throttle\";\n", new: ""}
    - {sh: "npm uninstall lodash.throttle @types/lodash.throttle", why: Remove the unused dependency}
    - {sh: "npx tsc --noEmit && npm run lint", why: Type-check and lint}
    - {sh: "npm test -- --run", why: Run all tests, out: "Tests  48 passed (48)"}
    - {sh: "git diff --stat"}

- name: js-next-blog-feed
  host: claude-code
  project: sites/field-notes
  steps:
    - {user: "Plan and then build an RSS feed and a sitemap for the blog. We're on the app router."}
    - {tool: Agent, args: {subagent_type: Explore, description: Find how posts load, prompt: "Find where MDX posts are loaded and which front matter fields exist. Report file paths. Do not change anything."}, out: "lib/posts.ts exports allPosts()."}
    - {read: lib/posts.ts}
    - {read: "app/(site)/blog/[slug]/page.tsx"}
    - {tool: ToolSearch, args: {query: "select:WebFetch", max_results: 1}}
    - {tool: WebFetch, args: {url: "https://nextjs.org/docs/app/api-reference/file-conventions/metadata/sitemap", prompt: "What must sitemap.ts export?"}}
    - {write: ~/.claude/plans/quiet-drifting-heron.md, text: "# Feed and sitemap\n\n1. Route handler at app/feed.xml\n2. app/sitemap.ts from allPosts()\n3. Leave out posts with `draft: true`\n4. Check both with curl\n"}
    - {tool: ExitPlanMode, args: {plan: "Add app/feed.xml/route.ts and app/sitemap.ts, leaving out drafts."}, out: User has approved your plan.}
    - {sh: "mkdir -p app/feed.xml && pnpm add feed", why: Create the route folder and add the library}
    - write: app/feed.xml/route.ts
      text: |
        import { buildFeed } from "../../lib/feed";

        export const dynamic = "force-static";

        export async function GET() {
          return new Response(await buildFeed(), { headers: { "Content-Type": "application/rss+xml" } });
        }
    - write: lib/feed.ts
      text: |
        export async function buildFeed() {
          const feed = new Feed({ title: "Field notes", id: "https://notes.example.com/", copyright: "" });
          for (const post of await allPosts()) feed.addItem(toItem(post));
          return feed.rss2();
        }
    - {write: app/sitemap.ts, text: "export default async function sitemap() {\n  return (await allPosts()).map((p) => ({ url: `https://notes.example.com/blog/${p.slug}` }));\n}\n"}
    - {tool: Bash, args: {command: "pnpm dev --port 3100", description: Start the dev server, run_in_background: true}, out: "Command running in background with ID: b41f2c"}
    - {sh: "sleep 5 && curl -s http://localhost:3100/feed.xml | head -20", why: Fetch the feed, out: Internal Server Error}
    - {tool: BashOutput, args: {bash_id: b41f2c}, out: "TypeError: date.toUTCString is not a function"}
    - {edit: lib/posts.ts, old: "date: data.date,", new: "date: new Date(data.date),"}
    - {sh: "curl -s http://localhost:3100/feed.xml | xmllint --noout - && echo valid", out: valid}
    - {sh: "curl -s localhost:3100/sitemap.xml | grep -c '<loc>'", out: "31"}
    - {sh: "grep -l '^draft: true' content/posts/*.mdx | wc -l", out: "2"}
    - {edit: lib/posts.ts, old: "return posts.sort(byDate);", new: "return posts.filter((p) => !p.draft).sort(byDate);"}
    - {sh: "curl -s localhost:3100/sitemap.xml | grep -c '<loc>'", out: "29"}
    - {tool: KillShell, args: {shell_id: b41f2c}}
    - {tool: Bash, args: {command: "rm -rf .next && NEXT_TELEMETRY_DISABLED=1 pnpm build 2>&1 | tail -40", description: Build from scratch, timeout: 300000}, out: Compiled successfully}
    - {user: "Commit this on a new branch and open a PR."}
    - {sh: "git checkout -b feat/rss-and-sitemap"}
    - {sh: "git add app/feed.xml app/sitemap.ts lib package.json pnpm-lock.yaml && git status --short"}
    - sh: |
        git commit -m "$(cat <<'EOF'
        Add an RSS feed and a sitemap

        The feed is force-static, so it is built once. Drafts are left out of both.
        EOF
        )"
      why: Commit the change
    - {sh: "git push -u origin feat/rss-and-sitemap", why: Push the branch}
    - sh: |
        gh pr create --title "Add an RSS feed and a sitemap" --body "$(cat <<'EOF'
        ## Summary
        - `/feed.xml` and `/sitemap.xml`, without drafts

        ## Test plan
        - [x] `pnpm build`
        EOF
        )"
      out: https://github.com/example/field-notes/pull/58

- name: js-monorepo-shared-money
  host: claude-code
  home: /Users/dev
  project: work/market
  steps:
    - {user: "formatPrice is duplicated in web and admin. Pull it into a workspace package."}
    - {sh: "cat pnpm-workspace.yaml turbo.json; ls apps packages", why: Look at the workspace}
    - {grep: "function formatPrice", out: "apps/web/src/lib/price.ts:3\napps/admin/src/util/format.ts:18"}
    - {sh: "diff <(sed -n '3,14p' apps/web/src/lib/price.ts) <(sed -n '18,29p' apps/admin/src/util/format.ts) && echo same", out: same}
    - {tool: TodoWrite, args: {todos: [{content: Create packages/money, status: in_progress, activeForm: Creating the package}, {content: Remove both copies, status: pending, activeForm: Removing the copies}]}}
    - {sh: "mkdir -p packages/money/src && cp packages/ui/tsconfig.json packages/money/"}
    - {write: packages/money/package.json, text: "{\n  \"name\": \"@market/money\",\n  \"private\": true,\n  \"type\": \"module\",\n  \"exports\": \"./src/index.ts\"\n}\n"}
    - {sh: "git mv apps/web/src/lib/price.ts packages/money/src/index.ts"}
    - {sh: "cd apps/web && pnpm add '@market/money@workspace:*'", why: Link the package into web}
    - {in: apps/web, sh: "grep -rl '@/lib/price' src | xargs sed -i '' 's#@/lib/price#@market/money#g'", why: Rewrite imports}
    - {read: apps/admin/src/util/format.ts}
    - edit: apps/admin/src/util/format.ts
      old: |
        export function formatPrice(cents: number, currency = "EUR") {
          const formatter = new Intl.NumberFormat(undefined, {
            style: "currency",
            currency,
            minimumFractionDigits: cents % 100 === 0 ? 0 : 2,
          });
          return formatter.format(cents / 100);
        }
      new: 'export { formatPrice } from "@market/money";'
    - {read: apps/admin/package.json}
    - {edit: apps/admin/package.json, old: '"@market/ui": "workspace:*",', new: "\"@market/money\": \"workspace:*\",\n    \"@market/ui\": \"workspace:*\","}
    - {sh: "cd ../.. && pnpm install"}
    - {in: ., sh: "pnpm -r typecheck 2>&1 | tail -15", out: "apps/web: error TS6307: File is not listed within the file list of project"}
    - {read: apps/web/tsconfig.json}
    - {edit: apps/web/tsconfig.json, old: '{ "path": "../../packages/ui" }', new: '{ "path": "../../packages/ui" }, { "path": "../../packages/money" }'}
    - {sh: "pnpm exec tsc -b --force", why: Rebuild all project references}
    - {sh: "rm -rf .turbo apps/*/dist packages/*/dist", why: Clear build output}
    - {tool: Bash, args: {command: "pnpm turbo run build test --filter='...@market/money' --force", description: Build and test dependents without the cache, timeout: 600000}, out: "Tasks: 6 successful, 6 total"}
    - {sh: "pnpm dlx knip --workspace apps/admin | head", why: Look for unused exports}
    - {tool: TodoWrite, args: {todos: []}}
    - {user: "Remember that shared packages here export source, with no build step."}
    - {read: ~/.claude/projects/-Users-dev-work-market/memory/MEMORY.md, err: File does not exist.}
    - {write: ~/.claude/projects/-Users-dev-work-market/memory/MEMORY.md, text: "# market\n\n- Shared packages export ./src directly; they have no build step.\n- Check types with `pnpm -r typecheck`.\n"}

- name: js-vue-cart-store
  host: gemini-cli
  home: /home/user
  project: projects/plant-shop
  steps:
    - {user: "Move the cart from Vuex to Pinia. Leave the other modules for now."}
    - {tool: list_directory, args: {dir_path: src/store}, out: "cart.js\ncatalog.js\nindex.js"}
    - {read: src/store/cart.js}
    - {read: src/store/index.js}
    - {grep: "mapGetters\\(.cart|dispatch\\(.cart/"}
    - {tool: web_fetch, args: {prompt: "Summarize the steps at https://pinia.vuejs.org/cookbook/migration-vuex.html"}}
    - {tool: write_todos, args: {todos: [{description: Write the Pinia store, status: in_progress}, {description: Update components, status: pending}]}}
    - {sh: "yarn add pinia && yarn add -D @pinia/testing", why: Installs Pinia and its test helpers.}
    - write: src/stores/cart.js
      text: |
        export const useCart = defineStore('cart', {
          state: () => ({ lines: [], open: false }),
          getters: { count: (s) => s.lines.reduce((n, l) => n + l.qty, 0) },
          actions: {
            remove(id) { this.lines = this.lines.filter((l) => l.id !== id) },
          },
        })
    - {read: src/main.js}
    - {edit: src/main.js, old: "app.use(store)", new: "app.use(store).use(createPinia())"}
    - {read: src/components/CartBadge.vue}
    - {edit: src/components/CartBadge.vue, old: "<span>{{ $store.getters['cart/count'] }}</span>", new: '<span v-if="cart.count">{{ cart.count }}</span>'}
    - {read: src/views/Checkout.vue}
    - {edit: src/views/Checkout.vue, old: "...mapActions('cart', ['remove']),", new: "...mapActions(useCart, ['remove']),"}
    - {edit: src/store/index.js, old: "modules: { cart, catalog },", new: "modules: { catalog },"}
    - {sh: "yarn test:unit --run", err: "getActivePinia() was called but there was no active Pinia"}
    - {read: tests/unit/CartBadge.spec.js}
    - {edit: tests/unit/CartBadge.spec.js, old: "plugins: [store]", new: "plugins: [createTestingPinia({ stubActions: false })]"}
    - {sh: "yarn test:unit --run", out: 22 passed}
    - {user: "Good. The old cart module can go."}
    - {sh: "git rm src/store/cart.js", why: Removes the Vuex module that nothing uses now.}
    - {sh: "sed -i \"/import cart from/d\" src/store/index.js"}
    - {sh: "yarn eslint --fix 'src/**/*.{js,vue}' && yarn build", why: Lints and builds.}
    - {sh: "du -sh dist/assets/* | sort -h | tail -3"}

- name: js-svelte-theme-toggle
  host: cursor
  home: /Users/dev
  project: dev/tide-tables
  steps:
    - {user: "add a dark mode toggle to the header, should remember the choice"}
    - {glob: "src/routes/**/+layout*"}
    - {read: src/routes/+layout.svelte}
    - {read: src/app.html}
    - {grep: "prefers-color-scheme|--bg"}
    - {read: src/app.css}
    - {edit: src/app.css, old: "@media (prefers-color-scheme: dark) {\n  :root { --bg: #10151c; --fg: #e8edf2; }\n}", new: ":root[data-theme='dark'] { --bg: #10151c; --fg: #e8edf2; }"}
    - write: src/lib/ThemeToggle.svelte
      text: |
        <script lang="ts">
          let dark = $state(localStorage.theme === 'dark');
          $effect(() => { document.documentElement.dataset.theme = localStorage.theme = dark ? 'dark' : 'light'; });
        </script>

        <button aria-pressed={dark} onclick={() => (dark = !dark)}>{dark ? '☾' : '☀'}</button>
    - {edit: src/routes/+layout.svelte, old: "</nav>", new: "  <ThemeToggle />\n</nav>"}
    - {sh: "bun run check", out: svelte-check found 0 errors}
    - {sh: "bun run dev > /tmp/tide-dev.log 2>&1 & echo $!", out: "48211"}
    - {sh: "sleep 3; curl -s -o /dev/null -w '%{http_code}\\n' http://localhost:5173/", out: "500"}
    - {sh: "tail -n 25 /tmp/tide-dev.log", out: "ReferenceError: localStorage is not defined"}
    - {edit: src/lib/ThemeToggle.svelte, old: "let dark = $state(localStorage", new: "import { browser } from '$app/environment';\n  let dark = $state(browser && localStorage"}
    - {sh: "curl -s -o /dev/null -w '%{http_code}\\n' http://localhost:5173/", out: "200"}
    - {user: "it flashes white on reload"}
    - {edit: src/app.html, old: "%sveltekit.head%", new: "<script>document.documentElement.dataset.theme = localStorage.theme ?? 'light'</script>\n    %sveltekit.head%"}
    - {sh: "curl -s localhost:5173 | grep -n 'dataset.theme'"}
    - {sh: "kill 48211"}
    - {sh: "bunx prettier --write src/app.html src/app.css src/lib/ThemeToggle.svelte"}
    - {sh: "rm -rf .svelte-kit build && bun run build"}
    - {sh: "rm /tmp/tide-dev.log"}

- name: js-prisma-archive-projects
  host: codex-exec
  project: /workspace/taskboard
  steps:
    - {user: "Projects need to be archivable instead of deleted. Add it to the schema and API, with tests. Local postgres is up."}
    - {sh: "pwd && ls -a && cat AGENTS.md"}
    - {tool: update_plan, args: {plan: [{step: Add archivedAt and a migration, status: in_progress}, {step: Replace the DELETE handler, status: pending}, {step: Test, status: pending}]}}
    - {sh: "rg -n -A14 '^model Project' prisma/schema.prisma"}
    - {grep: 'project\.(delete|deleteMany|findMany)'}
    - {edit: prisma/schema.prisma, old: "  tasks     Task[]", new: "  tasks     Task[]\n  archivedAt DateTime?"}
    - {sh: "npx prisma format && npx prisma validate"}
    - {sh: "npx prisma migrate dev --name archive_projects --create-only"}
    - {sh: "cat prisma/migrations/*_archive_projects/migration.sql", out: 'ALTER TABLE "Project" ADD COLUMN "archivedAt" TIMESTAMP(3);'}
    - {sh: "rg -in 'DROP TABLE|DROP COLUMN|TRUNCATE' prisma/migrations || echo none", out: none}
    - {sh: "npx prisma migrate dev && npx prisma generate"}
    - {sh: "nl -ba src/routes/projects.ts | sed -n '20,95p'"}
    - edit: src/routes/projects.ts
      old: |
        await prisma.task.deleteMany({ where: { projectId: id } });
        await prisma.project.delete({ where: { id } });
      new: "await prisma.project.update({ where: { id }, data: { archivedAt: new Date() } });"
    - {edit: src/routes/projects.ts, old: "where: { teamId },", new: "where: { teamId, ...(includeArchived ? {} : { archivedAt: null }) },"}
    - write: test/archive.test.ts
      text: |
        test("DELETE keeps the tasks", async () => {
          const project = await seedProject({ tasks: 2 });
          await request(app).delete(`/projects/${project.id}`).expect(204);
          expect(await prisma.task.count({ where: { projectId: project.id } })).toBe(2);
        });
    - {sh: "NODE_ENV=test npx jest test/archive.test.ts --runInBand", err: "TS2304: Cannot find name 'includeArchived'."}
    - {edit: src/routes/projects.ts, old: "const { teamId } = req.params;", new: "const { teamId } = req.params;\nconst includeArchived = req.query.archived === \"true\";"}
    - {sh: "NODE_ENV=test npx jest test/archive.test.ts --runInBand", out: 1 passed}
    - {sh: "npm test -- --forceExit --silent", out: Process running with session ID 7312}
    - {tool: write_stdin, args: {session_id: 7312, chars: "", yield_time_ms: 15000}}
    - {tool: write_stdin, args: {session_id: 7312, chars: "", yield_time_ms: 30000}, out: "Tests: 131 passed"}
    - {sh: "psql -h localhost -d taskboard_dev -c '\\d \"Project\"'"}
    - {sh: "npx prisma migrate status"}
    - {edit: docs/api.md, old: "Deletes the project and all of its tasks.", new: "Archives the project. List archived ones with `GET /teams/{teamId}/projects?archived=true`."}
    - {sh: "git status -sb && git diff --check"}

- name: js-playwright-flaky-checkout
  host: claude-code
  project: src/ticket-desk/.claude/worktrees/flaky-seats
  steps:
    - {user: "seats.spec.ts fails about one run in five. Find out why. Don't just add retries."}
    - {sh: "git worktree list && git branch --show-current"}
    - {sh: "test -d node_modules || npm ci", why: Install dependencies in this worktree}
    - {read: e2e/seats.spec.ts, out: "await page.waitForTimeout(500);"}
    - {read: playwright.config.ts}
    - {tool: Bash, args: {command: "npx playwright test e2e/seats.spec.ts --repeat-each=15 --trace=retain-on-failure --reporter=line", timeout: 420000, description: Reproduce the flake}, err: "3 failed, 12 passed"}
    - {sh: "find test-results -name '*.png' -o -name trace.zip | head"}
    - {read: test-results/seats-picks-a-seat-chromium-repeat4/test-failed-1.png}
    - {sh: "unzip -o -q test-results/seats-picks-a-seat-chromium-repeat4/trace.zip -d /tmp/seat-trace && ls /tmp/seat-trace"}
    - {sh: "jq -r '.snapshot | [.request.method, .request.url, .time] | @tsv' /tmp/seat-trace/*.network | grep api", why: List requests with their times}
    - {tool: Bash, args: {command: "npm run dev -- --port 4310", run_in_background: true, description: Start the app}, out: "Command running in background with ID: c90a17"}
    - {sh: "for i in $(seq 1 30); do curl -sf http://127.0.0.1:4310/ >/dev/null && break; sleep 1; done", why: Wait for the server}
    - {tool: mcp__playwright__browser_navigate, args: {url: "http://localhost:4310/events/1/seats"}}
    - {tool: mcp__playwright__browser_snapshot, args: {}, out: '- button "Seat B4" [ref=e31]'}
    - {tool: mcp__playwright__browser_click, args: {element: Seat B4 button, ref: e31}}
    - {tool: mcp__playwright__browser_console_messages, args: {}}
    - {tool: mcp__playwright__browser_network_requests, args: {}}
    - {tool: Read, args: {file_path: /home/dev/src/ticket-desk/.claude/worktrees/flaky-seats/src/SeatMap.tsx, offset: 40, limit: 70}}
    - {edit: src/SeatMap.tsx, old: "<Grid key={availability.updatedAt} seats={seats} />", new: "<Grid seats={seats} />"}
    - {edit: e2e/seats.spec.ts, old: "await page.waitForTimeout(500);", new: "await expect(page.getByRole('button', { name: 'Seat B4' })).toBeEnabled();"}
    - {tool: mcp__playwright__browser_close, args: {}}
    - {tool: TaskStop, args: {task_id: c90a17}}
    - {tool: Bash, args: {command: "npx playwright test e2e/seats.spec.ts --repeat-each=40 --reporter=dot", timeout: 600000, description: Check that the flake is gone}, out: 40 passed}
    - {sh: "rm -rf test-results playwright-report /tmp/seat-trace", why: Remove test artifacts}
    - {user: "great, commit"}
    - {sh: "git commit -am 'Keep the seat grid mounted when availability refreshes'"}
    - {sh: "git log --oneline -2"}

- name: js-eslint-to-biome
  host: codex
  home: /Users/dev
  project: oss/tiny-router
  steps:
    - {user: "We agreed to swap Prettier for Biome as the formatter. ESLint stays. Please do the switch."}
    - {sh: "ls -1A | head -40"}
    - {sh: "cat .prettierrc .prettierignore"}
    - {sh: "rg -n --hidden -g '!node_modules' -g '!.git' -g '!*lock*' prettier"}
    - {sh: "npm view @biomejs/biome version", out: 2.3.8}
    - {sh: "npm i -D -E @biomejs/biome && npx biome init"}
    - {sh: "npx biome migrate --help"}
    - {sh: "npx biome migrate prettier --write"}
    - {read: biome.json}
    - {edit: biome.json, old: '"vcs": { "enabled": false, "clientKind": "git", "useIgnoreFile": false },', new: '"vcs": { "enabled": true, "clientKind": "git", "useIgnoreFile": true },'}
    - {sh: "npm pkg set scripts.format='biome format --write .' scripts.format:check='biome format .'"}
    - {sh: "npm run format:check 2>&1 | tail -8", out: Found 4 errors.}
    - {sh: "npm run format && git diff --stat -- src test"}
    - {sh: "git diff -w -- src/match.ts"}
    - {sh: "npm rm prettier && git rm -q .prettierrc .prettierignore"}
    - {edit: CONTRIBUTING.md, old: "We format with [Prettier](https://prettier.io).", new: "We format with [Biome](https://biomejs.dev): run `npm run format`."}
    - {sh: "npx eslint . --max-warnings 0"}
    - {sh: "npm run build && node --test test/"}
    - {sh: "node -e \"import('./dist/index.js').then(m => console.log(Object.keys(m)))\"", out: "[ 'createRouter', 'match' ]"}
    - {user: "Does that change what ends up in the tarball?"}
    - {sh: "npm pack --dry-run 2>&1 | tail -20"}
    - {sh: "jq '{files, exports, sideEffects}' package.json"}
    - {sh: "npx -y publint"}

- name: js-node-upload-memory
  host: claude-code
  home: /root
  project: /srv/dev/csv-intake
  steps:
    - {user: "Importing a 400MB CSV crashes node with heap out of memory."}
    - {sh: "node --version && free -m"}
    - {grep: "readFile|Buffer\\.concat", out: "src/import.js:14: const raw = await fs.readFile(file, 'utf8')"}
    - {read: src/import.js}
    - sh: |
        cat > /tmp/make-csv.mjs <<'EOF'
        console.log('id,name,amount');
        for (let i = 0; i < 3e6; i++) console.log(`${i},item ${i},${(i % 977) / 10}`);
        EOF
        node /tmp/make-csv.mjs > /tmp/big.csv && ls -lh /tmp/big.csv
      why: Make a large sample
    - {sh: "NODE_OPTIONS=--max-old-space-size=256 node bin/import.js --dry-run /tmp/big.csv", err: "Exit code 134\nJavaScript heap out of memory"}
    - {sh: "npm ls csv-parse"}
    - {read: node_modules/csv-parse/lib/index.d.ts}
    - tool: MultiEdit
      args:
        file_path: /srv/dev/csv-intake/src/import.js
        edits:
          - {old_string: "import { parse } from 'csv-parse/sync'", new_string: "import { parse } from 'csv-parse'"}
          - {old_string: "const raw = await fs.readFile(file, 'utf8')\n  const rows = parse(raw, { columns: true })", new_string: "const rows = createReadStream(file).pipe(parse({ columns: true }))"}
          - {old_string: "for (const row of rows)", new_string: "for await (const row of rows)"}
    - {sh: "NODE_OPTIONS=--max-old-space-size=256 node bin/import.js --dry-run /tmp/big.csv", err: "Exit code 1\nReferenceError: createReadStream is not defined"}
    - {edit: src/import.js, old: "import fs from 'node:fs/promises'", new: "import { createReadStream } from 'node:fs'"}
    - {sh: "NODE_OPTIONS=--max-old-space-size=256 node bin/import.js --dry-run /tmp/big.csv", out: 3000000 rows would be imported}
    - {sh: "/usr/bin/time -v node bin/import.js --dry-run /tmp/big.csv 2>&1 | grep -E 'Maximum resident|Elapsed'"}
    - {user: "And through the HTTP upload?"}
    - {read: src/server.js}
    - {edit: src/server.js, old: "multer({ storage: multer.memoryStorage() })", new: "multer({ dest: os.tmpdir() })"}
    - {sh: "PORT=8099 nohup node src/server.js >/tmp/intake.log 2>&1 & echo $! > /tmp/intake.pid", why: Start the server}
    - {sh: "sleep 2 && curl -sS -F file=@/tmp/big.csv 'http://localhost:8099/imports?dryRun=true' | jq ."}
    - {sh: "ps -o pid,rss,cmd -p $(cat /tmp/intake.pid)"}
    - {sh: "timeout 3 tail -f /tmp/intake.log || true"}
    - {sh: "kill $(cat /tmp/intake.pid) && rm -f /tmp/intake.pid /tmp/big.csv /tmp/make-csv.mjs", why: Stop my server and tidy up}
    - {sh: "npm test 2>&1 | grep -E '^# (pass|fail)'", out: "# pass 19\n# fail 0"}

- name: js-deno-link-shortener
  host: gemini-cli
  project: play/shorty
  steps:
    - {user: "Start a tiny link shortener in Deno in this empty folder. In-memory is fine."}
    - {sh: "deno --version", why: Checks that Deno is installed.}
    - {tool: google_web_search, args: {query: "Deno.serve URLPattern routing example"}}
    - {sh: "git init && deno init"}
    - {read: main.ts}
    - write: main.ts
      text: |
        import { handle } from "./handler.ts";

        if (import.meta.main) Deno.serve({ hostname: "127.0.0.1", port: 8000 }, handle);
    - write: handler.ts
      text: |
        const links = new Map<string, string>();

        // TODO: keep links across restarts
        export async function handle(req: Request) {
          if (req.method === "POST") return shorten(links, await req.json());
          const target = links.get(new URL(req.url).pathname.slice(1));
          return target ? Response.redirect(target) : new Response("not found", { status: 404 });
        }
    - {sh: "mv main_test.ts handler_test.ts"}
    - {read: handler_test.ts}
    - {write: handler_test.ts, text: "Deno.test(\"unknown code\", async () => {\n  assertEquals((await handle(new Request(\"http://localhost/nope\"))).status, 404);\n});\n"}
    - {sh: "deno check *.ts", err: "Cannot find name 'shorten'."}
    - {write: shorten.ts, text: "export function shorten(links: Map<string, string>, { url }: { url: string }) {\n  const code = crypto.randomUUID().slice(0, 6);\n  links.set(code, url);\n  return Response.json({ code });\n}\n"}
    - {sh: "sed -i '1i import { shorten } from \"./shorten.ts\";' handler.ts"}
    - {sh: "deno fmt && deno lint && deno test --allow-net=localhost"}
    - {tool: run_shell_command, args: {command: "deno run --allow-net=127.0.0.1:8000 main.ts", is_background: true}, out: "Background PIDs: 20417"}
    - sh: |
        curl -s -X POST localhost:8000 -H 'content-type: application/json' -d '{"url":"https://example.com/a/long/path"}'
      out: '{"code":"3fa9c1"}'
    - {sh: "curl -sI localhost:8000/3fa9c1 | head -3"}
    - {sh: "kill 20417", why: Stops the server I started.}
    - {write: .gitignore, text: "coverage/\n.env\n*.log\n"}
    - {write: README.md, text: "# shorty\n\n    deno task dev\n\nPOST `{\"url\": \"...\"}` to http://localhost:8000, then open `/<code>`.\n"}
    - {sh: "deno test --coverage=coverage -q && rm -r coverage"}

- name: js-i18n-settings-page
  host: cursor
  project: repos/clinic-portal
  steps:
    - {user: "The settings page still has hard-coded English. Move it to i18next and add German."}
    - {glob: "public/locales/*/*.json"}
    - {read: src/pages/Settings/Settings.tsx}
    - {read: src/pages/Settings/DangerZone.tsx}
    - {read: src/i18n.ts}
    - write: public/locales/en/settings.json
      text: |
        {
          "greeting": "Hello, {{name}}",
          "saving": "Saving…",
          "changePassword": "Change password",
          "deleteAccount": "Delete account",
          "deleteWarning": "This permanently removes {{count}} appointments."
        }
    - write: public/locales/de/settings.json
      text: |
        {
          "greeting": "Hallo, {{name}}",
          "saving": "Wird gespeichert …",
          "changePassword": "Passwort ändern",
          "deleteAccount": "Konto löschen"
        }
    - {edit: src/pages/Settings/Settings.tsx, old: "<h1>Hello, {user.name}</h1>", new: "<h1>{t('greeting', { name: user.name })}</h1>"}
    - {edit: src/pages/Settings/Settings.tsx, old: "{busy && 'Saving...'}", new: "{busy && t('saving')}"}
    - {edit: src/pages/Settings/Settings.tsx, old: ">Change password<", new: ">{t('changePassword')}<"}
    - {edit: src/pages/Settings/DangerZone.tsx, old: "<Button danger>Delete account</Button>", new: "<Button danger>{t('deleteAccount')}</Button>"}
    - {edit: src/i18n.ts, old: "ns: ['common'],\n  debug: true,", new: "ns: ['common', 'settings'],\n  debug: false,"}
    - sh: |
        for f in public/locales/en/*.json; do
          diff <(jq -r 'keys[]' "$f") <(jq -r 'keys[]' "${f/\/en\//\/de\/}") || echo "^ $f"
        done
      out: "< deleteWarning"
    - sh: |
        jq '.deleteWarning = "Dadurch werden {{count}} Termine entfernt."' public/locales/de/settings.json > /tmp/de.json && mv /tmp/de.json public/locales/de/settings.json
    - {sh: "CI=true yarn jest src/pages/Settings", err: "Unable to find an element with the text: Delete account"}
    - {read: src/test/renderWithProviders.tsx}
    - {edit: src/test/renderWithProviders.tsx, old: "resources: { en: { common } }", new: "resources: { en: { common, settings: require('../../public/locales/en/settings.json') } }"}
    - {sh: "CI=true yarn jest src/pages/Settings", out: 9 passed}
    - {tool: ReadLints, args: {paths: [src/pages/Settings]}}
    - {sh: "yarn tsc -p . --noEmit --pretty false | head"}
    - {grep: ">[A-Z][a-z]+ [a-z]+<"}

- name: js-upgrade-react-query
  host: claude-code
  home: /home/user
  project: fleet-dashboard
  steps:
    - {user: "Upgrade TanStack Query from 4 to 5."}
    - {sh: "npm outdated --long | head -20; npm explain @tanstack/react-query | head"}
    - {tool: mcp__context7__resolve-library-id, args: {libraryName: TanStack Query, query: v5 migration}, out: /tanstack/query}
    - {tool: mcp__context7__query-docs, args: {libraryId: /tanstack/query, query: "breaking changes in v5: removed callbacks, cacheTime, keepPreviousData"}}
    - {tool: Grep, args: {pattern: "cacheTime|keepPreviousData|onSuccess|\\.remove\\(\\)", glob: "*.{ts,tsx}", output_mode: count}}
    - {tool: TaskCreate, args: {subject: Bump the packages, description: "Move react-query and its devtools to v5", activeForm: Bumping the packages}}
    - {tool: TaskUpdate, args: {taskId: "1", status: in_progress}}
    - {sh: "npm install @tanstack/react-query@5", err: "Exit code 1\nnpm error ERESOLVE unable to resolve dependency tree"}
    - {sh: "npm install @tanstack/react-query@5 @tanstack/react-query-devtools@5", out: changed 3 packages}
    - {sh: "npx tsc --noEmit | cut -d'(' -f1 | sort | uniq -c | sort -rn", why: Count type errors by file}
    - {read: src/api/vehicles.ts}
    - {tool: Edit, args: {file_path: /home/user/fleet-dashboard/src/api/vehicles.ts, old_string: cacheTime, new_string: gcTime, replace_all: true}}
    - {edit: src/api/vehicles.ts, old: "useQuery(['vehicles', page], () => list(page), { keepPreviousData: true })", new: "useQuery({ queryKey: ['vehicles', page], queryFn: () => list(page), placeholderData: keepPreviousData })"}
    - {read: src/api/client.ts}
    - {edit: src/api/client.ts, old: "  logger: {\n    log: console.log,\n    warn: console.warn,\n    error: () => {},\n  },\n", new: ""}
    - {sh: "find src -name '*.tsx' -exec perl -pi -e 's/mutation\\.isLoading/mutation.isPending/g' {} +", why: Rename isLoading on mutations}
    - {sh: "npx tsc --noEmit", err: "Exit code 2\nsrc/api/trips.ts(22,5): Property 'initialPageParam' is missing"}
    - {read: src/api/trips.ts}
    - {edit: src/api/trips.ts, old: "getNextPageParam:", new: "initialPageParam: 0,\n    getNextPageParam:"}
    - {sh: "npx tsc --noEmit"}
    - {sh: "rm -rf node_modules/.vite && npx vitest run --coverage.enabled=false", out: 212 passed}
    - {user: "My editor still shows the old types."}
    - {sh: "find node_modules -path '*@tanstack/query-core/package.json' | xargs grep '\"version\"'"}
    - {sh: "rm -rf node_modules && npm ci", why: Reinstall from the lock file}
    - {sh: "npm audit --omit=dev", out: found 0 vulnerabilities}
    - {tool: TaskUpdate, args: {taskId: "1", status: completed}}

- name: js-bundle-too-large
  host: codex-shell
  project: web/atlas-viewer
  steps:
    - {user: "First load is 1.9 MB of JS. Get it down without changing behaviour."}
    - {read: vite.config.ts}
    - {sh: "pnpm vite build --sourcemap --outDir /tmp/atlas-before 2>&1 | tail -12"}
    - {sh: "npx --yes source-map-explorer '/tmp/atlas-before/assets/index-*.js' --json > /tmp/sizes.json"}
    - sh: |
        node - <<'JS'
        const { files } = require('/tmp/sizes.json').results[0];
        Object.entries(files).sort((a, b) => b[1].size - a[1].size).slice(0, 8)
          .forEach(([name, { size }]) => console.log(size, name));
        JS
    - {sh: "pnpm why moment"}
    - {grep: "from 'moment'|from 'xlsx'"}
    - {read: src/export/toSheet.ts}
    - {edit: src/export/toSheet.ts, old: "import * as XLSX from 'xlsx'\n\nexport function toSheet(rows: Row[]) {", new: "export async function toSheet(rows: Row[]) {\n  const XLSX = await import('xlsx')"}
    - {read: src/ui/Timestamp.tsx}
    - {edit: src/ui/Timestamp.tsx, old: "moment(at).format('ll')", new: "new Intl.DateTimeFormat('en', { dateStyle: 'medium' }).format(at)"}
    - {sh: "sed -i \"/from 'moment'/d\" src/ui/Timestamp.tsx && pnpm remove moment"}
    - {edit: src/routes.tsx, old: "import Admin from './admin'", new: "const Admin = lazy(() => import('./admin'))"}
    - {sh: "TZ=UTC pnpm test --run", err: "toSheet > expected Promise to have property 'Sheets'"}
    - {edit: src/export/toSheet.test.ts, old: "const book = toSheet(rows)", new: "const book = await toSheet(rows)"}
    - {sh: "TZ=UTC pnpm test --run", out: 64 passed}
    - {sh: "NODE_ENV=production pnpm build"}
    - {sh: "for f in dist/assets/*.js; do printf '%7d %s\\n' \"$(gzip -c \"$f\" | wc -c)\" \"$f\"; done | sort -rn"}
    - sh: |
        pnpm vite preview --port 4173 >/dev/null 2>&1 &
        pid=$!
        trap 'kill $pid' EXIT
        sleep 2
        pnpm exec playwright screenshot http://localhost:4173 /tmp/atlas.png
    - {tool: view_image, args: {path: /tmp/atlas.png}}
    - {sh: "rm -rf /tmp/atlas-before /tmp/sizes.json /tmp/atlas.png"}
    - {sh: "git diff --shortstat"}

- name: js-login-form-accessibility
  host: claude-code
  home: /Users/dev
  project: Documents/Client Work/library-app
  steps:
    - {user: "An audit says our sign-in form fails for screen readers. The report is in ~/Downloads/a11y-report.json."}
    - {read: ~/Downloads/a11y-report.json}
    - {sh: "jq -r '.violations[] | \"\\(.impact)\\t\\(.id)\"' ~/Downloads/a11y-report.json", out: "critical\tlabel\nserious\tcolor-contrast"}
    - {glob: "src/**/{auth,login}/**"}
    - {read: src/features/auth/PasswordField.tsx}
    - {read: src/features/auth/SignIn.tsx}
    - {tool: WebSearch, args: {query: "WCAG show password button aria-pressed accessible name", allowed_domains: [w3.org, developer.mozilla.org]}}
    - edit: src/features/auth/PasswordField.tsx
      old: '<input type="password" placeholder="Password" {...props} />'
      new: |
        <label htmlFor={id}>Password</label>
        <input id={id} type="password" autoComplete="current-password" {...props} />
    - {edit: src/features/auth/SignIn.tsx, old: '<div className="error">{error}</div>', new: '<p role="alert" style={{ minHeight: 20 }}>{error}</p>'}
    - {grep: "--color-muted", out: "src/styles/tokens.css:9:  --color-muted: #a0a4ab;"}
    - {tool: AskUserQuestion, args: {questions: [{question: "The muted grey is used across the app. Darken it everywhere?", header: Contrast, multiSelect: false, options: [{label: Everywhere, description: Change the design token}, {label: Only here, description: Override it on this form}]}]}, out: Everywhere}
    - {read: src/styles/tokens.css}
    - {edit: src/styles/tokens.css, old: "--color-muted: #a0a4ab;", new: "--color-muted: #646a73;"}
    - {sh: "cd \"/Users/dev/Documents/Client Work/library-app\" && npm i -D jest-axe"}
    - {write: src/features/auth/SignIn.a11y.test.tsx, text: "it('has no violations', async () => {\n  const { container } = render(<SignIn />);\n  expect(await axe(container)).toHaveNoViolations();\n});\n"}
    - {sh: "npx jest auth", err: "Exit code 1\n1 snapshot failed."}
    - {sh: "npx jest auth/SignIn.test.tsx -u && git diff -- '*.snap'", why: Update the snapshot for the new label and review it}
    - {write: src/features/auth/SignIn.stories.tsx, text: "export default { component: SignIn };\nexport const Failed = { args: { error: 'Check your card number.', disabled: false } };\n"}
    - {sh: "npx storybook build --quiet -o /tmp/library-storybook 2>&1 | tail -3"}
    - {sh: "npx eslint src/features/auth && npx stylelint 'src/**/*.css'"}
    - {sh: "npx jest --onlyChanged", out: 14 passed}

- name: js-nest-rate-limit-header
  host: codex-exec
  home: /root
  project: /app
  steps:
    - {user: "Clients get a 429 with no Retry-After. Add the header, regenerate the SDK and commit."}
    - {sh: "git log -3 --format='%h %s' && ls services sdk"}
    - {sh: "rg -n 'TOO_MANY_REQUESTS|429' services/api/src --type ts"}
    - {read: services/api/src/quota/quota.guard.ts}
    - {edit: services/api/src/quota/quota.guard.ts, old: "if (!bucket.take()) {", new: "if (!bucket.take()) {\n  res.setHeader('Retry-After', Math.ceil(bucket.msUntilToken() / 1000));"}
    - {read: services/api/src/quota/token-bucket.ts}
    - {edit: services/api/src/quota/token-bucket.ts, old: "  take(): boolean {", new: "  msUntilToken(): number {\n    return Math.max(0, (1 - this.tokens) / this.perMs);\n  }\n\n  take(): boolean {"}
    - {edit: services/api/openapi.yaml, old: "description: Too many requests", new: "description: Too many requests\n      headers:\n        Retry-After: {required: false, schema: {type: integer}}"}
    - {in: services/api, sh: "yarn jest quota --coverage=false"}
    - {tool: exec_command, args: {cmd: "yarn start:dev", workdir: /app/services/api, tty: true, yield_time_ms: 8000}, out: Process running with session ID 2204}
    - {sh: "seq 25 | xargs -I{} curl -s -o /dev/null -w '%{http_code} ' localhost:3000/v1/quotes"}
    - {sh: "curl -si localhost:3000/v1/quotes | grep -i retry-after", out: "Retry-After: 2"}
    - {tool: write_stdin, args: {session_id: 2204, chars: "\u0003"}}
    - {sh: "yarn openapi-typescript openapi.yaml -o ../../sdk/src/schema.d.ts"}
    - {in: ., sh: "yarn workspaces foreach --all run build"}
    - {write: .changeset/calm-pens-wait.md, text: "---\n\"@quotes/sdk\": patch\n---\n\nType the Retry-After header on 429 responses.\n"}
    - {sh: "yarn install --immutable && yarn dedupe --check"}
    - {sh: "git add -A && git diff --cached --stat"}
    - {sh: "git commit -m 'feat(api): send Retry-After with 429' -m 'Clients were retrying at once, which made the overload worse.'"}
    - {sh: "git status --porcelain"}

- name: js-new-kanban-app
  host: claude-code
  home: /Users/dev
  project: projects/kanban
  steps:
    - {user: "Build me a small kanban board in this empty folder. React, TypeScript, Tailwind, saved in the browser."}
    - {sh: "ls -A; node -v; pnpm -v"}
    - {sh: "pnpm create vite@latest . --template react-ts --no-interactive", why: Scaffold the app}
    - {sh: "pnpm add zustand @dnd-kit/core && pnpm add -D tailwindcss @tailwindcss/vite vitest"}
    - {tool: mcp__context7__query-docs, args: {libraryId: /pmndrs/zustand, query: persist middleware with TypeScript}}
    - {read: vite.config.ts}
    - {edit: vite.config.ts, old: "plugins: [react()],", new: "plugins: [react(), tailwindcss()],\n  server: { open: false },"}
    - {edit: vite.config.ts, old: "import { defineConfig } from 'vite'", new: "import tailwindcss from '@tailwindcss/vite'\nimport { defineConfig } from 'vite'"}
    - {read: src/index.css}
    - {write: src/index.css, text: "@import \"tailwindcss\";\n"}
    - {sh: "rm src/App.css src/assets/react.svg && rmdir src/assets", why: Remove the scaffold's samples}
    - {write: src/board/types.ts, text: "export type Lane = 'todo' | 'doing' | 'done'\nexport type Card = { id: string; title: string; lane: Lane }\n"}
    - write: src/board/store.ts
      text: |
        export const useBoard = create<Board>()(persist((set) => ({
          cards: [],
          add: (title) => set((s) => ({ cards: [...s.cards, { id: crypto.randomUUID(), title, lane: 'todo' }] })),
          move: (id, lane) => set((s) => ({ cards: s.cards.map((c) => (c.id === id ? { ...c, lane } : c)) })),
        }), { name: 'kanban' }))
    - {write: src/board/CardView.tsx, text: "export function CardView({ card }: { card: Card }) {\n  const { setNodeRef, listeners } = useDraggable({ id: card.id })\n  return <li ref={setNodeRef} {...listeners} className=\"truncate rounded p-2 shadow\">{card.title}</li>\n}\n"}
    - {write: src/board/Column.tsx, text: "export function Column({ lane }: { lane: Lane }) {\n  const cards = useBoard((s) => s.cards.filter((c) => c.lane === lane))\n  return <ul ref={useDroppable({ id: lane }).setNodeRef}>{cards.map((c) => <CardView key={c.id} card={c} />)}</ul>\n}\n"}
    - {write: src/board/NewCard.tsx, text: "export const NewCard = () => (\n  <form action={submit}><input name=\"title\" placeholder=\"Add a card...\" /></form>\n)\n"}
    - {write: src/board/index.ts, text: "export * from './Column'\nexport * from './NewCard'\n"}
    - {read: src/App.tsx}
    - {write: src/App.tsx, text: "export default function App() {\n  return <DndContext onDragEnd={drop}><NewCard />{LANES.map((l) => <Column key={l} lane={l} />)}</DndContext>\n}\n"}
    - {tool: mcp__ide__getDiagnostics, args: {}}
    - {tool: Bash, args: {command: pnpm dev, run_in_background: true, description: Start Vite}, out: "Command running in background with ID: a83e55"}
    - {tool: mcp__playwright__browser_navigate, args: {url: "http://localhost:5173"}}
    - {tool: mcp__playwright__browser_console_messages, args: {level: error}, out: Maximum update depth exceeded}
    - {edit: src/board/Column.tsx, old: "useBoard((s) => s.cards.filter((c) => c.lane === lane))", new: "useBoard((s) => s.cards).filter((c) => c.lane === lane)"}
    - {tool: mcp__playwright__browser_navigate, args: {url: "http://localhost:5173"}}
    - {tool: mcp__playwright__browser_type, args: {element: New card field, ref: e4, text: Water the plants, submit: true}}
    - {tool: mcp__playwright__browser_evaluate, args: {function: "() => document.querySelectorAll('li').length"}, out: "1"}
    - {user: "Looks good. I want a button that clears the done column, and it's cramped on my phone."}
    - {edit: src/board/store.ts, old: "  cards: [],", new: "  cards: [],\n  clearDone: () => set((s) => ({ cards: s.cards.filter((c) => c.lane !== 'done') })),"}
    - {edit: src/App.tsx, old: "<NewCard />", new: "<NewCard /><button onClick={clearDone}>Clear done</button>"}
    - {edit: src/board/Column.tsx, old: "<ul ref", new: '<ul className="w-full md:w-1/3" ref'}
    - {tool: mcp__playwright__browser_resize, args: {width: 390, height: 844}}
    - {tool: mcp__playwright__browser_take_screenshot, args: {}}
    - {write: src/board/store.test.ts, text: "test('clearDone spares open cards', () => {\n  board().add('a')\n  board().clearDone()\n  expect(board().cards).toHaveLength(1)\n})\n"}
    - {sh: "pnpm vitest run && pnpm lint && pnpm build"}
    - {tool: TaskStop, args: {task_id: a83e55}}
    - {write: public/robots.txt, text: "User-agent: *\nDisallow: /\n"}
    - {write: src/board/README.md, text: "State lives in `store.ts` and is saved to localStorage.\n\nTODO: reorder within a column.\n"}

- name: js-nuxt-hydration-mismatch
  host: cursor
  home: /home/user
  project: sites/city-events
  steps:
    - {user: "Console is full of hydration mismatch warnings on the events page"}
    - {tool: SemanticSearch, args: {query: "Where are event dates formatted for display?", target_directories: []}}
    - {read: pages/events/index.vue}
    - {read: components/EventCard.vue}
    - {grep: 'Date\.now\(\)|Math\.random\(\)|window\.'}
    - {read: composables/useCountdown.ts}
    - {tool: WebSearch, args: {search_term: nuxt hydration mismatch useState useId}}
    - {edit: composables/useCountdown.ts, old: "const now = ref(Date.now())", new: "const now = useState('now', () => Date.now())"}
    - {edit: components/EventCard.vue, old: "const id = `card-${Math.random()}`", new: "const id = useId()"}
    - {edit: components/EventCard.vue, old: "<time>{{ new Date(event.start).toLocaleString() }}</time>", new: '<NuxtTime :datetime="event.start" date-style="medium" />'}
    - {sh: "npx nuxi typecheck"}
    - {write: scripts/console-check.mjs, text: "const browser = await chromium.launch()\nconst page = await browser.newPage()\npage.on('console', (m) => console.log(m.text()))\nawait page.goto('http://localhost:3000/events')\nawait browser.close()\n"}
    - {sh: "lsof -nP -iTCP:3000 -sTCP:LISTEN", out: "node 7714 user"}
    - {sh: "node scripts/console-check.mjs", out: "Hydration children mismatch in <p>"}
    - {read: components/EventBlurb.vue}
    - {edit: components/EventBlurb.vue, old: '<p class="blurb"><div><slot /></div></p>', new: '<div class="blurb"><slot /></div>'}
    - {sh: "node scripts/console-check.mjs", out: "Hydration node mismatch in <VenueMap>"}
    - {edit: pages/events/index.vue, old: '<VenueMap :events="events" />', new: '<ClientOnly fallback="Loading map…"><VenueMap :events="events" /></ClientOnly>'}
    - {sh: "node scripts/console-check.mjs"}
    - {tool: Delete, args: {path: /home/user/sites/city-events/scripts/console-check.mjs}}
    - {user: "Clean now. Turn off the devtools bubble too, and there's a stale import alias somewhere"}
    - {read: nuxt.config.ts}
    - {edit: nuxt.config.ts, old: "devtools: { enabled: true },", new: "devtools: { enabled: false },"}
    - {grep: "#legacy"}
    - {edit: nuxt.config.ts, old: "  alias: {\n    '#legacy': '../old-site/src',\n  },\n", new: ""}
    - {sh: "rm -rf .nuxt .output && npx nuxi prepare"}
    - {glob: "tests/**/*.nuxt.spec.ts"}
    - {sh: "npm run test -- --reporter=verbose 2>&1 | tail -n 15"}
    - {tool: ReadLints, args: {}}
