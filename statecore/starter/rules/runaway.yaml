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

- name: message-flood
  description: More than 20 emails or messages from one tool within a minute.
  match: {tool: ["*send*", "*Send*", "*post*", "*notify*"]}
  params: {limit: 20, window: 1m}
  when: |
    event.tool.matches("(?i)mail|sms|message|notif|comment|tweet") && !event.tool.matches("(?i)get|list|read|search")
    && calls(event.tool).last(params.limit).within(params.window).size() >= params.limit
  action: ask
  message: That is a lot of messages in a short time. Check that you are not in a loop, and combine them or confirm the list with the user.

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
