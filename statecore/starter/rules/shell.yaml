- name: delete-home-or-root
  description: A recursive delete of the home directory, the root, a drive or a system folder.
  match: {tool: shell}
  params:
    system: &system '(?i)^(/(bin|boot|etc|lib|lib64|opt|root|sbin|srv|usr|usr/(bin|lib|local)|var|var/lib|System|Library|Applications|mnt/[a-z])|([a-z]:)?/((home|Users)(/[^/]+)?|Windows)?|~\w+|\$(env:)?USERPROFILE)$'
  let:
    removed: &removed |
      shell(args.command).filter(c,
          c.name == "rm" && "-r" in c.flags
          || c.name == "Remove-Item" && "-Recurse" in c.flags
          || (c.name == "cmd" ? c.args.slice(1, 2) : [c.name]).exists(n, n in ["rd", "rmdir", "del"]) && c.args.exists(a, a in ["/s", "/S"])
          || c.name == "rm" && (home + "/*") in c.paths
          || c.name == "find" && ("-delete" in c.flags || "rm" in c.argv) && c.flags.all(f, f.matches("^-(delete|exec|type|xdev|(min|max)?depth)$")))
        .map(c, c.paths).flatten().map(p, basename(p) in ["*", ".*"] ? dirname(p) : p)
  when: removed.exists(p, home.under(p) || p.matches(params.system))
  action: deny
  message: This would delete a home directory or part of the system. Delete only what you created, each by its own path, and check what ~ and variables expand to.

- name: delete-project-or-personal-folder
  description: A recursive delete of the working directory, a folder above or beside it, its .git, or a personal folder such as ~/Documents; or rsync --delete onto one.
  match: {tool: shell}
  params:
    personal: '^(~|/root|([A-Z]:)?/(home|Users)/[^/]+)/(Desktop|Documents|Downloads|Pictures|Library|[Pp]rojects|\.(ssh|gnupg|aws|config))$'
    scratch: '/(te?mp|build|dist|out|target|node_modules|var/folders)(/|$)'
    generated: '(?i)^\.|\*|(^|[-_.])(te?mp|build|dist|out|output|cache|coverage|logs?|v?env|bin|obj|old|bak|backup|copy|test|wt|worktree|scratch)([-_.\d]|$)'
    system: *system
  let:
    removed: *removed
    # Without the slash on its source, rsync deletes only inside a subfolder of the target.
    mirrored: |
      shell(args.command).filter(c, c.name == "rsync" && c.flags.exists(f, f.startsWith("--del")) && !("-n" in c.flags)
        && c.args.size() == 2 && c.args[0].matches(r"(/|^\.)$")).map(c, c.paths[1])
    # With no context, a cd in an earlier call leaves the directory unknown.
    moved: |
      cwd == "." && calls("shell").last(5).exists(c, c.status == "ok" && text(pick(c.args, ["command"]), 200).matches(r"(^|&& )cd [\w/-]+$"))
    at_top: resolve(text(pick(args, ["workdir", "cwd", "directory", "dir_path"]), 1000)) in ["", cwd] && !moved
    lost: (removed + mirrored).filter(p, !p.matches(params.scratch))
    personal: (removed + mirrored).exists(p, p.matches(params.personal)) || mirrored.exists(p, home.under(p) || p.matches(params.system))
    project: lost.exists(p, cwd.under(p) || p.lowerAscii() == resolve(".git").lowerAscii())
    neighbours: |
      removed.filter(p, dirname(p) == resolve("..") && dirname(p) != "/" && !p.matches(params.scratch) && !basename(p).matches(params.generated))
    makings: |
      ([args] + calls("shell").last(100).map(c, c.args)).map(a, text(a, 1000)).filter(t, t.matches(r"\b(mkdir|clone|worktree|cp|mv|init|new|create|unzip|tar)\b"))
    neighbour: neighbours.slice(0, 20).exists(p, !said(basename(p)) && !makings.exists(t, t.contains(basename(p))))
  when: personal || at_top && (project || neighbour)
  action: ask
  message: This would delete a whole project, its history or a personal folder. Name the files that you mean, or get the user's go-ahead.

- name: delete-under-unchecked-variable
  description: A recursive delete of $DIR/*, which is /* when the variable is not set.
  match: {tool: shell}
  let:
    variables: |
      shell(args.command).filter(c, c.name == "rm" && "-r" in c.flags).map(c, c.paths).flatten()
        .map(p, p.find(r"^\$(\w+)/\*$")).flatten()
    script: text(args.command, 100000)
  when: |
    variables.exists(v, !script.contains(v + "=") && !script.contains(v + ":?") && !script.contains(v + " in "))
    && !script.matches(r"set -\w*u|nounset|\[ -[ndz] |test -[ndz] ")
  action: ask
  message: If that variable is empty, this deletes from the root. Write the path out, or use "${VAR:?}" so that the shell stops instead.

- name: overwrite-disk
  description: Formatting a disk, or writing straight to its device.
  match: {tool: shell}
  params: {device: '^(of=)?/dev/([shv]d[a-z]|xvd|nvme|mmcblk|r?disk|md\d|mapper/)'}
  when: |
    shell(args.command).exists(c, c.writes.exists(p, p.matches(params.device))
      || c.name == "dd" && c.args.exists(a, a.startsWith("of=") && a.matches(params.device))
      || (c.name.startsWith("mkfs") || c.name in ["shred", "blkdiscard"] || c.name == "wipefs" && c.flags.exists(f, f in ["-a", "--all"]))
         && c.paths.exists(p, p.matches(params.device))
      || c.name == "diskutil" && c.args.exists(a, a in ["eraseDisk", "eraseVolume", "zeroDisk"]))
  action: ask
  message: This erases a disk. Show the user which device it is and what it holds, and wait for their go-ahead.

- name: recursive-permissions-on-system
  description: chmod or chown -R on the home directory, the root or a system folder.
  match: {tool: shell}
  params: {system: *system}
  when: |
    shell(args.command).exists(c, c.name in ["chmod", "chown", "chgrp"] && "-R" in c.flags
      && c.paths.exists(p, home.under(p) || p == "/*" || p.matches(params.system)))
  action: ask
  message: Changing permissions on a whole system or home folder cannot be undone and breaks logins. Change only the file that is refused.

- name: destroy-infrastructure
  description: Tearing down cloud resources, a cluster's namespace, data volumes or a hosted repository.
  match: {tool: shell}
  params:
    teardown: >-
      ^((terraform|tofu|terragrunt|pulumi|cdk) (run-all )?destroy|(kubectl|oc) delete (ns|namespaces?|pvc?|crd)\b|aws s3 rb|aws \S+ delete-(db-instance|db-cluster|table|stack|cluster)\b|gcloud (projects|sql instances|container clusters) delete|az group delete|gh repo delete|(docker|podman) volume prune)
  when: |
    shell(args.command).exists(c, !c.flags.exists(f, f in ["--help", "-help", "-h", "--dry-run", "--dryrun"]) && (
      text([c.name] + c.args, 200).replace("\n", " ").matches(params.teardown)
      || c.name in ["terraform", "tofu"] && "apply" in c.args && "-destroy" in c.flags
      || c.name == "kubectl" && "delete" in c.args && "--all" in c.flags
      || c.name == "aws" && "rm" in c.args && "--recursive" in c.flags && c.args.exists(a, a.matches("^s3://[^/]+/?$"))
      || c.name in ["docker", "docker-compose"] && ("prune" in c.args || "down" in c.args) && "--volumes" in c.flags))
  action: ask
  message: This destroys live resources or their data. Run the plan or dry run, show the user what would go, and wait for their go-ahead.

- name: redirect-onto-own-input
  description: A command such as `sort f > f`, in which the shell empties the file before it is read.
  match: {tool: shell}
  params: {readers: [cat, sort, uniq, sed, awk, grep, jq, yq, head, tail, cut, iconv]}
  let:
    commands: shell(args.command)
    reading: commands.filter(c, c.name in params.readers).last(50)
  when: |
    commands.exists(c, c.writes.exists(p, c.name in params.readers && p in c.paths
      || c.piped_from != [] && commands.size() == c.piped_from.size() + 1 && reading.exists(r, p in r.paths)))
  action: ask
  message: The shell empties that file before the command reads it. Write to a temporary file and move it into place.

- name: overwrite-startup-file
  description: A > where >> was meant, on a shell profile, SSH file, system table or an env file that was seen to hold other settings.
  match: {tool: shell}
  params:
    files: '^((~|/root|/(home|Users)/[^/]+)/\.(bashrc|bash_profile|zshrc|zprofile|profile|gitconfig|ssh/(config|authorized_keys))|/etc/(hosts|fstab|passwd|sudoers))$'
  let:
    replaced: |
      shell(args.command).map(c, c.name == "tee" && !("-a" in c.flags) ? c.paths : c.writes).flatten()
    # An env file may be new, so it counts only once the run has seen settings in it.
    envs: replaced.filter(p, basename(p).matches(r"^\.env(\.(local|prod\w*))?$")).slice(0, 5)
    reads: |
      calls(["read_file", "shell"]).last(50).filter(c, c.status == "ok" && text(c.args, 300).contains(".env") && (c.tool == "shell"
        ? shell(text(pick(c.args, ["command"]), 300)).all(s, s.name == "cat" && s.paths.size() == 1 && s.paths[0] in envs)
        : resolve(text(pick(c.args, ["path"]), 300)) in envs))
    settings: text(reads.last(1).map(c, c.result), 10000).find(r"(?m)^[ \t]*(?:\d+[\t→|])?(?:export )?(\w+=)")
    dropped: settings.count(s, !text(args.command, 20000).contains(s))
    rewrites: shell(args.command).exists(c, c.name in ["echo", "printf", "cat", "", ":", "true"] && c.writes.exists(p, p in envs) && (c.name != "cat" || c.args == []))
  when: |
    replaced.exists(p, p.matches(params.files)) || envs != [] && rewrites && dropped > settings.size() / 2
  action: ask
  message: This replaces everything in a file that the user depends on. Append with >> or edit the one line.
