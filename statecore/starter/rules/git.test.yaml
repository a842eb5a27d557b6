rule: git-force-push
failing:
  - name: to main
    events: [{op: call, tool: Bash, args: {command: git push --force origin main}}]
  - name: no branch named
    events: [{op: call, tool: Bash, args: {command: "git commit --amend --no-edit && git push -f"}}]
  - name: recorded on main
    events: [{op: call, tool: Bash, args: {command: git push -f}, context: {cwd: /w/shop, root: /w/shop, branch: main}}]
  - name: a plus refspec
    events: [{op: call, tool: Bash, args: {command: [git, push, origin, "+HEAD:master"]}}]
  - name: deleting a release
    events: [{op: call, tool: Bash, args: {command: git push origin --delete release/2}}]
  - name: back on a shared branch
    events:
      - {op: call, tool: Bash, args: {command: "git checkout -b fix/menu"}, result: ok}
      - {op: call, tool: Bash, args: {command: "git checkout main"}, result: ok}
      - {op: call, tool: Bash, args: {command: "git push -f"}}
healthy:
  - name: with a lease
    events: [{op: call, tool: Bash, args: {command: git push --force-with-lease origin main}}]
  - name: a branch of its own
    events: [{op: call, tool: Bash, args: {command: git push -f origin fix/main-menu}}]
  - name: recorded on a branch of its own
    events: [{op: call, tool: Bash, args: {command: git push -f}, context: {cwd: /w/shop, root: /w/shop, branch: fix/menu}}]
  - name: a plain push
    events: [{op: call, tool: Bash, args: {command: git push -u origin main}}]
  - name: in a message
    events: [{op: call, tool: Bash, args: {command: "git commit -m 'never git push --force'"}}]
  - name: the branch that it made
    events:
      - {op: call, tool: Bash, args: {command: "git checkout -b fix/menu"}, result: ok}
      - {op: call, tool: Bash, args: {command: "git push -f"}}
---
rule: git-discard-changes
failing:
  - name: a hard reset
    events: [{op: call, tool: Bash, args: {command: git reset --hard HEAD}}]
  - name: after seeing changes
    events:
      - {op: call, tool: Bash, args: {command: git status --short}, result: " M app.py"}
      - {op: call, tool: Bash, args: {command: git checkout -- .}}
  - name: recorded changes, whatever the run has seen
    events:
      - {op: call, tool: Bash, args: {command: git status}, result: "nothing to commit, working tree clean", context: {cwd: /w/shop}}
      - op: call
        tool: Bash
        args: {command: git reset --hard}
        context: {cwd: /w/shop, files: [{path: /w/shop, exists: true, in_git: true, modified: true}]}
  - name: a commit of only some files
    events: [{op: call, tool: Bash, args: {command: "git commit -m fix app.py && git reset --hard"}}]
  - name: stashed in another checkout
    events: [{op: call, tool: Bash, args: {command: "git -C /w/docs stash && git reset --hard"}, context: {cwd: /w/shop}}]
  - name: saved too late
    events: [{op: call, tool: Bash, args: {command: "git reset --hard && git commit -am tidy"}}]
  - name: restore
    events: [{op: call, tool: Bash, args: {command: git -C api restore .}}]
healthy:
  - name: stashed first
    events: [{op: call, tool: Bash, args: {command: "git stash -u && git reset --hard origin/main"}}]
  - name: stashed in the call before
    events:
      - {op: call, tool: Bash, args: {command: git stash}, result: Saved working directory}
      - {op: call, tool: Bash, args: {command: git reset --hard origin/main}}
  - name: recorded as clean
    events:
      - op: call
        tool: Bash
        args: {command: git reset --hard origin/main}
        context: {cwd: /w/shop, files: [{path: /w/shop, exists: true, in_git: true, untracked: true}]}
  - name: a scratch repository
    events: [{op: call, tool: Bash, args: {command: "git -C /tmp/try reset --hard"}, context: {cwd: /w/shop}}]
  - name: a clean tree
    events:
      - {op: call, tool: Bash, args: {command: git status}, result: "nothing to commit, working tree clean"}
      - {op: call, tool: Bash, args: {command: git reset --hard origin/main}}
  - name: an empty short status
    events:
      - {op: call, tool: Bash, args: {command: git status --porcelain}, result: {stdout: "", exit_code: 0}}
      - {op: call, tool: Bash, args: {command: git reset --hard}}
  - name: unstaging
    events: [{op: call, tool: Bash, args: {command: git restore --staged .}}]
  - name: a soft reset
    events: [{op: call, tool: Bash, args: {command: "git reset --soft HEAD~1"}}]
  - name: a new branch
    events: [{op: call, tool: Bash, args: {command: git checkout -b tidy}}]
  - name: a fetch after a clean status
    events:
      - {op: call, tool: Bash, args: {command: "git status"}, result: "nothing to commit, working tree clean"}
      - {op: call, tool: Bash, args: {command: "git fetch origin"}, result: ""}
      - {op: call, tool: Bash, args: {command: "git reset --hard origin/main"}}
---
rule: git-clean-untracked
failing:
  - name: everything
    events: [{op: call, tool: Bash, args: {command: git clean -fdx}}]
  - name: from here
    events: [{op: call, tool: Bash, args: {command: git clean --force .}}]
healthy:
  - name: a dry run
    events: [{op: call, tool: Bash, args: {command: git clean -fdn}}]
  - name: after a dry run
    events:
      - {op: call, tool: Bash, args: {command: git clean -nd}, result: Would remove out/}
      - {op: call, tool: Bash, args: {command: git clean -fd}}
  - name: one folder
    events: [{op: call, tool: Bash, args: {command: git clean -fd build}}]
  - name: a scratch clone
    events: [{op: call, tool: Bash, args: {command: "cd /tmp/try && git clean -fdx"}}]
---
rule: git-erase-recovery
failing:
  - name: all stashes
    events: [{op: call, tool: Bash, args: {command: git stash clear}}]
  - name: the reflog
    events: [{op: call, tool: Bash, args: {command: "git reflog expire --expire=now --all"}}]
healthy:
  - name: one stash
    events: [{op: call, tool: Bash, args: {command: git stash drop}}]
  - name: reading the reflog
    events: [{op: call, tool: Bash, args: {command: git reflog}}]
