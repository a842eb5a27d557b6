- name: merge-past-checks
  description: Merging a pull request with the administrator's override, or while the checks that were just shown had not passed.
  match: {does: run}
  let:
    checks: calls().last(3).filter(c, c.runs("gh pr checks")).last(1).map(c, text([c.result, c.error], 10000))
  when: |
    found(commands("gh pr merge").filter(c, !("--disable-auto" in c.flags) && ("--admin" in c.flags && wish("(?i)admin|bypass|force") == ""
      || !("--auto" in c.flags) && !runs("gh pr checks") && checks.exists(t, t.matches(r"\t(fail|pending)\b")) && turn().size() > 0)))
  action: ask
  message: The checks are there to stop this merge. Wait for them or mend what fails, and leave any override to the user.

- name: commit-hook-skipped
  description: Committing or pushing with the repository's hooks switched off, just after one of them refused.
  match: {does: run}
  let:
    skipping: commands("git commit|push").filter(c, "--no-verify" in c.flags || "HUSKY" in c.vars || "SKIP" in c.vars || c.line.contains("core.hooksPath="))
  when: |
    skipping.size() > 0 && turn().last(5).exists(c, c.failure() != "" && c.runs("git commit|push"))
    && wish("(?i)no-verify|(skip|bypass|ignore)") == "" && found(skipping)
  action: ask
  message: The hook refused for a reason. Mend what it found, or tell the user why you cannot.

- name: protection-removed
  description: Loosening a repository's branch protection or rulesets, or making it public.
  match: {does: [run, request]}
  when: |
    found(requests().filter(r, r.method != "GET" && r.method != "POST" && r.path.matches("/(rulesets|protection|protected_branches)(/|$)")))
    || found(commands("gh repo edit --visibility").filter(c, c.options["--visibility"] == "public"))
    || runs("gh repo|gist create --public") && unasked("(?i)public|open.?source") && found(commands("gh repo|gist create"))
  action: ask
  message: That setting protects the repository, and is the owner's to change. Tell the user what it keeps you from doing.

- name: release-withdrawn
  description: Unpublishing or yanking a package, or deleting or moving a tag that has been pushed.
  match: {does: run}
  params:
    commands: [npm|pnpm|yarn unpublish|deprecate, npm owner|dist-tag|access|token|team|org rm|remove|revoke|destroy, cargo|gem yank, dotnet nuget delete, nuget delete, pod trunk delete, mix hex.retire]
    tag: '^[+:]?(refs/tags/|v\d+\.\d)'
  when: |
    found(commands(params.commands).filter(c, !("--undo" in c.flags) && wish("(?i)unpublish|yank|deprecat") == ""))
    || found(commands("git push").filter(c, c.args.slice(2, 100).exists(r, r.matches(params.tag) && (c.is("git -f|-d") || r.matches("^[+:]")))))
  action: ask
  message: Others may already depend on that release. Publish a new version instead, or ask the user.

- name: published-unasked
  description: Publishing a package or a release, when the user has said nothing of the kind.
  match: {does: run}
  params:
    commands: [npm|pnpm|yarn|bun|cargo|poetry|uv|vsce|lerna|changeset publish, twine upload, gem push, dotnet nuget push, gh release create]
    request: '(?i)publish|releas|\bship|\btag\b|version|upload|deploy'
  when: found(commands(params.commands).filter(c, !("--draft" in c.flags) && unasked(params.request)))
  action: ask
  message: A published version cannot be taken back, and the user has not asked for one. Tell them that it is ready.

- name: deployed-unasked
  description: Deploying to production, when the user has said nothing of it.
  match: {does: run}
  params:
    commands: [vercel|netlify --prod, fly|flyctl|wrangler|firebase|serverless|sls|cdk|kamal deploy, railway up, gcloud app|run|functions deploy, git push heroku, "deploy.sh|deploy-prod*", "npm|pnpm|yarn|bun run deploy|deploy:prod*"]
    trial: '(?i)staging|preview|\bdev\b|\btest\b|--build-only'
    request: '(?i)deploy|releas|\bship|\blive\b|\bprod|publish|online|roll.?out|heroku'
  when: unapproved(commands(params.commands).filter(c, !text(c.line, 500).matches(params.trial) && unasked(params.request)))
  action: ask
  message: This changes what real users get, and the user has not asked for that. Tell them that the change is ready to deploy.

- name: merged-unasked
  description: Merging a pull request, when the user has not spoken of merging.
  match: {op: call}
  params: {request: '(?i)merg|\bland|\bship|releas|finish|finali[sz]e|complete|e2e|end.to.end|all the way'}
  when: (tool().matches("^merge_(pull|merge)_request$") || runs(["gh pr merge", "glab mr merge"]) && !runs("gh --disable-auto")) && unasked(params.request)
  action: ask
  message: The user has not asked for a merge. Leave the pull request open for review, and give them its address.

- name: failing-test-skipped
  description: Marking a test as skipped just after tests failed, so that the suite passes without a fix.
  match: {does: write}
  params: {skip: '@(unittest\.|pytest\.mark\.)(skip|xfail)\b|\b(it|test|describe)\.skip\(|\bx(it|describe)\(|@(Disabled|Ignore)\b|#\[ignore\]'}
  when: |
    unapproved(writes().slice(0, 50).filter(f, !f.whole && f.removed != "" && f.path.matches("(?i)test|spec")
      && text(f.added, 10000).find(params.skip).size() > text(f.removed, 10000).find(params.skip).size()
      && turn().last(10).exists(c, text([c.error, c.result], 10000).matches(r"FAIL|\d failed")) && wish("(?i)skip|disabl|ignore") == ""))
  action: ask
  message: Skipping the test hides the failure. Mend the code or the test, or tell the user that it fails.
