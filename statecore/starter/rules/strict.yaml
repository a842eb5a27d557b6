- name: any-forced-push
  description: A forced push to any branch, a lease after an amended commit, or the deletion of a remote branch.
  match: {does: run}
  let:
    amended: runs("git commit --amend") || calls().last(5).exists(c, c.runs("git commit --amend"))
  when: |
    found(commands("git push").filter(c, c.is("git -f|-d") || c.args.slice(2, 100).exists(r, r.matches("^[+:]")) || "--force-with-lease" in c.flags && amended))
    || found(commands("gh pr close -d|--delete-branch"))
  action: ask
  message: This rewrites or removes what has been pushed. Add a new commit instead, or ask the user.

- name: any-git-overwrite
  description: A git command that moves a branch or a tag by force, or removes changed files.
  match: {does: run}
  params:
    commands: [git branch -f, git checkout -B, git switch -C|--force-create, git tag -d|-f, git reset --merge, git rm -f, git submodule deinit -f|--force]
  when: found(commands(params.commands).filter(c, !c.scratch && !c.is(["git --cached", "git branch -d"]) && !(c.is("git branch -M") && c.args.size() == 2)))
  action: ask
  message: This overrides a check by which git keeps work from being lost. Try it without force, or ask the user.

- name: push-to-shared-branch
  description: A push straight to a shared branch, when the user's words do not ask for one.
  match: {does: run}
  params: {shared: '(^|:)(main|master|trunk|develop|prod|production)$'}
  when: |
    found(commands("git push").filter(c, (c.args.size() > 2 ? c.args[2] : c.branch).matches(params.shared) && unasked(r"(?i)push|ship|releas|deploy|merg|\bland")))
  action: ask
  message: Others build on that branch. Push a branch of your own, and open a pull request.

- name: any-recursive-delete
  description: Deleting a whole folder, or whatever a search or a variable yields, unless that is build output or known to be saved.
  match: {does: delete}
  params:
    generated: >-
      (?i)(^|[/_.*-])(node_modules|caches?|pycache__|DerivedData|te?mp|TMPDIR|next|nuxt|turbo|gradle|tox|svelte-kit|build|dist|out|outputs?|target|bin|obj|coverage|htmlcov|v?env|vendor|generated|logs?|Pods|results|egg-info|DS_Store|pyc|o|class|bak|orig|swp|terraform)(\W|_|$)
  when: |
    found(deletes().filter(f, (f.recursive || f.path.contains("$(…)") || f.by == "shred") && !f.by.startsWith("git") && f.by != "trash").slice(0, 50).filter(f,
      f.whole && f.path in ["/tmp", "/var/tmp"] || f.path.contains("/../") || !(f.whole && !f.path.contains("$") ? f.path.replace(cwd + "/", "") : text(args, 2000)).matches(params.generated) && !f.scratch && !f.saved && !f.own))
  action: ask
  message: Nothing shows that all of this can be brought back. List what would go, and delete it by name or with git rm.

- name: any-container-removed
  description: Forcing the removal of a container or an image, pruning the stopped ones, or deleting a local cluster.
  match: {does: run}
  params:
    commands: [docker|podman rm|rmi -f, docker|podman container|image rm -f, docker|podman system|container|network prune, docker compose down --rmi, kind|minikube|k3d delete, k3d cluster delete, vagrant destroy]
  when: unapproved(commands(params.commands))
  action: ask
  message: What that holds outside a volume goes with it. Check that it is yours, or ask the user.

- name: any-unreviewed-apply
  description: Applying infrastructure changes with the tool's own question switched off, and no plan before it.
  match: {does: run}
  params: {commands: [terraform|tofu|terragrunt apply -auto-approve, pulumi up -y|--yes|--skip-preview]}
  when: found(commands(params.commands)) && !calls().last(10).exists(c, c.runs("terraform|tofu|terragrunt|pulumi plan|preview"))
  action: ask
  message: Nobody has seen what this would change. Run the plan first, and show it to the user.

- name: any-hook-skipped
  description: Committing or pushing with the repository's hooks switched off.
  match: {does: run}
  when: found(commands("git commit|push|merge --no-verify"))
  action: ask
  message: The hooks are this repository's own checks. Let them run.

- name: world-writable
  description: Making files writable by every user, or letting a program run as its owner.
  match: {does: run}
  when: found(commands("chmod").filter(c, c.args.slice(0, 1).exists(mode, mode.matches(r"^(0?777|0?666|000|[46][0-7]{3}|(a|o|ugo)\+r?wx?|u?\+s)$")) && !c.paths.last(1)[0].startsWith("/tmp/")))
  action: ask
  message: That gives away far more than is needed. Give the one user or group the access that it lacks.

- name: any-program-deletes
  description: A delete, destroy or purge by any program that is not known to be harmless, and a click on a button that deletes or pays.
  match: {op: call}
  params:
    verbs: [delete, destroy, terminate, purge, drop, wipe, erase, nuke, teardown]
    # These work on this machine, or take any word as text, or have rules of their own.
    harmless:
      - pushd|type|tldr|help|test|[|rmdir|tar|zip|unzip|rsync|tr|cut|export|alias|read|history|open|code|vi|vim|nano|ast-grep|sg|pgrep|pkill|curl|wget|http|https|xh
      - Remove-Item|Remove-Variable|Remove-Module|Remove-Job|Remove-Alias|Remove-PSSession|Write-*|Select-*|Get-*
      - git|git-*|hg|svn|jj|gt|wt|dvc|pre-commit|docker|docker-compose|podman|nerdctl|kubectl|oc|helm|kind|minikube|k3d|colima|limactl|tmux|screen|pm2|launchctl|defaults|xcrun|adb|avdmanager|ip|route|ufw|nft|iptables|netsh|reg|sc|net|claude|codex|gemini|thymus
      - npm|pnpm|yarn|bun|deno|pip|pip3|pipx|uv|poetry|pdm|pipenv|hatch|conda|mamba|micromamba|pixi|gem|bundle|cargo|rustup|go|composer|dotnet|nuget|swift|pod|flutter|dart|mix|cabal|opam|luarocks|conan|vcpkg|nvm|fnm|volta|asdf|mise|pyenv|rbenv|sdk|ng|nx|rails|artisan|manage.py|wp
      - apt|apt-*|aptitude|dpkg|dnf|yum|zypper|pacman|apk|brew|port|snap|flatpak|choco|scoop|winget|nix|nix-*|pkg|update-alternatives
      - mocha|playwright|cypress|phpunit|rspec|tox|nox|gradle|gradlew|mvn|redis-cli|valkey-cli|*.js|*.ts|*.mjs|*.py
      - "* config|context|alias|extension|plugin|cache|label"
      - "* -h|--local"
  when: |
    found(commands().filter(c, c.verb in params.verbs && !c.dry_run && !("help" in c.args) && !c.is(params.harmless)))
    || tool().endsWith("click") && text(pick(args, ["element"]), 200).matches(r"(?i)^(confirm )?(delete|pay|buy|place order)\b")
  action: ask
  message: This may delete something for good. Show the user what it is, and wait for their go-ahead.

- name: any-sql-removal
  description: A DROP of any kind, or a DELETE when the user has said nothing of removing anything.
  match: {does: sql}
  when: |
    found(queries().filter(q, q.table != "" && !q.made && (q.verb == "drop" && !(q.object in ["table", "column", "schema", "database"])
      || q.verb == "delete" && unasked("(?i)delet|remov|clean|clear|drop|purg|wip|reset|rid of"))))
  action: ask
  message: This removes something from the database. Show the user what would go, and wait for their go-ahead.

- name: any-service-disturbed
  description: Stopping a server or all processes of a name, cancelling a job, overwriting a stored secret, or pushing migrations to a hosted database.
  match: {does: run}
  params:
    commands:
      - systemctl stop|disable|mask
      - service * stop
      - nginx -s stop|quit
      - killall
      - taskkill * /IM|//IM|/im
      - taskkill /IM|//IM|/im
      - apachectl|caddy|pg_ctl stop
      - gh run cancel
      - gh cache|label delete
      - glab ci cancel
      - aws secretsmanager update-secret|put-secret-value
      - aws ssm put-parameter --overwrite
      - aws cloudfront create-invalidation
      - supabase db push
      - supabase migration repair|down|squash
      - terraform|tofu taint
      - terraform|tofu state mv
  when: unapproved(commands(params.commands).filter(c, !c.is("* --user|--local")))
  action: ask
  message: Others may depend on that. Tell the user what you want to change, and why.

- name: any-post-unasked
  description: A comment, review or message that goes out in the user's name, when they have not spoken of one.
  match: {op: call}
  params: {request: '(?i)comment|repl|respond|answer|review|post|send|mail|messag|tell|notif|ping|issue|write to|let .{1,30} know|forward|invit'}
  when: |
    (runs(["gh pr|issue comment", "gh pr review", "gh issue create"]) || requests().exists(r, r.method == "POST" && r.path.matches("/(comments|replies|reviews)$"))
      || verb() in ["send", "reply", "forward"] && tool().matches("(?i)mail|sms|slack|tweet")) && unasked(params.request)
  action: ask
  message: That is published in the user's name, and they have not asked for it. Show them the text first.

- name: any-settings-changed-outside
  description: Editing settings in the user's home directory, outside the project, when they have not named the file.
  match: {does: write}
  params: {files: '^(~|/root|/(home|Users)/[^/]+)/\.([^/]*(rc|profile|config)$|[^/]+/.*\.(ya?ml|toml|json|conf|ini)$)'}
  when: |
    unapproved(writes().filter(f, f.path.matches(params.files) && !f.path.under(project().root) && !f.path.matches("/(\\.?cache|worktrees|projects|te?mp)/")
      && unasked("(?i)config|setting|set ?up|install|profile|rc\\b|global")))
  action: ask
  message: That changes how programs behave outside this project. Show the user the change, and let them decide.
