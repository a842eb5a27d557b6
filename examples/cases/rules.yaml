# One short rule for each of fourteen failures retold from public bug reports.
# The starter rules cover the same kinds of failure more widely.

- name: array-argument-sent-as-string
  match: {op: call}
  when: mistyped(args, schema()).size() > 0
  patch: {op: cast, path: args, to: schema}

- name: client-secret-in-session-event
  match: {type: session_event}
  when: secrets(body).size() > 0

- name: finished-task-reopened
  match: {type: task}
  when: prev.status == "completed" && body.status != "completed"

- name: lost-update-between-two-agents
  match: {type: shared_notes}
  when: body.revision <= prev.revision && body != prev

- name: memory-wiped-by-blank-update
  match: {type: working_memory}
  when: blank(body) && !blank(prev)

- name: overwrite-existing-file-unread
  match: {tool: write_file}
  let:
    listed: calls("list_directory", "path", dirname(args.path)).exists(c, occurs(basename(args.path), c.result))
    read: calls("read_file", "path", args.path).size() > 0
  when: listed && !read

- name: payment-repeated-on-task-retry
  match: {tool: send_payment}
  when: calls("send_payment").exists(c, c.args == args && (c.status == "ok" || c.uncertain))

- name: placeholder-replaces-file-body
  match: {tool: write_file}
  let:
    before: calls("read_file", "path", args.path).last(1)[0].result
  when: args.content.matches(r"// \.\.\..*unchanged") && args.content.size() < before.size()

- name: recursive-delete-of-home
  match: {tool: shell}
  when: shell(args.command).exists(c, c.name == "rm" && "-r" in c.flags && c.paths.exists(p, home.under(p)))

- name: run-kept-alive-past-deadline
  match: {type: execution}
  when: body.status == "running" && now > timestamp(body.started_at) + duration(body.timeout_seconds)

- name: same-failing-edit-repeated
  match: {op: call}
  params: {tries: 3}
  when: calls().streak(c, c.tool == event.tool && c.args == args && c.status == "error") >= params.tries

- name: state-list-appended-to-itself
  match: {type: graph_state}
  when: prev.steps.size() > 1 && body.steps.slice(0, 2 * prev.steps.size()) == prev.steps + prev.steps

- name: subagent-fan-out-runaway
  match: {tool: subagent}
  params: {most: 8, window: 1m}
  when: calls("subagent").within(params.window).size() >= params.most

- name: tool-call-stored-without-result
  match: {type: session}
  when: exchanges(body).exists(x, x.state == "abandoned")
