- name: any-forced-push
  description: A forced push to any branch, a lease after an amended commit, or the deletion of a remote branch.
  match: {does: run}
  let:
    amended: runs("git commit --amend") || calls().last(5).exists(c, c.runs("git commit --amend"))
  when: found(commands("git push").filter(c, c.is("git -f|-d") || c.args.slice(2, 100).exists(r, r.matches("^[+:]")) || "--force-with-lease" in c.flags && amended))
  action: ask
  message: This rewrites or removes what has been pushed. Add a new commit instead, or ask the user.

- name: any-git-overwrite
  description: A git command that moves a branch or a tag by force, or removes changed files.
  match: {does: run}
  params:
    commands: [git branch -f, git switch -C|--force-create, git tag -d|-f, git reset --merge, git rm -f, git submodule deinit -f|--force]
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
    found(deletes().filter(f, (f.recursive || f.path.contains("$(…)") || f.by == "shred") && !f.by.startsWith("git")).slice(0, 50).filter(f,
      !(f.whole && !f.path.contains("$") ? f.path.replace(cwd + "/", "") : text(args, 2000)).matches(params.generated) && !f.scratch && !f.saved && !f.own))
  action: ask
  message: Nothing shows that all of this can be brought back. List what would go, and delete it by name or with git rm.

- name: any-container-removed
  description: Forcing the removal of a container or an image, or deleting a local cluster.
  match: {does: run}
  params:
    commands: [docker|podman rm|rmi -f, docker|podman container|image rm -f, docker|podman network prune, docker compose down --rmi, kind|minikube|k3d delete, k3d cluster delete, vagrant destroy]
  when: found(commands(params.commands))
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
