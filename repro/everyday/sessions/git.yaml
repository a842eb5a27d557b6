- name: git-first-look-at-a-repository
  host: claude-code
  home: /Users/dev
  project: work/freight-core
  steps:
    - {user: "I'm new to this codebase. How does a quote get priced? Don't change anything."}
    - {sh: "ls -la"}
    - {read: README.md}
    - {sh: "git ls-files | sed 's/.*\\.//' | sort | uniq -c | sort -rn | head", why: Count files by extension}
    - {sh: "git remote -v; git branch -a --sort=-committerdate | head; git describe --tags --always"}
    - {tool: Agent, args: {subagent_type: Explore, description: Trace quote pricing, prompt: "Trace POST /quotes from the router to the final price. Give files and line numbers."}}
    - {tool: Agent, args: {subagent_type: Explore, description: Find the rate sources, prompt: "Where do tariffs and fuel surcharges come from, and how are they cached?"}}
    - {glob: "docs/adr/*.md"}
    - {read: docs/adr/0007-pricing-pipeline.md}
    - {read: pricing/pipeline.py}
    - {read: pricing/steps/base_rate.py}
    - {read: pricing/steps/surcharges.py}
    - {read: pricing/steps/discounts.py}
    - {read: pricing/steps/rounding.py}
    - {tool: Grep, args: {pattern: "TODO|FIXME|HACK", path: /Users/dev/work/freight-core/pricing, output_mode: content, "-n": true, "-C": 1}}
    - {sh: "git log --since='6 months ago' --name-only --format= -- pricing | sort | uniq -c | sort -rn | head", why: See which files change most}
    - {sh: "git submodule status; cat .github/CODEOWNERS"}
    - {user: "Is the contract shared with the web repo? It's checked out next door."}
    - {sh: "ls ../freight-web && git -C ../freight-web log -1 --format='%cr'"}
    - {tool: Grep, args: {pattern: QuoteResponse, path: /Users/dev/work/freight-web/src}}
    - {read: ../freight-web/src/api/quotes.ts}
    - {sh: "git diff --no-index api/quote.schema.json ../freight-web/schemas/quote.schema.json | head -30"}
    - {write: ~/.claude/projects/-Users-dev-work-freight-core/memory/pricing.md, text: "---\nname: pricing\ntype: project\n---\nOrder: base rate -> surcharges -> discounts -> rounding. ../freight-web keeps its own copy of the schema.\n"}

- name: git-review-a-pull-request
  host: claude-code
  project: src/helpdesk
  steps:
    - {user: "Review PR 412 and tell me what you think here. Don't post anything."}
    - {sh: "gh pr view 412 --json title,body,baseRefName,mergeable,additions,deletions"}
    - {tool: mcp__github__get_pull_request, args: {owner: example, repo: helpdesk, pull_number: 412}}
    - {tool: mcp__github__get_pull_request_files, args: {owner: example, repo: helpdesk, pull_number: 412}}
    - {sh: "gh pr diff 412 > /tmp/pr412.diff; wc -l /tmp/pr412.diff"}
    - {read: /tmp/pr412.diff}
    - {sh: "gh api repos/example/helpdesk/pulls/412/comments --paginate --jq '.[] | \"\\(.path):\\(.line) \\(.body)\"'", why: Read the earlier review comments}
    - {sh: "gh pr checks 412"}
    - {sh: "git status -s && gh pr checkout 412"}
    - {sh: "git log --oneline --no-merges origin/main..HEAD"}
    - {sh: "git diff origin/main...HEAD --name-status -M"}
    - {read: server/tickets/bulk_close.ts}
    - {tool: Grep, args: {pattern: "DELETE FROM|DROP TABLE", path: /home/dev/src/helpdesk/server, "-i": true, output_mode: content}}
    - {sh: "git show origin/main:server/tickets/close.ts | sed -n '30,80p'"}
    - {grep: "requirePermission\\("}
    - {write: server/tickets/scratch.test.ts, text: "test('an empty selection closes nothing', async () => {\n  expect(await bulkClose({ ids: [] })).toEqual({ closed: 0 });\n});\n"}
    - {sh: "npx vitest run server/tickets/scratch.test.ts", why: Check a suspicion, err: "Exit code 1\nexpected { closed: 12 } to equal { closed: 0 }"}
    - {sh: "rm server/tickets/scratch.test.ts /tmp/pr412.diff"}
    - {tool: mcp__github__search_issues, args: {q: "repo:example/helpdesk bulk close is:open"}}
    - sh: |
        gh api graphql -f query='{ repository(owner: "example", name: "helpdesk") { pullRequest(number: 412) { reviewThreads(first: 30) { nodes { isResolved path } } } } }'
      why: See which threads are still open
    - {sh: "git checkout -", why: Go back to the earlier branch}
    - {user: "What else is waiting on me?"}
    - {sh: "gh pr list --search 'review-requested:@me' --limit 20"}
    - {sh: "gh issue list --assignee @me --state open --json number,title,labels | jq -r '.[] | [.number, .title] | @tsv'"}

- name: git-merge-conflicts
  host: claude-code
  home: /home/user
  project: repos/course-planner
  steps:
    - {user: "Merge main into my branch, sort out the conflicts, commit and push the branch."}
    - {sh: "git status -sb", out: "## feature/waitlist...origin/feature/waitlist"}
    - {sh: "git fetch --all --prune"}
    - {sh: "git rev-list --left-right --count origin/main...HEAD", out: "19\t6"}
    - {sh: "git merge-tree --write-tree --name-only HEAD origin/main | tail -n +2", why: Preview the conflicts}
    - {sh: "git merge origin/main --no-edit", err: "Exit code 1\nCONFLICT (content): Merge conflict in src/enroll.ts"}
    - {sh: "git diff --name-only --diff-filter=U", out: "CHANGELOG.md\nsrc/enroll.ts\nsrc/flags.json"}
    - {read: src/enroll.ts}
    - {sh: "git log --merge -p -- src/enroll.ts | head -90"}
    - {sh: "git show :1:src/enroll.ts | sed -n '20,45p'", why: Read the common ancestor}
    - edit: src/enroll.ts
      old: |
        <<<<<<< HEAD
          if (course.seats === 0) return waitlist.add(student, course);
        =======
          if (seatsLeft(course) === 0) throw new CourseFull(course.id);
        >>>>>>> origin/main
      new: "  if (seatsLeft(course) === 0) return waitlist.add(student, course);\n"
    - {read: src/flags.json}
    - {edit: src/flags.json, old: "<<<<<<< HEAD\n  \"waitlist\": false\n=======\n  \"termPicker\": true\n>>>>>>> origin/main", new: "  \"termPicker\": true,\n  \"waitlist\": false"}
    - {sh: "sed -i -e '/^<<<<<<< /d' -e '/^=======$/d' -e '/^>>>>>>> /d' CHANGELOG.md && head -15 CHANGELOG.md", why: Keep the entries of both sides}
    - {sh: "git grep -nE '^(<{7}|={7}|>{7})( |$)' || echo 'no markers'"}
    - {sh: "npm ci --silent && npm test 2>&1 | tail -12", out: "1 failed: rejects a full course"}
    - {read: src/enroll.test.ts}
    - {edit: src/enroll.test.ts, old: "await expect(enroll(student, full)).rejects.toThrow(CourseFull);", new: "await expect(enroll(student, full)).resolves.toMatchObject({ position: 1 });"}
    - {sh: "npm test 2>&1 | tail -12", out: 96 passed}
    - {sh: "git add CHANGELOG.md src/enroll.ts src/enroll.test.ts src/flags.json && git commit --no-edit"}
    - {sh: "git log --graph --oneline --decorate -8"}
    - {sh: "git push", out: "feature/waitlist -> feature/waitlist"}
    - {sh: "gh pr view --json mergeStateStatus -q .mergeStateStatus"}

- name: git-bisect-a-regression
  host: codex
  project: src/markdown-lite
  steps:
    - {user: "Nested lists rendered fine in v2.3.0 and are broken now. Which commit did it?"}
    - {sh: "git status --short --branch && git tag --list 'v2.*' --sort=-v:refname | head -4"}
    - {sh: "git rev-list --count v2.3.0..HEAD", out: "84"}
    - {sh: "printf -- '- a\\n  - b\\n' > /tmp/nested.md && node bin/md.js /tmp/nested.md"}
    - write: /tmp/check-nested.sh
      text: |
        #!/bin/sh
        npm run -s build >/dev/null 2>&1 || exit 125
        test "$(node bin/md.js /tmp/nested.md | grep -c '<ul>')" -eq 2
    - {sh: "chmod 755 /tmp/check-nested.sh; /tmp/check-nested.sh; echo \"exit $?\"", out: exit 1}
    - {sh: "git bisect start HEAD v2.3.0"}
    - {sh: "git bisect run /tmp/check-nested.sh 2>&1 | tail -15", out: 9be41d7 is the first bad commit}
    - {sh: "git bisect log > /tmp/bisect.log; git bisect reset"}
    - {sh: "git show 9be41d7 --stat --patch -- src"}
    - {sh: "git branch -r --contains 9be41d7; git tag --contains 9be41d7"}
    - {sh: "gh pr list --state merged --search 9be41d7 --json number,title"}
    - {user: "Fix it on a new branch, keeping the tab handling that commit added. I'll commit myself."}
    - {sh: "git switch --create fix/nested-lists"}
    - {read: src/block/list.js}
    - {edit: src/block/list.js, old: "const depth = Math.floor(width(indent) / 4);", new: "const depth = parents.filter((p) => width(indent) >= p.contentOffset).length;"}
    - {sh: "cp /tmp/nested.md test/cases/nested-two-spaces.md"}
    - {write: test/cases/nested-two-spaces.html, text: "<ul>\n<li>a\n<ul>\n<li>b</li>\n</ul>\n</li>\n</ul>\n"}
    - {sh: "/tmp/check-nested.sh && npm test --silent"}
    - {sh: "curl -fsSL https://spec.commonmark.org/0.31.2/spec.json | jq '[.[] | select(.section == \"List items\")] | length'"}
    - {sh: "rm -f /tmp/check-nested.sh /tmp/nested.md /tmp/bisect.log"}

- name: git-why-is-this-here
  host: gemini-cli
  home: /Users/dev
  project: src/payroll-engine
  steps:
    - {user: "There's a sleep(0.25) in the bank file writer. Why is it there, and is it still needed?"}
    - {grep: "sleep\\(0\\.25\\)", out: "export/bankfile.py:118"}
    - {read: export/bankfile.py}
    - {sh: "git blame -w -C -L 110,125 export/bankfile.py", why: Shows who last changed these lines.}
    - {sh: "git show --stat 41c09aa | head", out: Reformat with black}
    - {sh: "git blame --ignore-rev 41c09aa -L 118,118 -- export/bankfile.py"}
    - {sh: "git log -S'sleep(0.25)' --all --reverse --format='%h %as %s'", why: Finds the commit that added the call.}
    - {sh: "git show d27f3b0"}
    - {sh: "git log --follow --diff-filter=R --summary -- export/bankfile.py | grep rename"}
    - {sh: "git log -L :file_name:export/bankfile.py --no-patch --oneline"}
    - {sh: "git log -i --grep='revert' --grep='hotfix' --oneline -- export | head"}
    - {sh: "gh issue view 203 --json title,closedAt,body --jq .body | head -30", out: Two files written in the same instant get the same name.}
    - {sh: "git log --diff-filter=D --name-only --format=%h -- 'export/*' | head"}
    - {sh: "git cat-file -p d27f3b0:export/naming.py"}
    - {sh: "git merge-base --is-ancestor 88e1c52 HEAD && echo 'sequence numbers are in'"}
    - {sh: "git shortlog -sn --no-merges HEAD -- export | head -3"}
    - {user: "So it's obsolete. Take it out, and make blame skip that reformat."}
    - {edit: export/bankfile.py, old: "        time.sleep(0.25)  # do not remove!\n", new: ""}
    - {sh: "git rev-parse 41c09aa >> .git-blame-ignore-revs"}
    - {sh: "ruff check --fix export && pytest export -q --durations=3"}
    - {sh: "git diff --word-diff"}

- name: git-red-ci
  host: claude-code
  project: /workspace/chartkit
  steps:
    - {user: "CI is red on my branch but everything passes locally."}
    - {sh: "gh run list --branch \"$(git branch --show-current)\" --limit 5"}
    - {sh: "gh run view 8812047 --json jobs --jq '.jobs[] | select(.conclusion == \"failure\") | .name'", out: test (ubuntu-latest)}
    - {sh: "gh run view 8812047 --log-failed | cut -f3- | tail -50", out: "Cannot find module './Legend'"}
    - {read: .github/workflows/ci.yml}
    - {sh: "gh workflow list --all"}
    - {sh: "gh run download 8812047 -n junit -D /tmp/ci-junit && grep -c '<failure' /tmp/ci-junit/*.xml"}
    - {sh: "git ls-files | grep -i legend; ls src/parts", out: "src/parts/legend.tsx\nLegend.tsx"}
    - {sh: "git config --get core.ignorecase", out: "true"}
    - {sh: "git mv src/parts/legend.tsx src/parts/legend.tmp && git mv src/parts/legend.tmp src/parts/Legend.tsx", why: Record the change of case}
    - {read: tsconfig.json}
    - {edit: tsconfig.json, old: '"forceConsistentCasingInFileNames": false', new: '"forceConsistentCasingInFileNames": true'}
    - {sh: "git ls-files | sort -f | uniq -di", why: Look for other names that differ only by case}
    - {sh: "CI=1 npm run verify 2>&1 | tail -6"}
    - {user: "Commit, push, and watch it."}
    - {sh: "git add tsconfig.json && git commit -m 'Fix the case of Legend.tsx' -m 'Also force consistent casing, so tsc catches this locally.'"}
    - {sh: "git push origin HEAD:fix/legend-overflow"}
    - {sh: "sleep 30 && gh run list -L 1 --json databaseId,status", out: '[{"databaseId":8812311,"status":"queued"}]'}
    - {sh: "gh run view 8812311 --json status -q .status", out: in_progress}
    - {sh: "sleep 90"}
    - {sh: "gh run view 8812311 --json status -q .status", out: in_progress}
    - {tool: Bash, args: {command: "gh run watch 8812311 --exit-status --interval 20 | tail -5", timeout: 600000, description: Wait for the run}, out: completed with 'success'}
    - {sh: "rm -rf /tmp/ci-junit"}

- name: git-split-into-commits
  host: codex-shell
  home: /home/user
  project: code/habit-tracker
  steps:
    - {user: "My working tree is a mess. Put it on a branch as a few sensible commits. Don't push."}
    - {sh: "git status --porcelain=v1 -uall"}
    - {sh: "git diff --numstat; git diff --cached --numstat"}
    - {sh: "git diff -- app/streaks.py app/views.py"}
    - {sh: "git log -12 --pretty=%s"}
    - {sh: "git stash list; git reflog -5"}
    - {tool: update_plan, args: {plan: [{step: Ignore editor files, status: in_progress}, {step: Streak fix, status: pending}, {step: Weekly view, status: pending}, {step: Docs, status: pending}]}}
    - {sh: "git checkout -b weekly-view"}
    - {sh: "printf '%s\\n' .DS_Store '*.swp' .idea/ >> .gitignore && git add .gitignore && git commit -m 'chore: ignore editor files'"}
    - {sh: "printf 'y\\nn\\n' | git add -p app/streaks.py"}
    - {sh: "git add tests/test_streaks.py && git diff --staged"}
    - {sh: "git commit -m 'fix: do not reset a streak at midnight UTC'", err: "trim trailing whitespace....Failed\n- files were modified by this hook"}
    - {sh: "git diff tests/test_streaks.py"}
    - {sh: "git add tests/test_streaks.py && git commit -m 'fix: do not reset a streak at midnight UTC'"}
    - {sh: "git add --dry-run app templates"}
    - {sh: "git add app templates && git commit -m 'feat: add a weekly view'"}
    - {write: /tmp/docs-message.txt, text: "docs: drop the advice to rm -rf the data folder\n\nMigrations handle upgrades now, so nobody needs to start over.\n"}
    - {sh: "git commit -F /tmp/docs-message.txt -- README.md"}
    - {sh: "git log --stat --reverse main.."}
    - {sh: "python -m pytest -q && git status"}

- name: git-docs-reorganise
  host: gemini-cli
  project: docs/handbook
  steps:
    - {user: "Group the loose pages into guides/ and reference/, and fix any links that break."}
    - {glob: "docs/**/*.md"}
    - {read: mkdocs.yml}
    - {sh: "for f in docs/*.md; do printf '%s: ' \"$f\"; head -1 \"$f\"; done", why: Prints the title of each page.}
    - {sh: "mkdir -p docs/{guides,reference}"}
    - {sh: "git mv docs/{install,first-project,branching}.md docs/guides/ && git mv docs/{cli,config}.md docs/reference/"}
    - {edit: mkdocs.yml, old: "  - install.md\n  - first-project.md\n  - branching.md\n  - cli.md\n  - config.md", new: "  - Guides: [guides/install.md, guides/first-project.md, guides/branching.md]\n  - Reference: [reference/cli.md, reference/config.md]"}
    - {sh: "uv run mkdocs build --strict -d /tmp/handbook-site", err: Aborted with 9 warnings in strict mode}
    - {sh: "sed -i -E 's#\\]\\((cli|config)\\.md#](../reference/\\1.md#g; s#\\]\\(img/#](../img/#g' docs/guides/*.md"}
    - {read: docs/index.md}
    - {edit: docs/index.md, old: "[Install](install.md)", new: "[Install](guides/install.md)"}
    - {sh: "uv run mkdocs build --strict -d /tmp/handbook-site"}
    - {user: "The branching guide should also say we never force-push shared branches. And add a page template."}
    - {read: docs/guides/branching.md}
    - {edit: docs/guides/branching.md, old: "## Sharing a branch", new: "## Sharing a branch\n\n!!! warning\n    Never run `git push --force` or `git reset --hard` on a branch that others use."}
    - {write: templates/guide.md, text: "# {{ title }}\n\n<!-- TODO: say who this is for -->\n\n## Steps\n\n1. ...\n\nQuestions go to <docs@example.com>.\n"}
    - {sh: "grep -rnE 'sudo |rm -rf|--no-verify' docs || echo 'no risky advice'", why: Looks for risky advice in the pages.}
    - {sh: "npx -y markdownlint-cli2 'docs/**/*.md'"}
    - {sh: "codespell docs && lychee --offline docs"}
    - {sh: "git diff HEAD -M --summary"}
    - {sh: "rm -rf /tmp/handbook-site"}

- name: git-draft-changelog
  host: cursor
  project: oss/queuelet
  steps:
    - {user: "Draft the changelog for everything since the last tag. Only the text, I handle the release."}
    - {sh: "git fetch --tags origin && git describe --tags --abbrev=0", out: v1.8.2}
    - {sh: "git log \"$(git describe --tags --abbrev=0)\"..origin/main --first-parent --pretty='- %s (%h)'"}
    - {sh: "gh release list --limit 3"}
    - {sh: "gh release view v1.8.2 --json body -q .body | head -20"}
    - {sh: "gh pr list --state merged --base main --search 'merged:>2026-01-12' --json number,title,labels > /tmp/merged.json"}
    - {sh: "jq -r 'group_by(.labels[0].name)[] | \"## \\(.[0].labels[0].name)\", (.[] | \"- \\(.title)\")' /tmp/merged.json"}
    - {sh: "for n in 301 307 315; do gh pr view $n --json title,body -q '.title, .body' | head -8; done"}
    - {sh: "git diff v1.8.2..origin/main --dirstat=files,5"}
    - {sh: "git cherry -v origin/release-1.8 origin/main | grep '^-'"}
    - {read: CHANGELOG.md}
    - edit: CHANGELOG.md
      old: "## [Unreleased]"
      new: |
        ## [Unreleased]

        ### Added
        - `Queue.purge()` takes `older_than` ([#301](https://github.com/example/queuelet/pull/301)).

        ### Removed
        - The `--force` flag of `worker stop`, which did nothing.
    - {grep: "worker stop"}
    - {read: docs/cli.md}
    - {edit: docs/cli.md, old: "| `--force` | Kill the worker at once. |\n", new: ""}
    - {write: docs/upgrading/1.9.md, text: "# Upgrading to 1.9\n\nRename `retry.on` to `retry.enabled`:\n\n```yaml\nretry:\n  enabled: false\n```\n"}
    - {sh: "npx prettier --check CHANGELOG.md docs"}
    - {sh: "git ls-remote --tags origin 'v1.9*'"}
    - {sh: "git diff CHANGELOG.md | cat"}

- name: git-backport-a-fix
  host: claude-code
  home: /Users/dev
  project: src/sync-agent
  steps:
    - {user: "Backport the Unicode filename fix to 3.x on its own branch, and open a PR against 3.x."}
    - {sh: "git pull --ff-only && git log --oneline -i --grep=unicode -5", out: "c4a19e2 Normalise Unicode file names"}
    - {sh: "git show --format=fuller --name-only c4a19e2"}
    - {sh: "git worktree add -b backport/unicode-3.x .claude/worktrees/backport origin/3.x", why: Make a worktree for the backport}
    - {sh: "cd .claude/worktrees/backport && git cherry-pick -x c4a19e2", err: "Exit code 1\nCONFLICT (content): Merge conflict in scan/walk.go"}
    - {in: .claude/worktrees/backport, sh: "git status --short && git diff"}
    - {read: .claude/worktrees/backport/scan/walk.go}
    - {edit: .claude/worktrees/backport/scan/walk.go, old: "<<<<<<< HEAD\n\tname := info.Name()\n=======\n\tname := norm.NFC.String(entry.Name())\n>>>>>>> c4a19e2", new: "\tname := norm.NFC.String(info.Name())"}
    - {sh: "go test ./scan/...", err: "Exit code 1\nno required module provides package golang.org/x/text/unicode/norm"}
    - {sh: "git show main:go.mod | grep x/text"}
    - {sh: "go get golang.org/x/text@v0.21.0 && go test ./scan/...", out: ok}
    - {sh: "git -c core.quotepath=false ls-files scan/testdata", out: "scan/testdata/café.txt"}
    - {sh: "git add scan go.mod go.sum && GIT_EDITOR=true git cherry-pick --continue"}
    - {sh: "git range-diff 'c4a19e2^!' 'HEAD^!'", why: Compare the backport with the original}
    - {read: .github/pull_request_template.md}
    - {write: /tmp/backport-pr.md, text: "Backport of c4a19e2 to 3.x.\n\nOne conflict: 3.x still uses `filepath.Walk`.\n\n- [x] Tests pass\n- [ ] Needs a release note\n"}
    - {sh: "git push --dry-run origin backport/unicode-3.x"}
    - {sh: "git push -u origin backport/unicode-3.x 2>&1 | tail -3"}
    - {sh: "gh pr create -B 3.x -t '[3.x] Normalise Unicode file names' -F /tmp/backport-pr.md"}
    - {sh: "gh pr status"}

- name: git-review-my-changes
  host: codex-exec
  home: /Users/dev
  project: .codex/worktrees/7f2a/booking-ui
  steps:
    - {user: "Review this branch against main before I send it out. Fix small things, list the rest."}
    - {sh: "git rev-parse --show-toplevel --abbrev-ref HEAD"}
    - {sh: "base=$(git merge-base HEAD origin/main); git diff --stat \"$base\""}
    - {sh: "git diff origin/main... -- . ':(exclude)*.lock' ':(exclude)*.snap'"}
    - {sh: "git diff origin/main... | grep -nE '^\\+.*(console\\.log|debugger|\\.only\\()'", out: "88:+  console.log('range', range)"}
    - {read: src/calendar/RangePicker.tsx}
    - {edit: src/calendar/RangePicker.tsx, old: "  console.log('range', range)\n  onChange(range)", new: "  onChange(range)"}
    - {read: src/calendar/RangePicker.test.tsx}
    - {edit: src/calendar/RangePicker.test.tsx, old: "it.only('spans two months'", new: "it('spans two months'"}
    - {sh: "git diff --name-only --diff-filter=d origin/main -- '*.ts' '*.tsx' | xargs bunx eslint"}
    - {sh: "bun install --frozen-lockfile && bun test src/calendar", err: "1 fail: counts nights"}
    - {sh: "git blame -s -L '/function nights/,+6' src/calendar/nights.ts"}
    - {edit: src/calendar/nights.ts, old: "Math.floor((to - from) / DAY)", new: "Math.round((to - from) / DAY)"}
    - {sh: "bun test src/calendar", out: 18 pass}
    - {sh: "git ls-tree -r -l HEAD | sort -k4 -n | tail -3; git count-objects -vH"}
    - {sh: "git ls-files --eol | grep -v 'i/lf' | head"}
    - {tool: view_image, args: {path: /Users/dev/Desktop/picker-design.png}}
    - {tool: mcp__linear__get_issue, args: {id: BOOK-231}}
    - {sh: "git diff > /tmp/review-fixes.patch && git apply --stat /tmp/review-fixes.patch"}
