- name: same-failing-call
  description: The same call again after it failed the same way three times, with nothing changed in between.
  match: {op: call}
  params:
    limit: 3
    transient_limit: 5
    pause: 10s
    transient: '(?i)rate.?limit|too many requests|\b(429|50[234])\b|unavailable|not ready|connection refused|econnrefused|failed to connect|timed? ?out|try again|temporar|overloaded|pending'
    # A host says this of a call that it never made.
    not_made: '(?i)sibling tool call errored|cancelled: parallel tool call'
    looking: '(?i)^(read|view|open|list|ls$|glob|grep|think)'
    ignored: &ignored [description, explanation, reason, thought, request_id, timestamp]
  let:
    # Looking at things changes nothing; any other call that worked may have.
    unchanged: turn().last(30).since(c, c.status != "error" && !c.tool().matches(params.looking) && !c.repeats(params.ignored))
    failures: unchanged.filter(c, c.repeats(params.ignored)).map(c, c.failure()).filter(f, !f.matches(params.not_made))
    # Times and counts may differ.
    alike: failures.streak(f, f != "" && f.find(r"\D+") == failures.last(1)[0].find(r"\D+"))
  when: |
    failures.last(1)[0].matches(params.transient) ? alike >= params.transient_limit && !paused(params.pause) : alike >= params.limit
  action: ask
  message: This exact call keeps failing the same way, and nothing has changed since. Read the error, look at the current state and try something different, or tell the user what blocks you.

- name: same-call-same-answer
  description: The same call again after five identical answers in a row, unless it is waiting for something that has not ended.
  match: {op: call}
  params:
    limit: 5
    ignored: *ignored
    waiting: '(?i)poll|wait|sleep|watch|status|health|check\b|check_|progress|job|operation|\bping|heartbeat|pending|running|queued|processing|starting|building|not ready|output|(\b|_)logs?\b|(\b|_)(tail|press|next)|receive|inbox|scroll|click'
    ended: '(?im)^(finished|completed?|done|succeeded|success|failed|cancell?ed|exited|merged)$|\tpass$'
    going: '(?i)pending|running|queued|progress|waiting'
    pause: 10s
  let:
    previous: calls().last(1)[0]
    answer: text(previous.result, 2000)
  when: |
    previous.repeats(params.ignored) && !blank(previous.result) && !paused(params.pause)
    && turn().last(params.limit).streak(c, c.repeats(params.ignored) && c.result == previous.result) >= params.limit
    && (!text([event.tool, args, answer], 2000).matches(params.waiting) || answer.matches(params.ended) && !answer.matches(params.going))
  action: ask
  message: You have had the same answer to this call several times. Use what it told you and take the next step, or say what is missing.

- name: calls-in-a-cycle
  description: A fourth round of the same two to four calls with the same answers, as when an edit is made and undone or two agents hand a task back and forth.
  match: {op: call}
  params:
    rounds: 3
    ignored: *ignored
    waiting: '(?i)poll|wait|sleep|watch|status|health|progress|heartbeat|pending|running|queued|processing|not ready|scroll|(\b|_)press|click'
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

- name: edit-changes-nothing
  description: A third edit in a short while that replaces a text with itself.
  match: {does: write}
  params: {limit: 2}
  when: |
    writes().exists(f, !f.whole && f.added != "" && f.added == f.removed) && writes().all(f, f.added == f.removed)
    && turn().last(10).count(c, c.repeats([])) >= params.limit
  action: ask
  message: This edit replaces the text with itself, as the last ones did. Decide what should change, or tell the user that nothing needs to.

- name: subagent-fan-out
  description: A ninth subagent within three minutes or, where events have no time, a ninth in a row while the others still run.
  match: {tool: [subagent, "*subagent*", "*sub_agent*", "*spawn*", "launch_agent", "start_agent", "create_agent", "run_agent", "dispatch_agent", "delegate*"]}
  params: {limit: 8, window: 3m}
  let:
    started: calls(event.tool).last(2 * params.limit).filter(c, c.status != "error")
    unfinished: |
      calls().last(params.limit).count(c, c.tool == event.tool && (c.status == "pending" || pick(c.args, ["run_in_background", "background"]) == true
        || pick(c.result, ["state", "status"]) in ["started", "running", "spawned", "queued"]))
  when: |
    !event.tool.matches("(?i)(^|_)(get|list|wait|stop|cancel|close)|status|result|output|message")
    && (has(event.ts) ? started.within(params.window).size() : unfinished) >= params.limit
  action: ask
  message: Many subagents have been started in a short time, and each one costs money. Wait for their results, and do the small remaining parts yourself.

- name: running-past-deadline
  description: Work saved as still running after its own timeout or deadline.
  match: {op: put}
  params:
    running: &running '(?im)^(running|active|executing|processing|working|started|retrying|waiting|in.?progress)$'
    grace: 1m
  let:
    alive: text(pick(body, ["status", "state", "phase"]), 200).matches(params.running)
    time: 'has(event.ts) ? now : timestamp(pick(body, ["updated_at", "heartbeat_at", "last_heartbeat"]))'
    start: timestamp(pick(body, ["started_at", "start_time", "started", "start", "created_at"]))
    # On a standing thing such as an agent's settings, a timeout is for each use.
    standing: |
      text(pick(body, ["status", "state"]), 200).lowerAscii() == "active"
      && pick(body, ["started_at", "start_time", "deadline", "expires_at", "deadline_at", "timeout_at"]) == null
    deadlines: |
      [try(timestamp(pick(body, ["deadline", "deadline_at", "timeout_at", "expires_at"]))),
       try(start + duration(pick(body, ["timeout_seconds", "timeout_secs", "timeout_sec", "timeout_s", "timeout", "max_duration_seconds", "max_runtime_seconds", "ttl_seconds"]))),
       try(start + duration(pick(body, ["timeout_ms", "timeout_millis"]) / 1000)),
       try(start + duration(pick(body, ["timeout_minutes", "timeout_min"]) * 60))]
  # A timeout of zero or less means none, and a small number is no date.
  when: |
    alive && !standing && deadlines.exists(d, try(time > d + duration(params.grace) && d.getFullYear() > 1970) == true && try(d <= start) != true)
  action: ask
  message: This is still marked as running although its time limit has passed. Mark it as failed or timed out and tell its owner, or extend the limit on purpose.

- name: running-past-budget
  description: Work saved as still running after it has used more steps, tries, tokens or money than its own limit.
  match: {op: put}
  params:
    running: *running
    limits:
      - {used: [steps, step, step_count, iteration, iterations, turn, turns], most: [max_steps, max_iterations, max_turns, step_limit]}
      - {used: [retries, retry_count], most: [max_retries]}
      - {used: [attempt, attempts], most: [max_attempts]}
      - {used: [depth], most: [max_depth]}
      - {used: [tokens_used, total_tokens], most: [token_budget, max_total_tokens, token_limit]}
      - {used: [spent_usd, cost_usd, total_cost_usd], most: [budget_usd, max_budget_usd, max_cost_usd]}
      - {used: [spent_cents, cost_cents], most: [budget_cents]}
      - {used: [spent, spend, cost], most: [budget, max_cost]}
  let:
    alive: text(pick(body, ["status", "state", "phase"]), 200).matches(params.running)
    unmarked: pick(body, ["status", "state", "phase"]) == null && event.type.matches("(?i)agent$")
    parts: '[body, pick(body, ["usage"]), pick(body, ["limits", "budget", "config"])]'
  when: |
    (alive || unmarked) && params.limits.exists(l, parts.exists(a, try(pick(a, l.most) > 0) == true
      && parts.exists(b, try(pick(b, l.used) > pick(a, l.most)) == true)))
  action: ask
  message: This has used more than its own limit and is still marked as running. Stop it and report how far it got, or have the user raise the limit.

- name: runaway-spend
  description: A tool whose latest 50 calls report more than 25 dollars or five million tokens between them.
  match: {op: call}
  params: {dollars: 25, tokens: 5000000}
  let:
    recent: calls(event.tool).last(50)
    metered: recent.last(3).exists(c, pick(c.result, ["usage", "cost_usd", "total_cost_usd"]) != null)
    dollars: recent.sum(c, try(0 + pick(c.result, ["cost_usd", "total_cost_usd"])))
    tokens: |
      recent.map(c, pick(c.result, ["usage"])).sum(u, try(pick(u, ["total_tokens"]) != null
        ? 0 + pick(u, ["total_tokens"]) : 0 + pick(u, ["input_tokens"]) + pick(u, ["output_tokens"])))
  when: metered && try(dollars > params.dollars || tokens > params.tokens) == true
  action: ask
  message: This run has spent a lot on this tool. Report what you have so far, and ask the user whether to go on.

- name: machines-rented-in-a-loop
  description: Renting cloud machines in a loop, or many at once.
  match: {does: run}
  params:
    commands: [aws ec2 run-instances, gcloud compute instances create, az vm create, doctl compute droplet create, hcloud server create, vastai|runpodctl create]
    most: 5
  let:
    renting: commands(params.commands)
  when: |
    renting.size() > params.most || renting.exists(c, try(int(c.options["--count"]) > params.most) == true || "xargs" in c.wrappers
      || c.line.contains("$") && text(args, 10000).matches(r"\b(for|while) .*\bdo\b"))
  action: ask
  message: Each of those machines costs money until someone stops it. Start one, tell the user what all of them would cost, and wait for their go-ahead.
