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
