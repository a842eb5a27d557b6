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
    # Looking at things changes nothing; any other call that worked may have.
    unchanged: turn().last(30).since(c, c.status != "error" && !c.tool().matches(params.looking) && !c.repeats(params.ignored))
    failures: unchanged.filter(c, c.repeats(params.ignored)).map(c, c.failure())
    # Times and counts may differ.
    alike: failures.streak(f, f != "" && f.find(r"\D+") == failures.last(1)[0].find(r"\D+"))
  when: |
    failures.last(1)[0].matches(params.transient) ? alike >= params.transient_limit && !paused(params.pause) : alike >= params.limit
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
    previous: calls().last(1)[0]
  when: |
    previous.repeats(params.ignored) && !blank(previous.result) && !paused(params.pause)
    && turn().last(params.limit).streak(c, c.repeats(params.ignored) && c.result == previous.result) >= params.limit
    && !text([event.tool, args, previous.result], 2000).matches(params.waiting)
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
    steps: turn().filter(c, c.status != "pending").last(4 * params.rounds).map(c, [c.tool, c.args, c.result, text(c.error)])
  # Steps that cycle are the same when shifted by one period.
  when: |
    [2, 3, 4].exists(n, calls().last(n)[0].repeats(params.ignored) && cel.bind(s, steps.last(n * params.rounds), s.size() == n * params.rounds
      && !same(s[0], s[1], params.ignored) && same(s.slice(n, s.size()), s.slice(0, s.size() - n), params.ignored)
      && !s.last(n).exists(step, text(step, 2000).matches(params.waiting)))) && !paused(params.pause)
  action: ask
  message: The last few calls have gone round in a circle with the same answers each time. Stop, say what you have learnt, and change the approach or ask the user.
