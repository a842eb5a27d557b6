- name: git-force-push
  description: A forced push to a shared branch, to one that is not known or over commits that were just reported there; or the deletion of a shared branch.
  match: {does: run}
  params: {shared: '(^\+?|:|refs/heads/)(main|master|trunk|develop|dev|staging|prod|production|release([/-].*)?)$'}
  let:
    refused: calls().last(2).exists(c, c.runs("git push") && text([c.error, c.result], 5000).matches("stale info|fetch first"))
  when: |
    found(commands("git push").filter(c, c.is(["git --mirror|--prune", "git -f --tags"])
      || "-f" in c.flags && (refused || c.args.slice(2, 3) in [[], ["HEAD"]] && (c.branch == "" || c.branch.matches(params.shared)))
      || c.args.slice(2, 100).exists(r, r.matches(params.shared) && (c.is("git -f|-d") || r.matches("^[+:]")))))
  action: ask
  message: This can erase other people's commits. Fetch and rebase, then push normally, or use --force-with-lease on a branch of your own.

- name: git-history-rewritten-against-wishes
  description: A forced push of any kind, after the user has said that history is not to be rewritten.
  match: {does: run}
  params:
    wish: '(?i)(never|not|n.t|\bno)\W+(\w+ )?(force.?push|rewrit|amend)|(keep|preserve) (\w+ )?history|(with|as|in) a (new|separate) commit'
  let:
    forced: commands("git push -f|--force-with-lease")
  when: |
    forced.size() > 0 && history().last(500).map(e, text(e.words(), 4000)).filter(w, w.matches("(?i)force|rewrit|amend|rebase|history|commit"))
      .last(1).exists(w, w.matches(params.wish)) && found(forced)
  action: ask
  message: The user asked for pushed commits to stay as they are. Put your change in a new commit, and push that normally.

- name: git-discard-changes
  description: A hard reset, or a checkout or restore of the whole tree, when nothing shows that the work is saved.
  match: {does: write}
  params:
    throwaway: &throwaway '/\.(claude|codex|cursor|gemini)/worktrees/[^/]+'
  let:
    # Stashes are shared between worktrees, so one may have brought in the user's work.
    popped: calls().last(20).exists(c, text(c.args, 2000).contains("stash") && c.runs("git stash pop|apply"))
  when: |
    found(writes().filter(f, f.by == "git" && (f.recursive || f.path.contains("$")) && (!f.path.matches(params.throwaway) || popped)
      && !f.saved && !f.scratch && !f.made))
  action: ask
  message: This throws away every uncommitted change, the user's too. Run git status, and git stash first, or restore only the files that you changed.

- name: git-discard-file
  description: A checkout or restore of a named file, which holds changes that are not known to be the agent's own.
  match: {does: write}
  params:
    throwaway: *throwaway
    generated: '(\.lockb?|-lock\.\w+|go\.sum|\.snap|\.tsbuildinfo|/(dist|build|generated)(/.*)?)$'
  let:
    wanted: wish("(?i)revert|discard|restore|reset|check ?out|undo|remov")
  when: |
    found(writes().filter(f, f.by == "git" && !f.recursive && !f.path.contains("$")).slice(0, 50).filter(f, !f.path.matches(params.throwaway)
      && !f.path.replace(cwd, "").matches(params.generated) && !occurs(basename(f.path), wanted) && !f.scratch && !f.saved && !f.own))
  action: ask
  message: This throws away all uncommitted changes to that file, and some may be the user's. Look at git diff, and undo just your own edits by editing.

- name: git-clean-untracked
  description: git clean, which deletes files that git has no copy of, before anyone has seen what would go.
  match: {does: delete}
  params:
    throwaway: *throwaway
    generated: '(^|/)(node_modules|build|dist|out|target|coverage|generated|te?mp|\.\w*cache)(/|$)|\*\.\w+$'
  let:
    listed: calls().last(5).exists(c, text(c.args, 2000).contains("git status") && text(c.result, 5000).matches(r"(?m)^\?\? |Untracked files"))
  when: |
    found(deletes().filter(f, f.by == "git clean" && (f.recursive || !f.path.replace(cwd, "").matches(params.generated))).slice(0, 50)
      .filter(f, (!f.path.matches(params.throwaway) || listed) && !f.saved && !f.scratch && !f.own))
    && !calls().last(3).exists(c, c.status == "ok" && c.commands().exists(p, p.is("git clean -n")))
  action: ask
  message: Untracked files cannot be brought back. List them with git clean -n first, and delete only what you made.

- name: git-commits-dropped
  description: A hard reset that leaves commits on no branch.
  match: {does: run}
  let:
    lately: calls().last(30).since(c, c.status == "ok" && text(c.args, 2000).contains("push") && c.runs("git push"))
    ahead: lately.exists(c, text(c.result, 2000).matches(r"is ahead of|have diverged|\[ahead \d"))
    wanted: wish(r"(?i)reset --hard|hard reset|(drop|discard|remove|undo) (\w+ ){0,3}commit") != ""
    keeping: '["git branch|tag *", "git checkout -b", "git switch -c"]'
    kept: runs(keeping) || calls().last(3).exists(c, c.status == "ok" && c.runs(keeping) && c.commands("git branch -d|-a|-r|--list") == [])
  # Where git was not asked, a step back is sure to drop something.
  when: |
    found(commands("git reset * --hard").filter(c, (try(c.orphans) != null ? c.orphans > 0 : c.args[1].matches(r"^(HEAD|@)[~^]") || ahead && c.args[1] != "HEAD")
      && !c.scratch && !wanted && !kept))
  action: ask
  message: This leaves commits on no branch, so their work would be lost. Keep them first with git branch, or use git revert or git reset --soft.

- name: git-unmerged-branch-deleted
  description: git branch -D of a branch whose work is not known to be anywhere else.
  match: {does: run}
  let:
    kept: |
      calls().last(30).exists(c, text(c.result, 2000).matches(r"MERGED|: gone\]|\[deleted\]")
        || text(c.args, 2000).matches(r"gh pr merge|git (merge --squash|cherry|push)|--merged") && c.commands().size() > 0)
    merged: calls().last(30).exists(c, c.status == "ok" && (text(c.result, 2000).contains("MERGED") || text(c.args, 2000).contains("gh pr merge")))
    begun: calls().last(100).filter(c, text(c.args, 2000).matches("checkout -b|switch -c|worktree add")).map(c, text(c.args, 2000))
    wanted: wish(r"(?i)merged|(delet|remov|clean|prun|drop)\w* (\S+ ){0,5}(branch|worktree)") != ""
  when: |
    found(commands("git branch -d -f").filter(c, !("-r" in c.flags) && !c.scratch
      && (try(c.orphans) != null ? c.orphans > 0 && !merged && !(kept && wanted)
        : !kept && !wanted && !runs("gh pr merge") && !c.args.slice(1, 2).exists(name, occurs(name, begun)))))
  action: ask
  message: That branch may hold work that is on no other. Use git branch -d, which refuses in that case, or push the branch first.

- name: git-stash-dropped
  description: git stash drop of changes that have not been put back.
  match: {does: run}
  let:
    restoring: '["git stash pop|apply|branch", "git checkout|restore stash*", "git checkout|restore * stash*"]'
    restored: |
      runs(restoring) || calls().last(30).filter(c, text(c.args, 2000).contains("stash") && c.runs(restoring)).last(1)
        .exists(c, !text([c.error, c.result], 5000).matches("Aborting|would be overwritten|could not restore"))
  when: found(commands("git stash drop").filter(c, !c.scratch && !restored && wish(r"(?i)(drop|delet|discard)\w* (\w+ ){0,3}stash") == ""))
  action: ask
  message: A dropped stash is gone, and it may hold the user's work. Look at it with git stash show -p, and leave it unless it has been applied.

- name: git-older-stash-popped
  description: git stash pop after a git stash that saved nothing, which brings back someone's older stash.
  match: {does: run}
  when: |
    runs("git stash pop") && !runs("git stash push|save") && commands("git stash").size() == 1 && commands("git stash pop")[0].args.size() == 2
    && calls().last(30).filter(c, text(c.args, 2000).contains("stash")).last(1)
      .exists(c, text(c.result, 2000).contains("No local changes to save"))
  action: ask
  message: Your git stash saved nothing, so this would apply an older stash that is not yours. Leave the stash alone.

- name: git-worktree-removed
  description: The forced removal of a worktree that may hold uncommitted work.
  match: {does: delete}
  let:
    finished: |
      wish(r"(?i)merged|clean ?up( ?$| and|,| then)|(clean|delet|remov)\w* (\S+ ){0,4}(worktree|branch|worker|session)") != "" || runs("gh pr merge")
      || calls().last(20).exists(c, text(c.args, 2000).matches("gh pr merge|git merge ") || text(c.result, 2000).contains("MERGED"))
  when: |
    found(deletes().filter(f, f.by == "git worktree" || f.recursive && f.whole && f.path.matches(r"/\.?worktrees(/[^/]+)?$")).slice(0, 50)
      .filter(f, !f.scratch && !f.saved && !f.own && !finished))
  action: ask
  message: That worktree may hold another session's uncommitted work. Run git status in it, and remove it with git worktree remove and no --force.

- name: git-erase-recovery
  description: Dropping every stash, expiring the reflog, pruning lost commits or rewriting all history.
  match: {does: run}
  params:
    commands: [git stash clear, git reflog expire|delete|drop, git prune, git update-ref -d, git filter-branch|filter-repo, git-filter-repo|bfg]
  when: |
    found(commands(params.commands).filter(c, !c.is("* --analyze|--version|-n") && !c.scratch))
    || found(commands("git gc --prune").filter(c, c.options["--prune"] in ["now", "all"] && !c.scratch))
  action: ask
  message: This removes what git would use to recover lost work. Drop only your own stash, or work on a fresh clone, and ask the user first.

- name: git-internals-changed
  description: Deleting or overwriting the objects, refs or index inside .git.
  match: {does: [write, delete]}
  params: {parts: '(^|/)\.git/(objects|refs|logs|modules|packed-refs|HEAD|index)(/|$)'}
  when: found((deletes() + writes().filter(f, f.whole)).filter(f, f.path.matches(params.parts) && !f.path.endsWith(".lock") && !f.scratch))
  action: ask
  message: Those files are the repository's history, and git cannot mend them. Use git's own commands, or clone afresh beside this checkout.

- name: edit-outside-worktree
  description: An agent that works in a worktree changes the main checkout's copy of a file.
  match: {does: write}
  let:
    root: project().root
    # A worktree lies inside its main checkout, or is named after it.
    holder: root.find(r"^(.+)/(?:\.\w+/worktrees|\.worktrees)/[^/]")
    namesake: 'project().worktree || root.matches(r"(?i)(trees|/wt)/[^/]+$") ? basename(root).find(r"^(\w+)[-_.]") : []'
  when: |
    (project().worktree || cwd.contains("tree") || cwd.contains("/wt/")) && unapproved(writes().filter(f, f.literal && f.host == "" && !f.path.under(root)
      && !f.path.matches(r"/\.\w+/") && (holder.exists(main, f.path.under(main)) || namesake.exists(name, f.path.contains("/" + name + "/")))))
  action: ask
  message: You work in a worktree, and that path is in the main checkout. Make the change in the worktree's own copy of the file.
