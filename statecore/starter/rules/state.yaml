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
