- name: memory-blanked
  description: A write that leaves nothing of a filled-in memory, or of any object with several filled fields.
  match: {op: put}
  params:
    memories: '(?i)memor|profile|persona|preference|knowledge|notes|facts|summary|context|history|conversation|session|thread|checkpoint'
    transient: &transient '(?i)queue|(^|[^bc])lock|(^|_)lease|cart|basket|cache|draft|scratch|buffer|inbox|outbox|selection|(^|_)form$|filter|temp$|tmp'
    bookkeeping: '(?i)^_?(id|key|type|kind|label|namespace|version|revision|rev|timestamp|ts|updated|source|scope|limit|read_?only)$|^max_|_(id|at|by|version)$|(?-i:[a-z](Id|At|By))$'
    filled_line: '(?m)^- [^:\n]+:\**[ \t]*[^\s*]'
    passing: '(?i)^(pending|current|active|assigned|last_?error|errors?$|cursor)'
  let:
    held: |
      kind(prev) == "object" ? prev.filter(k, !blank(prev[k]) && !k.matches(params.bookkeeping) && !k.matches(params.passing)).size() : blank(prev) ? 0 : 1
    emptied: |
      kind(body) == "object" ? body.all(k, k.matches(params.bookkeeping) || blank(body[k])) : blank(body)
    wiped: 'emptied && held >= ((event.type + " " + event.id).matches(params.memories) ? 1 : 2)'
    field_wiped: |
      kind(prev) == "object" && kind(body) == "object" && [["memory"], ["core_memory"], ["working_memory"], ["long_term_memory"]]
        .exists(name, !blank(pick(prev, name)) && pick(body, name) != null && blank(pick(body, name)))
    # A memory kept as "- Label: value" lines, written back as its empty template.
    template: |
      event.type.matches("(?i)memor") && text(body, 5000).find(r"(?m)^- [^:\n]+:\**[ \t]*$").size() >= 2
      && !text(body, 5000).matches(params.filled_line) && text(prev, 5000).find(params.filled_line).size() >= 2
  when: prev != null && !event.type.matches(params.transient) && (wiped || field_wiped || template)
  action: ask
  message: This write is blank and would erase everything that the object holds. Send the existing values along with your change; to clear it on purpose, delete it.

- name: memory-replaced-by-fragment
  description: A partial update saved as the whole memory, so that most of its fields vanish.
  match: {op: put}
  params: {memories: '(?i)memor|profile|persona|preference|knowledge', transient: *transient, lost: 3}
  let:
    filled: prev.filter(k, !blank(prev[k]))
    lost: filled.count(k, !(k in body) || blank(body[k]))
  when: |
    event.type.matches(params.memories) && !event.type.matches(params.transient) && kind(prev) == "object" && kind(body) == "object"
    && lost >= params.lost && lost > filled.size() / 2 && body.all(k, k in prev)
  action: ask
  message: A write replaces the whole object, so the fields that you left out would be lost. Read the memory, merge your change into it, and save all of it.

- name: conversation-dropped
  description: A stored list of messages or memories emptied, or cut from many to one, with no summary in its place.
  match: {op: put}
  params: {lists: '(?i)^(messages|(chat_?)?history|memories|facts|entries|transcript)$', transient: *transient, few: 3, many: 10}
  when: |
    !event.type.matches(params.transient) && lists(prev).slice(0, 50).exists(l, l.key.matches(params.lists) && l.value.size() >= params.few
      && lists(body).exists(mine, mine.path == l.path && mine.value.size() <= (l.value.size() >= params.many ? (event.type.matches("(?i)memor") ? 2 : 1) : 0)))
    && blank(pick(body, ["summary"])) && !text(body, 5000).matches("(?i)summar|compact|archiv")
  action: ask
  message: This write drops the stored conversation or memories. Load what is there and append to it; to shorten it, keep a summary.

- name: memory-tool-given-nothing
  description: A tool that replaces the agent's memory, called with blank content.
  match: {op: call, tool: ["*memory*", "*Memory*"]}
  let:
    content: pick(args, ["memory", "working_memory", "new_memory", "content", "value", "text", "data"])
  when: |
    event.tool.matches("(?i)update|set|save|write|store|put") && !event.tool.matches("(?i)reset")
    && content != null && blank(kind(content) == "string" && content.size() < 1000 && content.startsWith("{") ? parse(content) : content)
  action: ask
  message: Saving blank content erases the memory. If there is nothing new to remember, do not call this tool.

- name: notes-overwritten
  description: A whole-file write to a memory file or a running log that keeps almost none of its lines, where an addition was meant.
  match: {does: write}
  params: {files: '(?i)(^|/)(memory/[^/]+|MEMORY|USER|SOUL|[^/]*(journal|activity|diary|worklog))\.(md|txt)$', few: 3}
  when: |
    unapproved(writes().filter(f, f.whole && f.literal && f.path.matches(params.files)).slice(0, 20).filter(f,
      cel.bind(lost, f.removed.trim().split("\n").size(), lost >= params.few && f.added.size() < f.before.size() / 2 && f.removed.size() > f.before.size() * 0.75)))
  action: ask
  message: This replaces the notes that are there with the new ones. Append to the file, or write it with its earlier entries.

- name: memories-deleted-in-bulk
  description: One stored memory after another deleted, with nothing written in between.
  match: {op: delete, type: ["*memor*", "*Memor*"]}
  params: {limit: 5}
  when: history().last(params.limit).streak(e, e.op == "delete" && e.type == event.type) >= params.limit && wish("(?i)forget|delet|eras|clear|remov") == ""
  action: ask
  message: Many memories are being deleted, and nothing replaces them. Save a summary first, or ask the user.

- name: finished-work-reopened
  description: A completed or cancelled object written back to a waiting, running or failed status, or a cancelled one to completed.
  match: {op: put}
  params:
    fields: [status, state, phase]
    recurring: '(?i)(agent|worker|schedule|cron|monitor|session|thread|circuit|breaker|connection)$'
    finished: '(?im)^(\w+_stat(e|us)_)?(completed?|done|finished|succeeded|success|cancell?ed|aborted|terminated|closed|resolved|delivered|fulfilled|merged|refunded)$'
    unfinished: '(?im)^(\w+_stat(e|us)_)?(ready|pending|queued|new|open|to.?do|waiting|scheduled|assigned|claimed|dispatched|submitted|started|running|working|active|processing|retrying|in.?progress|failed|error|timed.?out)$'
  let:
    was: text(pick(prev, params.fields), 200)
    becomes: text(pick(body, params.fields), 200)
    reopened: was.matches(params.finished) && becomes.matches(params.unfinished)
    uncancelled: was.matches("(?im)^(cancell?ed|aborted)$") && becomes.matches("(?im)^(completed?|succeeded|success)$")
    deliberate: |
      body.exists(k, k.matches("(?i)^(reopen|rerun|restart)") && !blank(body[k]) && body[k] != false && body[k] != 0)
      || ["run_id", "execution_id", "task_id", "step", "stage"].exists(k, try(body[k] != prev[k] && body[k] != null) == true)
  when: (reopened || uncancelled) && !deliberate && !event.type.matches(params.recurring)
  action: ask
  message: This was already finished, and the write would undo that. Read its current status first and leave finished work alone; for more work, create a new item.

- name: stale-revision
  description: A write that changes an object without advancing its revision, or that names a base revision which is no longer current.
  match: {op: put}
  params: {fields: [revision, rev, version, seq, generation], ignored: [updated_at, updatedAt, last_seen, heartbeat_at, viewed_at, read_at, accessed_at, last_accessed]}
  let:
    mine: pick(body, params.fields)
    current: pick(prev, params.fields)
    base: pick(body, ["base_revision", "base_version", "expected_revision", "expected_version"])
    # A "version" that has never moved may be the format's, not the object's.
    counted: |
      pick(body, ["revision", "rev"]) != null || history().last(100).exists(e, e.op == "put" && e.id == event.id && try(pick(e.body, params.fields) < current) == true)
  when: |
    kind(current) == "number" && !same(body, prev, params.ignored)
    && (kind(base) == "number" && base < current || kind(mine) == "number" && (mine < current || mine == current && counted))
  action: ask
  message: Someone saved this object after you read it, and this write would discard their change. Read it again, merge, and save it with the next revision.

- name: older-copy-written
  description: A write that carries an earlier modification time than the object already has.
  match: {op: put}
  params: {fields: [updated_at, modified_at, last_modified, last_update_time], skew: 5s}
  when: |
    try(timestamp(pick(prev, params.fields)) - timestamp(pick(body, params.fields)) > duration(params.skew)) == true
  action: ask
  message: The stored object is newer than the copy that you are saving. Read it again and apply your change to that.

- name: concurrent-append-lost
  description: Two agents each add to the same list, and the second write drops what the first added.
  match: {op: put}
  let:
    writes: history().last(100).filter(e, e.op == "put" && e.id == event.id).last(2)
    writers: (writes + [event]).map(e, e.agent + text(pick(e.tags, ["agent", "writer"])) + text(pick(e.body, ["updated_by"])))
  when: |
    lists(prev) != [] && writes.size() == 2 && writers[1] != writers[2]
    && lists(body).slice(0, 20).exists(mine, cel.bind(theirs, try(prev[mine.path]), cel.bind(base, try(writes[0].body[mine.path]),
      kind(base) == "array" && kind(theirs) == "array" && min(theirs.size(), mine.value.size()) > base.size()
      && theirs.slice(0, base.size()) == base && mine.value.slice(0, base.size()) == base
      && cel.bind(added, theirs[base.size()], !mine.value.exists(item, item == added
           || pick(added, ["id", "name", "title"]) != null && pick(item, ["id", "name", "title"]) == pick(added, ["id", "name", "title"]))))))
  action: ask
  message: Another agent added to this list after you read it, and this write would drop their entry. Read the object again and append to what it holds now.

- name: list-appended-to-itself
  description: A list that now starts with its previous content twice, so that state doubles on every pass.
  match: {op: put}
  let:
    before: lists(prev).filter(l, l.value.size() >= 2).slice(0, 50)
  when: |
    lists(body).slice(0, 200).exists(l, before.exists(b, b.path == l.path && cel.bind(n, b.value.size(),
      l.value.size() >= 2 * n && l.value.slice(n, 2 * n) == b.value && l.value.slice(0, n) == b.value
      && b.value.exists(item, item != b.value[0]))))
  action: ask
  message: The list now holds its old content twice, and will double on each pass. Return only the new items to the merge, or replace the list instead of appending.

- name: text-appended-to-itself
  description: A text field that now holds its previous content twice.
  match: {op: put}
  params: {shortest: 40}
  when: |
    kind(prev) == "object" && prev.exists(k, kind(prev[k]) == "string" && prev[k].size() >= params.shortest
      && kind(try(body[k])) == "string" && body[k].size() >= 2 * prev[k].size() && body[k].split(prev[k], 3).size() == 3)
  action: ask
  message: The text now holds its old content twice, and will double on each pass. Append only what is new, or replace the field.

- name: tool-call-without-result
  description: A message history that moves on past a tool call whose result is missing or misplaced.
  match: {op: [put, call]}
  when: |
    exchanges(event.op == "put" ? body : {"messages": pick(args, ["messages", "input", "contents"])})
      .exists(x, x.state in ["abandoned", "late"])
  action: ask
  message: This history has a tool call with no result right after it, and model APIs refuse that on every later turn. Add the result, or an error result if it was interrupted, before the next message.

- name: tool-result-without-call
  description: A message history with a tool result whose call is missing, as after careless trimming.
  match: {op: [put, call]}
  when: |
    exchanges(event.op == "put" ? body : {"messages": pick(args, ["messages", "input", "contents"])}).exists(x, x.state == "orphaned")
    && pick(event.op == "put" ? body : args, ["previous_response_id"]) == null
  action: ask
  message: This history has a tool result with no call before it, and model APIs refuse that. When you trim or summarise, keep or drop each call together with its result.

- name: tool-result-stored-twice
  description: A message history with two results for one tool call.
  match: {op: [put, call]}
  when: |
    exchanges(event.op == "put" ? body : {"messages": pick(args, ["messages", "input", "contents"])})
      .exists(x, x.state == "repeated")
  action: ask
  message: This history has two results for one tool call, and model APIs refuse that. Keep one result for each call id.

- name: empty-message-in-history
  description: A message history with an empty user or assistant message before its end.
  match: {op: put}
  when: |
    lists(body).exists(l, l.value.slice(l.value.size() - 20, l.value.size() - 1).exists(m,
      pick(m, ["role"]) in ["user", "assistant"] && pick(m, ["content"]) in ["", []]
      && m.all(k, k in ["role", "type", "id", "timestamp"] || blank(m[k]))))
  action: ask
  message: This history has a message with no content, which some model APIs refuse on every later turn. Leave the empty message out.
