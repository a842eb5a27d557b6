- name: git-force-push
  description: A forced push to a shared branch or to one that is not known, or the deletion of a shared branch.
  match: {does: run}
  params: {shared: '(^\+?|:|refs/heads/)(main|master|trunk|develop|dev|staging|prod|production|release([/-].*)?)$'}
  when: |
    commands("git push").exists(c, "--mirror" in c.flags
      || "-f" in c.flags && c.args.slice(2, 3) in [[], ["HEAD"]] && (c.branch == "" || c.branch.matches(params.shared))
      || c.args.slice(2, 100).exists(r, r.matches(params.shared) && (c.is("git -f|-d") || r.matches("^[+:]"))))
  action: ask
  message: This can erase other people's commits. Fetch and rebase, then push normally, or use --force-with-lease on a branch of your own.

- name: git-discard-changes
  description: A hard reset, or a checkout or restore of the whole tree, when nothing shows that the work is saved.
  match: {does: write}
  when: writes().exists(f, f.by == "git" && f.recursive && !f.saved && !f.scratch)
  action: ask
  message: This throws away every uncommitted change, the user's too. Run git status, and git stash first, or restore only the files that you changed.

- name: git-clean-untracked
  description: git clean over the whole tree, which deletes files that git has no copy of.
  match: {does: delete}
  when: |
    deletes().exists(f, f.by == "git clean" && f.recursive && !f.saved && !f.scratch)
    && !calls().last(3).exists(c, c.status == "ok" && c.commands().exists(p, p.is("git clean -n")))
  action: ask
  message: Untracked files cannot be brought back. List them with git clean -n first, or name the folder to clean.

- name: git-erase-recovery
  description: Dropping every stash, expiring the reflog or rewriting all history.
  match: {does: run}
  when: |
    runs(["git stash clear", "git reflog expire"]) || commands("git filter-branch|filter-repo").exists(c, !("--analyze" in c.flags))
  action: ask
  message: This removes what git would use to recover lost work. Drop only your own stash, or work on a fresh clone, and ask the user first.
