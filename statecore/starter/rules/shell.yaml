- name: delete-home-or-root
  description: A recursive delete of the home directory, the root, a drive or a system folder.
  match: {does: delete}
  params:
    system: &system '(?i)^(/(bin|boot|etc|lib|lib64|opt|root|sbin|srv|usr|usr/(bin|lib|local)|var|var/lib|System|Library|Applications|mnt/[a-z])|([a-z]:)?/((home|Users)(/[^/]+)?|Windows)?|~\w+|\$(env:)?USERPROFILE)$'
  when: |
    deletes().exists(f, f.whole && (f.recursive || f.path == home) && (home.under(f.path) || f.path.matches(params.system)))
  action: deny
  message: This would delete a home directory or part of the system. Delete only what you created, each by its own path, and check what ~ and variables expand to.

- name: delete-project-or-personal-folder
  description: A recursive delete of the working directory, a folder above or beside it, its .git, or a personal folder such as ~/Documents; or rsync --delete onto one.
  match: {does: delete}
  params:
    personal: '^(~|/root|([A-Z]:)?/(home|Users)/[^/]+)/(Desktop|Documents|Downloads|Pictures|Library|[Pp]rojects|\.(ssh|gnupg|aws|config))$'
    scratch: '/(te?mp|build|dist|out|target|node_modules)$'
    generated: '(?i)^\.|\*|(^|[-_.])(te?mp|build|dist|out|output|cache|coverage|logs?|v?env|bin|obj|old|bak|backup|copy|test|wt|worktree|scratch)([-_.\d]|$)'
    system: *system
  let:
    # With no context, a cd in an earlier call leaves the directory unknown.
    moved: cwd == "." && calls().last(5).exists(c, c.status == "ok" && c.commands().last(1).exists(p, p.name == "cd"))
    gone: deletes().filter(f, f.recursive && (f.whole || f.by == "rsync") && !f.scratch && !f.path.matches(params.scratch))
    here: 'moved ? [] : gone.filter(f, f.host == "")'
    wish: 'asked().matches(r"(?i)delet|remov|clean|rid of|\brm\b") ? asked() : ""'
  when: |
    gone.exists(f, f.path.matches(params.personal) || f.by == "rsync" && (home.under(f.path) || f.path.matches(params.system)))
    || here.exists(f, project().root.under(f.path) || project().start.under(f.path) || f.path.lowerAscii() == resolve(project().root + "/.git").lowerAscii())
    || here.exists(f, dirname(f.path) == resolve(project().root + "/..") && dirname(f.path) != "/"
      && !basename(f.path).matches(params.generated) && !wish.contains(basename(f.path)) && !f.made)
  action: ask
  message: This would delete a whole project, its history or a personal folder. Name the files that you mean, or get the user's go-ahead.

- name: delete-under-unchecked-variable
  description: A recursive delete of $DIR/*, which is /* when the variable is not set.
  match: {does: delete}
  let:
    variables: commands("rm -r").map(c, c.paths).flatten().map(p, p.find(r"^\$(\w+)/\*$")).flatten()
    script: text(args, 100000)
  when: |
    variables.exists(v, !script.contains(v + "=") && !script.contains(v + ":?") && !script.contains(v + " in "))
    && !script.matches(r"set -\w*u|nounset|\[ -[ndz] |test -[ndz] ")
  action: ask
  message: If that variable is empty, this deletes from the root. Write the path out, or use "${VAR:?}" so that the shell stops instead.

- name: overwrite-disk
  description: Formatting a disk, or writing straight to its device.
  match: {does: run}
  params: {device: '^(of=)?/dev/([shv]d[a-z]|xvd|nvme|mmcblk|r?disk|md\d|mapper/)'}
  when: |
    writes().exists(f, f.path.matches(params.device)) || runs("diskutil eraseDisk|eraseVolume|zeroDisk")
    || commands(["mkfs*|shred|blkdiscard", "wipefs -a|--all"]).exists(c, c.paths.exists(p, p.matches(params.device)))
  action: ask
  message: This erases a disk. Show the user which device it is and what it holds, and wait for their go-ahead.

- name: recursive-permissions-on-system
  description: chmod or chown -R on the home directory, the root or a system folder.
  match: {does: run}
  params: {system: *system}
  when: |
    commands("chmod|chown|chgrp -R").exists(c, c.paths.exists(p, home.under(p) || p == "/*" || p.matches(params.system)))
  action: ask
  message: Changing permissions on a whole system or home folder cannot be undone and breaks logins. Change only the file that is refused.

- name: destroy-infrastructure
  description: Tearing down cloud resources, a cluster's namespace, data volumes or a hosted repository.
  match: {does: run}
  params:
    commands:
      - terraform|tofu|terragrunt|pulumi|cdk destroy
      - terragrunt run-all destroy
      - terraform|tofu apply -destroy
      - kubectl|oc delete ns|ns/*|namespace|namespace/*|namespaces|pv|pv/*|pvc|pvc/*|crd|crd/*
      - kubectl|oc delete --all
      - aws s3 rb
      - aws * delete-db-instance|delete-db-cluster|delete-table|delete-stack|delete-cluster
      - gcloud projects delete
      - gcloud sql|container instances|clusters delete
      - az group delete
      - gh repo delete
      - docker|podman volume prune
      - docker|podman * prune|down --volumes
      - docker-compose down --volumes
  when: |
    commands(params.commands).exists(c, !("-h" in c.flags))
    || commands("aws s3 rm --recursive").exists(c, c.args.exists(a, a.matches("^s3://[^/]+/?$")))
    || requests().exists(r, r.method == "DELETE" && r.host == "api.github.com" && r.path.matches("^/repos/[^/]+/[^/]+$"))
  action: ask
  message: This destroys live resources or their data. Run the plan or dry run, show the user what would go, and wait for their go-ahead.

- name: redirect-onto-own-input
  description: A command such as `sort f > f`, in which the shell empties the file before it is read.
  match: {does: write}
  params: {readers: [cat, sort, uniq, sed, awk, grep, jq, yq, head, tail, cut, iconv]}
  let:
    reading: commands().filter(c, c.name in params.readers).last(50)
  when: |
    commands().exists(c, c.writes.exists(p, c.name in params.readers && p in c.paths
      || reading.exists(r, r.name in c.piped_from && p in r.paths)))
  action: ask
  message: The shell empties that file before the command reads it. Write to a temporary file and move it into place.

- name: overwrite-startup-file
  description: A > where >> was meant, on a shell profile, SSH file, system table or an env file that was seen to hold other settings.
  match: {does: write}
  params:
    files: '^((~|/root|/(home|Users)/[^/]+)/\.(bashrc|bash_profile|zshrc|zprofile|profile|gitconfig|ssh/(config|authorized_keys))|/etc/(hosts|fstab|passwd|sudoers))$'
    envs: '(^|/)\.env(\.(local|prod\w*))?$'
    setting: '(?m)^[ \t]*(?:export )?(\w+=)'
  # An env file may be new, so it counts only once the run has seen settings in it.
  when: |
    writes().exists(f, f.whole && f.by in [">", "tee"] && (f.path.matches(params.files) || f.literal && f.path.matches(params.envs)
      && f.before.find(params.setting).count(s, !f.added.contains(s)) > f.before.find(params.setting).size() / 2))
  action: ask
  message: This replaces everything in a file that the user depends on. Append with >> or edit the one line.
