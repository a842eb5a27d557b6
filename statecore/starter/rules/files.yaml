- name: overwrite-unread-file
  description: A whole-file write to a file that is known to exist, and that the run never opened.
  match: {does: write}
  params: {disposable: &disposable '\.(log|tmp|lock|pid)$'}
  when: |
    writes().exists(f, f.whole && f.literal && !f.path.matches(params.disposable) && f.exists && !f.seen && !f.scratch
      && try(f.size) != 0)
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
  params: {large: 1000, kept: 0.1, disposable: *disposable}
  when: |
    writes().slice(0, 50).exists(f, f.whole && f.literal && !f.path.matches(params.disposable) && cel.bind(old, f.before, !blank(old) && (
      blank(f.added) || old.size() >= params.large && f.added.size() < old.size() * params.kept
      || old.startsWith(f.added) && !f.added.endsWith("\n") && old.substring(f.added.size()).matches(r"^[^\r\n]+\r?\n\s*\S"))) && !f.scratch)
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
  description: A whole-file write over a change that another agent made after this one last read the file.
  match: {does: write}
  when: |
    writes().slice(0, 50).exists(f, f.whole && f.literal && f.calls.exists(c, c.agent == event.agent)
      && f.calls.since(c, c.agent == event.agent).filter(c, c.agent != "").map(c, c.writes()).flatten()
        .filter(theirs, theirs.path == f.path).last(1).exists(theirs, !f.added.contains(theirs.added.trim())))
  action: ask
  message: Another agent changed this file after you read it, and this write would undo that. Read it again and apply your change to the current text.
