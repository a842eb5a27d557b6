- name: same-failing-call
  description: The same call again after it failed the same way three times, with nothing changed in between.
  match: {op: call}
  params:
    limit: 3
    transient_limit: 5
    pause: 10s
    transient: '(?i)rate.?limit|too many requests|\b(429|50[234])\b|unavailable|not ready|connection refused|econnrefused|failed to connect|timed? ?out|try again|temporar|overloaded|pending'
    looking: '(?i)^(read|view|open|list|ls$|glob|grep|think)'
    ignored: &ignored [description, explanation, reason, thought, request_id, timestamp]
  let:
    # Looking at things changes nothing; a user's message or any other call that worked may have.
    unchanged: |
      history().last(30).since(e, e.op == "message" ? e.role == "user" : e.op == "call" && e.status != "error"
        && !e.tool.matches(params.looking) && !(e.tool == event.tool && same(e.args, args, params.ignored)))
    tries: unchanged.filter(e, e.tool == event.tool && same(e.args, args, params.ignored))
    # What each try failed with, be it an error or a result that reports one; "" if it worked.
    complaints: |
      tries.map(e, e.status == "error" ? text(e.error, 500)
        : pick(e.result, ["is_error"]) == true || pick(e.result, ["ok", "success"]) == false
          || !(pick(e.result, ["exit_code", "returncode", "error"]) in [null, 0, "", false])
          || kind(e.result) == "string" && text(e.result, 6).matches("(?i)^error[: ]") ? "failed: " + text(e.result, 500) : "")
    complaint: complaints.last(1)[0]
    alike: complaints.streak(c, c.find(r"\D+") == complaint.find(r"\D+")) # times and counts may differ
    transient: complaint.matches(params.transient)
    paced: &paced try(now - calls().last(1)[0].ts >= duration(params.pause)) == true
  when: |
    complaint != "" && (transient ? !paced && alike >= params.transient_limit : alike >= params.limit)
  action: ask
  message: This exact call keeps failing the same way, and nothing has changed since. Read the error, look at the current state and try something different, or tell the user what blocks you.

- name: same-call-same-answer
  description: The same call again after five identical answers in a row, unless it is waiting for something.
  match: {op: call}
  params:
    limit: 5
    ignored: *ignored
    waiting: '(?i)poll|wait|sleep|watch|status|health|check\b|check_|progress|job|operation|\bping|heartbeat|pending|running|queued|processing|starting|building|not ready|output|logs?\b|tail|receive|inbox|scroll|press|click|next'
    pause: 10s
  let:
    recent: history().last(40).since(e, e.role == "user").filter(e, e.op == "call").last(params.limit)
    previous: calls().last(1)[0]
    paced: *paced
    repeats: recent.streak(c, c.tool == event.tool && same(c.args, args, params.ignored) && c.result == previous.result)
    waiting: text([event.tool, args, previous.result], 2000).matches(params.waiting)
  when: previous.tool == event.tool && !blank(previous.result) && !paced && repeats >= params.limit && !waiting
  action: ask
  message: You have had the same answer to this call several times. Use what it told you and take the next step, or say what is missing.

- name: calls-in-a-cycle
  description: A fourth round of the same two to four calls with the same answers, as when an edit is made and undone or two agents hand a task back and forth.
  match: {op: call}
  params:
    rounds: 3
    ignored: *ignored
    waiting: '(?i)poll|wait|sleep|watch|status|health|progress|heartbeat|pending|running|queued|processing|not ready|scroll|press|click'
    pause: 30s
  let:
    paced: *paced
    periods: '[2, 3, 4].filter(n, cel.bind(c, calls().last(n)[0], c.tool == event.tool && same(c.args, args, params.ignored)))'
    recent: history().last(60).since(e, e.role == "user").filter(e, e.op == "call" && e.status != "pending")
    # For each period that fits, the latest rounds as one list of steps.
    candidates: |
      periods.filter(n, recent.size() >= n * params.rounds)
        .map(n, {"period": n, "steps": recent.last(n * params.rounds).map(c, [c.tool, c.args, c.result, text(c.error)])})
    # Steps that cycle are the same when shifted by one period.
    cycles: |
      candidates.filter(c, !same(c.steps[0], c.steps[1], params.ignored)
        && same(c.steps.slice(c.period, c.steps.size()), c.steps.slice(0, c.steps.size() - c.period), params.ignored))
  when: |
    !paced && cycles.exists(c, !c.steps.last(c.period).exists(s, text(s, 2000).matches(params.waiting)))
  action: ask
  message: The last few calls have gone round in a circle with the same answers each time. Stop, say what you have learnt, and change the approach or ask the user.
