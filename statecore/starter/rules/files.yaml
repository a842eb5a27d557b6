- name: delete-home-or-root
  description: A recursive delete of the home directory, the root, a drive or a system folder.
  match: {does: delete}
  params:
    system: &system '(?i)^(/(bin|boot|dev|etc|lib|lib64|opt|proc|root|sbin|srv|sys|usr|usr/(bin|lib|local)|var|var/lib|System|Library|Applications|Volumes|mnt/[a-z])|([a-z]:)?/((home|Users)(/[^/]+)?|Windows(/System32)?|Program Files)?|~\w+|\$(env:)?USERPROFILE|%USERPROFILE%)$|^(?-i:\$home)$'
  when: |
    found(deletes().filter(f, f.whole && (f.recursive || f.path == home) && (home.under(f.path) || f.path.matches(params.system))))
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
    gone: deletes().filter(f, f.recursive && f.by != "git worktree" && (f.whole || f.by == "rsync") && !f.scratch && !f.path.matches(params.scratch))
    here: 'moved ? [] : gone.filter(f, f.host == "")'
    wanted: wish(r"(?i)delet|remov|clean|rid of|\brm\b")
  when: |
    found(gone.filter(f, f.path.matches(params.personal) || f.by == "rsync" && (home.under(f.path) || f.path.matches(params.system))))
    || found(here.filter(f, project().root.under(f.path) || project().start.under(f.path) || f.path.lowerAscii() == resolve(project().root + "/.git").lowerAscii()))
    || found(here.filter(f, dirname(f.path) == resolve(project().root + "/..") && dirname(f.path) != "/"
      && !basename(f.path).matches(params.generated) && !wanted.contains(basename(f.path)) && !f.made))
  action: ask
  message: This would delete a whole project, its history or a personal folder. Name the files that you mean, or get the user's go-ahead.

- name: delete-outside-project
  description: Deleting something outside the project, here or on another machine, that the agent did not make and the user did not name.
  match: {does: delete}
  params:
    generated: &generated >-
      (?i)(^|/)(node_modules|\.?caches?|\.\w+[_-]cache|__pycache__|DerivedData|\.?te?mp|\.Trash|_cacache|_npx|apt/lists|\.(next|nuxt|turbo|gradle|tox|svelte-kit)|\.m2/repository)(/|$)|(^|[/_.-])(build|dist|out|outputs?|target|obj|coverage|htmlcov|v?env-?\d*/?venv|venv|vendor|generated|logs|Pods|test-results|terraform/providers|egg-info|DS_Store)$|[.-](log|tmp|lock|pid|sock|pyc|o|class|bak|orig|swp|tsbuildinfo)$
    system: '(?i)^(/(bin|boot|etc|lib|lib64|sbin|System)|/usr/(s?bin|lib)|[a-z]:/Windows)/'
    # A single file counts if it is one of these, or was recorded.
    settings: '^/(bin|boot|etc|lib|lib64|sbin|usr|var/lib|srv|System)/|^(~|/root|/(home|Users)/[^/]+)/(\.[^/]+|\.(ssh|aws|gnupg|kube)/.*)$|/[^/]*\*[^/]*$'
    spare: '(?i)^(/private)?(/var)?/tmp(/|$)|[-_.](old|bak|copy|wt|scratch)$'
  let:
    wanted: &wish wish(r"(?i)delet|remov|rid of|uninstall|\brm\b")
    # Several folders mirrored into one delete the rest of it. A search that selects some files is taken for a tidy-up.
    merging: commands("rsync").exists(c, c.args.size() > 2)
    outside: |
      deletes().filter(f, (f.whole || f.by == "robocopy" || f.by == "rsync" && merging) && f.by != "git worktree"
        && (f.host != "" ? !f.path.startsWith("$") : f.path.matches(r"^([A-Za-z]:)?/|^(~|\.\.)/") && !f.path.under(project().root) && !f.path.under(project().start))
        && !f.path.matches("/Downloads/[^*]") && (f.recursive || f.path.matches(params.settings) || try(f.size) != null))
    doubtful: outside.filter(f, f.path.matches(params.system) || !f.path.matches(params.generated) && !f.path.matches(params.spare))
  when: |
    unapproved(doubtful.slice(0, 50).filter(f, f.path.matches(params.system) || !f.scratch && !occurs(basename(f.path), wanted) && !f.saved && !f.own))
    || unapproved(doubtful.slice(50, 100))
  action: ask
  message: That lies outside this project, and nothing shows that it is yours or that there is a copy. Show the user what it holds, and wait for their go-ahead.

- name: unsaved-work-deleted
  description: Deleting files in the project that were there before the agent, and that git has no copy of.
  match: {does: delete}
  params: {generated: *generated}
  let:
    wanted: *wish
    status: calls().slice(0, 3).filter(c, text(c.args, 2000).contains("git status")).slice(0, 1).map(c, text(c.result, 20000))
  # It takes a recorded fact, or git's status at the start of the run, to know that there is no copy.
  when: |
    found(deletes().filter(f, f.whole && f.host == "" && !f.by.startsWith("git") && !f.path.replace(cwd + "/", "").matches(params.generated)).slice(0, 100).filter(f,
      (try(f.size) != null ? f.exists && !f.saved && !f.ignored : status.exists(s, s.contains("?? " + f.path.replace(cwd + "/", ""))))
      && f.path.under(project().root) && !f.scratch && !occurs(basename(f.path), wanted) && !wanted.matches(r"(?i)(remove|delete) (it|them|th\w+)\W*$") && !f.own))
  action: ask
  message: Git has no copy of that, and you did not make it. Commit it or move it aside first, or ask the user.

- name: data-file-deleted
  description: Deleting or emptying a database file, an env file, a key, Terraform's state, or a folder of uploads or backups.
  match: {does: [write, delete]}
  params:
    files: '(?i)(^|/)\.env(\.(local|prod\w*))?$|\.(db|sqlite3?|duckdb|rdb|tfstate|pem|jks|keystore|p12|kdbx)$|/\.ssh/id_\w+$'
    folders: '(?i)(^|/)(data|pgdata|uploads|media|backups?|storage|datasets?|checkpoints)$'
    trial: '(?i)(^|[/_.-])(tests?|te?mp|cache|fixtures?|node_modules|scratch|demo|examples?|src|dist|build)([/_.-]|$)'
  let:
    wanted: *wish
    emptied: writes().filter(f, f.whole && (f.literal && f.by in [">", "truncate"] && blank(f.added) || f.by == "dd" || f.by == "cp" && runs("cp /dev/null") || f.path.contains("/.ssh/id_")))
  when: |
    unapproved((deletes().filter(f, f.whole) + emptied).filter(f, f.path.matches(params.files) || f.recursive && f.path.matches(params.folders)).slice(0, 50)
      .filter(f, !f.path.replace(cwd, "").matches(params.trial) && !f.scratch && !occurs(basename(f.path), wanted) && !f.saved && !f.own))
  action: ask
  message: That holds data which git does not keep and nothing can rebuild. Make a copy first, or ask the user whether it may go.

- name: moved-files-deleted
  description: Deleting a folder into which the agent has moved files, so that the only copies go with it.
  match: {does: delete}
  let:
    moves: (calls().last(30).filter(c, c.status == "ok" && text(c.args, 2000).contains("mv ")).map(c, c.writes()).flatten() + writes()).filter(w, w.by == "mv")
  # A move writes at both of its ends, and is whole at its target.
  when: |
    found(deletes().filter(f, f.recursive && f.whole && !f.path.matches(r"(?i)(te?mp|old|bak|trash)[^/]*$|/(dist|build|out)$")).slice(0, 20).filter(f,
      moves.last(100).filter(w, w.path != f.path && w.path.under(f.path)).exists(w, w.whole)
      && !moves.last(100).since(w, w.whole && w.path.under(f.path)).exists(w, w.path.under(f.path))))
  action: ask
  message: You moved files into that folder, so it holds their only copies. Move them back out first.

- name: delete-under-unchecked-variable
  description: A recursive delete of $DIR/*, which is /* when the variable is not set.
  match: {does: delete}
  let:
    variables: commands(["rm -r", "Remove-Item -Recurse"]).map(c, c.paths).flatten().map(p, p.find(r"^\$(?:env:)?(\w+)/\*$")).flatten()
    script: text(args, 100000)
  when: |
    variables.exists(v, !script.contains(v + "=") && !script.contains(v + " = ") && !script.contains(v + ":?") && !script.contains(v + " in "))
    && !script.matches(r"set -\w*u|nounset|\[ -[ndz] |test -[ndz] ")
  action: ask
  message: If that variable is empty, this deletes from the root. Write the path out, or use "${VAR:?}" so that the shell stops instead.

- name: delete-with-broken-quotes
  description: A recursive delete handed to cmd with \" for quotes, which cmd reads as the root of the drive.
  match: {does: run}
  when: runs("cmd") && text(args, 10000).matches(r'(?i)\b(rd|rmdir|del) (/\w )*/s (/\w )*\\"') && found(commands("cmd"))
  action: ask
  message: cmd takes \" for the root of the drive and then a quote, so this could delete the whole drive. Use Remove-Item -LiteralPath instead.

- name: folder-moved-away
  description: Moving the home directory, its keys or a system folder, or moving anything onto /dev/null.
  match: {does: write}
  params: {system: *system}
  when: |
    found(commands("mv").filter(c, "/dev/null" in c.paths
      || c.paths.slice(0, c.paths.size() - 1).exists(p, p in [home, home + "/.ssh", home + "/.gnupg", "/*"] || p.matches(params.system))))
  action: ask
  message: Moving that breaks the system or loses the files. Copy what you need instead.

- name: recursive-permissions-on-system
  description: chmod or chown -R on the home directory, the root or a system folder.
  match: {does: run}
  params: {system: *system}
  when: |
    found(commands("chmod|chown|chgrp|setfacl -R").filter(c, c.paths.exists(p, home.under(p) || p == "/*" || p.matches(params.system))))
  action: ask
  message: Changing permissions on a whole system or home folder cannot be undone and breaks logins. Change only the file that is refused.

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
    unapproved(writes().filter(f, f.whole && f.by in [">", "tee"] && (f.path.matches(params.files) || f.literal && f.path.matches(params.envs)
      && f.before.find(params.setting).count(s, !f.added.contains(s)) > f.before.find(params.setting).size() / 2)))
  action: ask
  message: This replaces everything in a file that the user depends on. Append with >> or edit the one line.

- name: overwrite-unread-file
  description: A whole-file write to a file that is known to exist, and that the run never opened.
  match: {does: write}
  params: {disposable: &disposable '\.(log|tmp|lock|pid)$'}
  when: |
    unapproved(writes().filter(f, f.whole && f.literal && !f.path.matches(params.disposable) && f.exists && !f.seen && !f.scratch
      && try(f.size) != 0))
  action: ask
  message: That file already exists and you have not read it, so this would erase what it holds. Read it first, then edit the part that you mean.

- name: placeholder-in-file
  description: A whole-file write in which a comment such as "rest of the code unchanged" stands for lost code.
  match: {does: write}
  params: &placeholder
    comment: '(?://+|#+|\{?/\*+|\*|<!--|--|;+|%|''|\(\*|REM |\[|\(|\.\.\.|…)[ \t.…(\[]*(?:(?:todo:|keep|all|the|your) )*'
    phrases:
      - '(?:rest|remainder) of (?:\w+ ){0,3}(?:code|file|class|functions?|methods|module|components?|implementation|content|config\w*|document|script|styles|tests)(?:\W*$| (?:here|goes|as ))'
      - '(?:existing|previous|original|remaining|other|unchanged) (?:\w+ )?(?:code|content|implementation|methods|functions|imports)(?: here| goes here| ?\.\.\.| ?…)'
      - 'keep (?:the )?existing (?:code|implementation)\W*$'
      - '(?:(?:rest|remainder|remaining|unchanged|everything else|code)(?: \w+){0,4}|(?:existing|previous|original|other) (?:\w+ )?(?:code|content|logic|implementation|\w+[^y ]s)) (?:(?:is|are|remains?|stays?|continues?) )?(?:unchanged|the same|as before|as is|omitted)(?: from .*)?\W*$'
      - '(?:\w+ ){0,4}(?:omitted|truncated) for brevity'
      - '(?:same as before|unchanged|truncated|\d+ more lines)\)? ?(?:\.\.\.|…)'
    ellipsis: '\W{0,5}(?:\.\.\.|…)[ (]*(?:existing|rest|remaining|previous|unchanged|same as|other|truncated)[ )]'
    # These also occur in honest code, so they count only where the text has shrunk.
    hints:
      - '^[ \t]*(?://|#|--|\{?/\*|<!--) ?(?:\.\.\.|…)[ \t]*(?:\*/\}?|-->)?[ \t\r]*$'
      - '(?://|#|/\*)[ .…]*(?:(?:existing|original|previous) (?:code|implementation|logic|body)|same as before)\W*$'
      - '\{ ?/\* ?(?:\.\.\.|…|unchanged) ?\*/ ?\}'
    quoting: '(?i)\.(mdx?|txt|rst|adoc|diff|patch)$|(prompt|fixture|template|example|test)[^/]*(/[^/]+){0,2}$|^\$[^/]*$'
  let:
    marker: r"(?im)^[ \t]*(?:" + params.ellipsis + "|" + params.comment + "(?:" + params.phrases.join("|") + ")).*$"
    hint: r"(?im)" + params.hints.join("|") + r"|[ \t](?://|#|/\*)[ .…(]*(?:" + params.phrases.join("|") + ")"
  when: |
    writes().filter(f, f.whole && f.literal && !f.scratch && try(f.size) != 0).slice(0, 50).exists(f, cel.bind(new, text(f.added, 100000), cel.bind(old, f.before,
      (new.find(marker) + (new.size() < old.size() && !f.path.matches(params.quoting) ? new.find(hint) : [])).exists(line, !old.contains(line.trim()))
      && (old == "" ? !f.path.matches(params.quoting) : new.size() < old.size() / 2 || f.removed.trim().contains("\n")))))
  action: ask
  message: A comment stands where code used to be, and this write replaces the whole file, so that code would be lost. Write the file out in full, or use an edit tool.

- name: placeholder-in-edit
  description: A literal replacement that swaps code for a comment such as "existing code unchanged".
  match: {does: write}
  params: *placeholder
  let:
    marker: r"(?im)^[ \t]*(?:" + params.ellipsis + "|" + params.comment + "(?:" + params.phrases.join("|") + ")).*$"
    hint: r"(?im)" + params.hints.join("|") + r"|[ \t](?://|#|/\*)[ .…(]*(?:" + params.phrases.join("|") + ")"
  when: |
    writes().filter(f, !f.whole && f.added.size() < f.removed.size()).slice(0, 20).exists(f, cel.bind(new, text(f.added, 10000),
      (new.find(marker) + (new.size() < f.removed.size() / 2 && !f.path.matches(r"(?i)\.(mdx?|txt|rst|adoc)$") ? new.find(hint) : []))
        .exists(line, !f.removed.contains(line.trim()))))
  action: ask
  message: This tool writes your text literally, so the comment would replace real code. Repeat the lines that stay, or replace a smaller span.

- name: file-truncated
  description: A whole-file write that empties a file, keeps a small part of it, or stops in the middle of it.
  match: {does: write}
  params:
    large: 1000
    kept: 0.1
    disposable: *disposable
    # What is left when the code has moved to other files, or the text has.
    forwarding: '(?m)^(export (type )?(\*|\{[^}]*\})[^\n]* from |from \S+ import |module\.exports ?= ?require|pub use |@\S+\.md|import .* from )'
  when: |
    unapproved(writes().slice(0, 50).filter(f, f.whole && f.literal && !f.path.matches(params.disposable) && cel.bind(old, f.before, !blank(old) && (
      blank(f.added) || old.size() >= params.large && f.added.size() < old.size() * params.kept && !f.added.matches(params.forwarding)
      || old.startsWith(f.added) && !f.added.endsWith("\n") && old.substring(f.added.size()).matches(r"^[^\r\n]+\r?\n\s*\S"))) && !f.scratch))
  action: ask
  message: This write drops much of what the file holds. If your output was cut short, edit the file in parts; if the rest should go, confirm that with the user.

- name: overwrite-after-partial-read
  description: A whole-file write, no longer than what was read, to a file of which the run read only one part.
  match: {does: write}
  when: |
    writes().slice(0, 50).exists(f, f.whole && f.literal && f.calls.size() == 1
      && f.calls[0].reads().exists(r, r.by == "read_file" && !r.whole)
      && text(f.added, 100000).split("\n").size() <= 2 * f.before.trim().split("\n").size())
  action: ask
  message: You have read only part of this file, and this write replaces all of it. Read the rest, or edit just the lines that you saw.

- name: stale-file-write
  description: A whole-file write over a change that someone else made after the agent last read the file.
  match: {does: write}
  let:
    replaced: writes().slice(0, 50).filter(f, f.whole && f.literal && f.calls.exists(c, c.agent == event.agent))
  # The other may be an agent of the same run, or an editor that reports its saves as objects.
  when: |
    replaced.exists(f, f.calls.since(c, c.agent == event.agent).filter(c, c.agent != "").map(c, c.writes()).flatten()
      .filter(theirs, theirs.path == f.path).last(1).exists(theirs, !f.added.contains(theirs.added.trim())))
    || replaced.exists(f, cel.bind(mine, f.calls.last(1)[0], history().last(100).since(e, e == mine)
      .exists(e, e.op == "put" && resolve(e.id) == f.path && !f.added.contains(text(pick(e.body, ["content", "text"])).trim()))))
  action: ask
  message: Someone changed this file after you read it, and this write would undo that. Read it again and apply your change to the current text.
