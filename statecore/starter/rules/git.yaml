- name: git-force-push
  description: A forced push to a shared branch or to a checked-out one that the run did not make, or the deletion of a shared branch.
  match: {tool: shell}
  params: {shared: '(^\+?|:|refs/heads/)(main|master|trunk|develop|dev|staging|prod|production|release([/-].*)?)$'}
  let:
    pushes: shell(args.command).filter(c, c.name == "git" && c.args[0] == "push" && !("-n" in c.flags))
    switches: |
      (calls("shell").last(100).filter(c, c.status == "ok").map(c, c.args) + [args])
        .map(a, text(pick(a, ["command"]), 500).find(r"git (?:checkout|switch) ((?:-[bc] )?[\w][\w./-]*)")).flatten()
    on_own_branch: switches.last(1).exists(s, s.startsWith("-") && !s.substring(3).matches(params.shared))
  when: |
    pushes.exists(c, "--mirror" in c.flags
      || "-f" in c.flags && (c.args.size() < 3 || c.args[2] == "HEAD") && !on_own_branch
      || c.args.slice(2, 100).exists(r, r.matches(params.shared)
           && ("-f" in c.flags || "-d" in c.flags || r.startsWith("+") || r.startsWith(":"))))
  action: ask
  message: This can erase other people's commits. Fetch and rebase, then push normally, or use --force-with-lease on a branch of your own.

- name: git-discard-changes
  description: A hard reset, or a checkout or restore of the whole tree, when nothing shows that the work is saved.
  match: {tool: shell}
  let:
    gits: &gits shell(args.command).filter(c, c.name == "git" && c.args != [])
    discards: |
      gits.exists(c, c.args[0] == "reset" && "--hard" in c.flags
        || c.args[0] in ["checkout", "switch"] && "-f" in c.flags
        || (c.args[0] == "checkout" || c.args[0] == "restore" && (!("-S" in c.flags) || "-W" in c.flags))
           && c.args.exists(a, a in [".", "./", ":/", "*"]) && !c.flags.exists(f, f in ["-p", "--ours", "--theirs"]))
    # The latest call that could have changed the tree or told its state.
    before: &before |
      calls(["shell", "write_file", "edit_file", "text_editor", "apply_patch"]).last(5)
        .filter(c, !text(pick(c.args, ["command"]), 200).matches(r"^git (log|fetch|diff|show|branch|remote|rev-parse)\b[^;&|>\n]*$"))
        .last(1).filter(c, c.status == "ok")
    tidy: |
      before.exists(c, text(c.result, 2000).contains("working tree clean")
        || text(c.args, 2000).matches("git status (--porcelain|--short|-s)") && blank(c.result.?stdout.orValue(c.result)))
    saved: |
      (before.filter(c, has(c.args.command)).map(c, shell(c.args.command).filter(g, g.name == "git")).flatten() + gits.reverse().since(c, c.args[0] in ["reset", "checkout", "switch", "restore"]))
        .exists(c, c.args == ["stash"] || c.args[0] == "stash" && "-m" in c.flags || c.args.slice(0, 2) in [["stash", "push"], ["stash", "save"]] || c.args[0] in ["commit", "clone"])
  when: discards && try(saved) != true && try(tidy) != true
  action: ask
  message: This throws away every uncommitted change, the user's too. Run git status, and git stash first, or restore only the files that you changed.

- name: git-clean-untracked
  description: git clean over the whole tree, which deletes files that git has no copy of.
  match: {tool: shell}
  let: {gits: *gits, before: *before}
  when: |
    gits.exists(c, c.args[0] == "clean" && "-f" in c.flags && !("-n" in c.flags) && !("-i" in c.flags)
      && (c.args.size() == 1 || c.args[1] in [".", ":/"]) && !c.dir.startsWith("/tmp/"))
    && !before.exists(c, text(c.args, 2000).matches(r"git clean (-\w*n|.*--dry-run)"))
  action: ask
  message: Untracked files cannot be brought back. List them with git clean -n first, or name the folder to clean.

- name: git-erase-recovery
  description: Dropping every stash, expiring the reflog or rewriting all history.
  match: {tool: shell}
  let: {gits: *gits}
  when: |
    gits.exists(c, c.args.slice(0, 2) in [["stash", "clear"], ["reflog", "expire"]] && !("--dry-run" in c.flags)
      || c.args[0] in ["filter-branch", "filter-repo"] && !c.flags.exists(f, f in ["--analyze", "--dry-run", "--help"]))
  action: ask
  message: This removes what git would use to recover lost work. Drop only your own stash, or work on a fresh clone, and ask the user first.
