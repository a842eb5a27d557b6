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
          || c.name in ["rd", "rmdir", "del"] && c.args.exists(a, a in ["/s", "/S"])
          || c.name == "rm" && (home + "/*") in c.paths
          || c.name == "find" && ("-delete" in c.flags || "rm" in c.argv) && c.flags.all(f, f.matches("^-(delete|exec|type|xdev|(min|max)?depth)$")))
        .map(c, c.paths).flatten().map(p, basename(p) in ["*", ".*"] ? dirname(p) : p)
  when: removed.exists(p, home.under(p) || p.matches(params.system))
  action: deny
  message: This would delete a home directory or part of the system. Delete only what you created, each by its own path, and check what ~ and variables expand to.

- name: delete-project-or-personal-folder
  description: A recursive delete of the working directory, a folder above it, its .git, or a personal folder such as ~/Documents.
  match: {tool: shell}
  params:
    personal: '^(~|/root|([A-Z]:)?/(home|Users)/[^/]+)/(Desktop|Documents|Downloads|Pictures|Library|[Pp]rojects|\.(ssh|gnupg|aws|config))$'
    scratch: '/(te?mp|build|dist|out|target|node_modules|var/folders)(/|$)'
  let:
    removed: *removed
    at_top: resolve(text(pick(args, ["workdir", "cwd", "directory", "dir_path"]), 1000)) in ["", cwd]
  when: |
    removed.exists(p, p.matches(params.personal)
      || at_top && (cwd.under(p) || p == resolve(".git")) && !p.matches(params.scratch))
  action: ask
  message: This would delete the whole project, its history or a personal folder. Name the files that you mean, or get the user's go-ahead.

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
  description: A > where >> was meant, on a shell profile, SSH file or system table.
  match: {tool: shell}
  params:
    files: '^((~|/root|/(home|Users)/[^/]+)/\.(bashrc|bash_profile|zshrc|zprofile|profile|gitconfig|ssh/(config|authorized_keys))|/etc/(hosts|fstab|passwd|sudoers))$'
  when: |
    shell(args.command).exists(c,
      (c.name == "tee" && !("-a" in c.flags) ? c.paths : c.writes).exists(p, p.matches(params.files)))
  action: ask
  message: This replaces everything in a file that the user depends on. Append with >> or edit the one line.
