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
  params: {lists: '(?i)^(messages|(chat_?)?history|memories|facts|transcript)$', transient: *transient, few: 3, many: 10}
  when: |
    !event.type.matches(params.transient) && lists(prev).slice(0, 50).exists(l, l.key.matches(params.lists) && l.value.size() >= params.few
      && lists(body).exists(mine, mine.path == l.path && mine.value.size() <= (l.value.size() >= params.many ? 1 : 0)))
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
