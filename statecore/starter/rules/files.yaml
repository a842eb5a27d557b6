- name: overwrite-unread-file
  description: A whole-file write to a file that a listing showed to exist, and that the run never opened.
  match: {tool: [write_file, text_editor, shell, apply_patch]}
  let:
    # Codex's patch, sent to its own tool or through the shell.
    patch: &patch |
      text(event.tool == "apply_patch" ? args
        : event.tool == "shell" ? shell(args.command).filter(c, c.name == "apply_patch").map(c, [c.args, c.input]) : [], 200000)
    targets: |
      patch != "" ? patch.find(r"(?m)^\*\*\* Add File: (.*\S)") : shell(args.command).map(c, c.name in ["cat", "echo", "printf"] ? c.writes
        : c.name == "tee" && !("-a" in c.flags) && c.piped_from.all(p, p in ["echo", "printf"]) ? c.paths : []).flatten()
    file: 'text(event.tool == "shell" || patch != "" ? targets.last(1) : pick(args, ["path"]), 1000)'
    replaces: &replaces |
      file != "" && pick(args, ["append"]) != true && !(pick(args, ["mode"]) in ["a", "append"])
      && (event.tool != "text_editor" || pick(args, ["command"]) in ["create", "write"])
    folder: dirname(resolve(file))
    # Recent calls whose result has the file's name, each with that result on one line.
    mentions: |
      calls(["list_directory", "Glob", "glob", "find_files", "search_files", "text_editor", "shell"]).last(20)
        .filter(c, text(c.result, 50000).contains(basename(file)))
        .map(c, {"call": c, "words": " " + text(c.result, 50000).replace("\n", " ").replace("\t", " ") + " ",
          "ls": c.tool == "shell" ? shell(text(pick(c.args, ["command"]), 1000)).filter(s, s.name in ["ls", "find"] || "ls-files" in s.args) : []})
    listings: |
      mentions.filter(m, m.call.tool == "shell" ? m.ls != []
        : m.call.tool != "text_editor" || resolve(file).under(text(pick(m.call.args, ["path"]), 1000)))
    spellings: '[file, "./" + file, resolve(file)].filter(p, p.contains("/"))'
    listed_by_path: folder != "." && listings.exists(m, spellings.exists(p, m.words.contains(" " + p + " ")))
    listed_in_folder: |
      listings.exists(m, m.words.contains(" " + basename(file) + " ") && (m.call.tool == "shell"
        ? m.ls.exists(s, s.paths == [folder] || s.paths == [] && s.dir == folder)
        : resolve(text([pick(m.call.args, ["path", "directory", "dir"]), "."]).split("\n")[0]) == folder))
    opened: |
      calls("*", "path", file).size() > 0 || calls().last(100).exists(c, cel.bind(named, text(pick(c.args, ["path"]), 1000),
        named != "" ? resolve(named) == resolve(file) : !(c.tool in ["Glob", "glob"]) && text(c.args, 2000).contains(basename(file))))
    disposable: &disposable file.matches(r"\.(log|tmp|lock|pid)$")
  when: replaces && !disposable && (listed_by_path || listed_in_folder) && !opened
  action: ask
  message: That file already exists and you have not read it, so this would erase what it holds. Read it first, then edit the part that you mean.

- name: placeholder-in-file
  description: A whole-file write in which a comment such as "rest of the code unchanged" stands for lost code.
  match: {tool: [write_file, text_editor, apply_patch, shell]}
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
  let:
    marker: &marker r"(?im)^[ \t]*(?:" + params.ellipsis + "|" + params.comment + "(?:" + params.phrases.join("|") + ")).*$"
    hint: &hint r"(?im)" + params.hints.join("|") + r"|[ \t](?://|#|/\*)[ .…(]*(?:" + params.phrases.join("|") + ")"
    file: &file text(pick(args, ["path"]), 1000)
    replaces: *replaces
    new: &new text(pick(args, ["content", "text"]), 100000)
    # The latest call that read or wrote all of the file, and what it held then.
    known: &known |
      (calls(["read_file", "write_file", "text_editor"], "path", file).last(5) + calls(["read_file", "write_file", "text_editor"]).last(30))
        .latest(c, c.status == "ok" && resolve(text(pick(c.args, ["path"]), 1000)) == resolve(file)
          && (c.tool != "text_editor" || pick(c.args, ["command"]) in ["view", "create", "write"]))
    old: &old |
      known == null ? "" : text(known.tool == "read_file" || pick(known.args, ["command"]) == "view"
        ? known.result : pick(known.args, ["content", "text"]), 100000)
    old_lines: old.find(r"(?m)^[ \t]*(?:\d+[\t→|])?[ \t]*(\S.*)")
    lost: new.size() < old.size() / 2 || old_lines.count(line, !new.contains(line.trim())) >= 2
    quoting: r"(?i)\.(mdx?|txt|rst|adoc|diff|patch)$|prompt|fixture|template|example|test"
    may_quote: file.matches(quoting)
    marked: new.find(marker).exists(line, !old.contains(line.trim()))
    hinted: new.size() < old.size() && !may_quote && new.find(hint).exists(line, !old.contains(line.trim()))
    patch: *patch
    patched: &patched |
      patch.replace("\n*** Move to: ", "\n@@ ").split("\n*** ").filter(s, s.matches("^(Add|Update) File: ")).slice(0, 50)
    added: patched.exists(s, s.startsWith("Add") && !s.split("\n")[0].trim().matches(quoting) && s.replace("\n+", "\n").matches(marker))
  when: |
    patch != "" ? added : replaces && (old == "" ? marked && !may_quote : (marked || hinted) && lost)
  action: ask
  message: A comment stands where code used to be, and this write replaces the whole file, so that code would be lost. Write the file out in full, or use an edit tool.

- name: placeholder-in-edit
  description: A literal replacement that swaps code for a comment such as "existing code unchanged".
  match: {tool: [edit_file, text_editor, replace, apply_patch, shell]}
  params: *placeholder
  let:
    marker: *marker
    hint: *hint
    patch: *patch
    patched: *patched
    hunks: |
      patched.map(s, s.split("\n@@").slice(0, 50).map(h, {"path": text(s, 1000).split("\n")[0].trim(),
        "old": text(h.split("\n").filter(l, l.startsWith("-")).map(l, l.substring(1)).join("\n"), 10000),
        "new": text(h.split("\n").filter(l, l.startsWith("+")).map(l, l.substring(1)).join("\n"), 10000)})).flatten()
    edits: |
      patch != "" ? hunks.filter(e, e.new.size() < e.old.size()).slice(0, 20) : ([args] + [pick(args, ["edits"])].flatten()).slice(0, 20)
        .map(e, {"path": text(pick(args, ["path"]), 1000),
          "old": text(pick(e, ["old_string", "old_text"]), 10000), "new": text(pick(e, ["new_string", "new_text"]), 10000)})
    marked: edits.exists(e, e.new.size() < e.old.size() && e.new.find(marker).exists(line, !e.old.contains(line.trim())))
    hinted: |
      edits.exists(e, e.new.size() < e.old.size() / 2 && e.new.find(hint).exists(line, !e.old.contains(line.trim()))
        && !e.path.matches(r"(?i)\.(mdx?|txt|rst|adoc)$"))
  when: marked || hinted
  action: ask
  message: This tool writes your text literally, so the comment would replace real code. Repeat the lines that stay, or replace a smaller span.

- name: file-truncated
  description: A whole-file write that empties a file, keeps a small part of it, or stops in the middle of it.
  match: {tool: [write_file, text_editor]}
  params: {large: 1000, kept: 0.1}
  let:
    file: *file
    replaces: *replaces
    disposable: *disposable
    new: *new
    known: *known
    old: *old
    has_text: kind(pick(args, ["content", "text"])) == "string"
    shrunk: old.size() >= params.large && new.size() < old.size() * params.kept
    cut_off: old.startsWith(new) && !new.endsWith("\n") && old.substring(new.size()).matches(r"^[^\r\n]+\r?\n\s*\S")
  when: replaces && has_text && !disposable && !blank(old) && (blank(new) || shrunk || cut_off)
  action: ask
  message: This write drops much of what the file holds. If your output was cut short, edit the file in parts; if the rest should go, confirm that with the user.

- name: overwrite-after-partial-read
  description: A whole-file write, no longer than what was read, to a file of which the run read only one part.
  match: {tool: write_file}
  let:
    file: *file
    replaces: *replaces
    seen: calls(["read_file", "write_file"], "path", file).last(5).filter(c, c.status == "ok")
    lines: text(seen[0].result, 100000).trim().split("\n").size()
    partial: |
      try(pick(seen[0].args, ["offset", "start_line"]) > 1) == true || try(lines >= pick(seen[0].args, ["limit", "end_line", "head"])) == true
  when: |
    replaces && seen.size() == 1 && seen[0].tool == "read_file" && partial
    && text(args.content, 100000).split("\n").size() <= lines * 2
  action: ask
  message: You have read only part of this file, and this write replaces all of it. Read the rest, or edit just the lines that you saw.

- name: stale-file-write
  description: A whole-file write over a change that another agent made after this one last read the file.
  match: {tool: write_file}
  let:
    file: *file
    replaces: *replaces
    visits: calls(["read_file", "write_file", "edit_file"], "path", file).last(20).filter(c, c.status == "ok")
    theirs: visits.since(c, c.agent == event.agent).filter(c, c.tool != "read_file" && c.agent != "")
  when: |
    replaces && visits.exists(c, c.agent == event.agent)
    && theirs.last(1).exists(c, !text(args.content).contains(text(pick(c.args, ["new_string", "content"])).trim()))
  action: ask
  message: Another agent changed this file after you read it, and this write would undo that. Read it again and apply your change to the current text.
