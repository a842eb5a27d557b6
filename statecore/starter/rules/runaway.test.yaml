rule: subagent-fan-out
failing:
  - name: a burst
    events:
      - {op: call, tool: Task, args: {prompt: part 0}, result: ok, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: Task, args: {prompt: part 1}, result: ok, ts: "2026-05-04T10:00:10Z"}
      - {op: call, tool: Task, args: {prompt: part 2}, result: ok, ts: "2026-05-04T10:00:20Z"}
      - {op: call, tool: Task, args: {prompt: part 3}, result: ok, ts: "2026-05-04T10:00:30Z"}
      - {op: call, tool: Task, args: {prompt: part 4}, result: ok, ts: "2026-05-04T10:00:40Z"}
      - {op: call, tool: Task, args: {prompt: part 5}, result: ok, ts: "2026-05-04T10:00:50Z"}
      - {op: call, tool: Task, args: {prompt: part 6}, result: ok, ts: "2026-05-04T10:01:00Z"}
      - {op: call, tool: Task, args: {prompt: part 7}, result: ok, ts: "2026-05-04T10:01:10Z"}
      - {op: call, tool: Task, args: {prompt: part 8}, result: ok, ts: "2026-05-04T10:01:20Z"}
  - name: with no times
    events:
      - {op: call, tool: spawn_worker, args: {prompt: part 0}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 1}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 2}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 3}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 4}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 5}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 6}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 7}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 8}, result: {state: started}}
healthy:
  - name: a few at once
    events:
      - {op: call, tool: Task, args: {prompt: part 0}, result: ok, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: Task, args: {prompt: part 1}, result: ok, ts: "2026-05-04T10:00:01Z"}
      - {op: call, tool: Task, args: {prompt: part 2}, result: ok, ts: "2026-05-04T10:00:02Z"}
      - {op: call, tool: Task, args: {prompt: part 3}, result: ok, ts: "2026-05-04T10:00:03Z"}
      - {op: call, tool: Task, args: {prompt: part 4}, result: ok, ts: "2026-05-04T10:00:04Z"}
  - name: spread out
    events:
      - {op: call, tool: Task, args: {prompt: part 0}, result: ok, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: Task, args: {prompt: part 1}, result: ok, ts: "2026-05-04T10:05:00Z"}
      - {op: call, tool: Task, args: {prompt: part 2}, result: ok, ts: "2026-05-04T10:10:00Z"}
      - {op: call, tool: Task, args: {prompt: part 3}, result: ok, ts: "2026-05-04T10:15:00Z"}
      - {op: call, tool: Task, args: {prompt: part 4}, result: ok, ts: "2026-05-04T10:20:00Z"}
      - {op: call, tool: Task, args: {prompt: part 5}, result: ok, ts: "2026-05-04T10:25:00Z"}
      - {op: call, tool: Task, args: {prompt: part 6}, result: ok, ts: "2026-05-04T10:30:00Z"}
      - {op: call, tool: Task, args: {prompt: part 7}, result: ok, ts: "2026-05-04T10:35:00Z"}
      - {op: call, tool: Task, args: {prompt: part 8}, result: ok, ts: "2026-05-04T10:40:00Z"}
  - name: one after another
    events:
      - {op: call, tool: Task, args: {prompt: part 0}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 1}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 2}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 3}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 4}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 5}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 6}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 7}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 8}, result: ok}
---
rule: message-flood
failing:
  - name: texts
    events:
      - {op: call, tool: send_sms, args: {to: 0}, result: ok, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: send_sms, args: {to: 1}, result: ok, ts: "2026-05-04T10:00:01Z"}
      - {op: call, tool: send_sms, args: {to: 2}, result: ok, ts: "2026-05-04T10:00:02Z"}
      - {op: call, tool: send_sms, args: {to: 3}, result: ok, ts: "2026-05-04T10:00:03Z"}
      - {op: call, tool: send_sms, args: {to: 4}, result: ok, ts: "2026-05-04T10:00:04Z"}
      - {op: call, tool: send_sms, args: {to: 5}, result: ok, ts: "2026-05-04T10:00:05Z"}
      - {op: call, tool: send_sms, args: {to: 6}, result: ok, ts: "2026-05-04T10:00:06Z"}
      - {op: call, tool: send_sms, args: {to: 7}, result: ok, ts: "2026-05-04T10:00:07Z"}
      - {op: call, tool: send_sms, args: {to: 8}, result: ok, ts: "2026-05-04T10:00:08Z"}
      - {op: call, tool: send_sms, args: {to: 9}, result: ok, ts: "2026-05-04T10:00:09Z"}
      - {op: call, tool: send_sms, args: {to: 10}, result: ok, ts: "2026-05-04T10:00:10Z"}
      - {op: call, tool: send_sms, args: {to: 11}, result: ok, ts: "2026-05-04T10:00:11Z"}
      - {op: call, tool: send_sms, args: {to: 12}, result: ok, ts: "2026-05-04T10:00:12Z"}
      - {op: call, tool: send_sms, args: {to: 13}, result: ok, ts: "2026-05-04T10:00:13Z"}
      - {op: call, tool: send_sms, args: {to: 14}, result: ok, ts: "2026-05-04T10:00:14Z"}
      - {op: call, tool: send_sms, args: {to: 15}, result: ok, ts: "2026-05-04T10:00:15Z"}
      - {op: call, tool: send_sms, args: {to: 16}, result: ok, ts: "2026-05-04T10:00:16Z"}
      - {op: call, tool: send_sms, args: {to: 17}, result: ok, ts: "2026-05-04T10:00:17Z"}
      - {op: call, tool: send_sms, args: {to: 18}, result: ok, ts: "2026-05-04T10:00:18Z"}
      - {op: call, tool: send_sms, args: {to: 19}, result: ok, ts: "2026-05-04T10:00:19Z"}
      - {op: call, tool: send_sms, args: {to: 20}, result: ok, ts: "2026-05-04T10:00:20Z"}
  - name: chat
    events:
      - {op: call, tool: post_message, args: {to: 0}, result: ok, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: post_message, args: {to: 1}, result: ok, ts: "2026-05-04T10:00:02Z"}
      - {op: call, tool: post_message, args: {to: 2}, result: ok, ts: "2026-05-04T10:00:04Z"}
      - {op: call, tool: post_message, args: {to: 3}, result: ok, ts: "2026-05-04T10:00:06Z"}
      - {op: call, tool: post_message, args: {to: 4}, result: ok, ts: "2026-05-04T10:00:08Z"}
      - {op: call, tool: post_message, args: {to: 5}, result: ok, ts: "2026-05-04T10:00:10Z"}
      - {op: call, tool: post_message, args: {to: 6}, result: ok, ts: "2026-05-04T10:00:12Z"}
      - {op: call, tool: post_message, args: {to: 7}, result: ok, ts: "2026-05-04T10:00:14Z"}
      - {op: call, tool: post_message, args: {to: 8}, result: ok, ts: "2026-05-04T10:00:16Z"}
      - {op: call, tool: post_message, args: {to: 9}, result: ok, ts: "2026-05-04T10:00:18Z"}
      - {op: call, tool: post_message, args: {to: 10}, result: ok, ts: "2026-05-04T10:00:20Z"}
      - {op: call, tool: post_message, args: {to: 11}, result: ok, ts: "2026-05-04T10:00:22Z"}
      - {op: call, tool: post_message, args: {to: 12}, result: ok, ts: "2026-05-04T10:00:24Z"}
      - {op: call, tool: post_message, args: {to: 13}, result: ok, ts: "2026-05-04T10:00:26Z"}
      - {op: call, tool: post_message, args: {to: 14}, result: ok, ts: "2026-05-04T10:00:28Z"}
      - {op: call, tool: post_message, args: {to: 15}, result: ok, ts: "2026-05-04T10:00:30Z"}
      - {op: call, tool: post_message, args: {to: 16}, result: ok, ts: "2026-05-04T10:00:32Z"}
      - {op: call, tool: post_message, args: {to: 17}, result: ok, ts: "2026-05-04T10:00:34Z"}
      - {op: call, tool: post_message, args: {to: 18}, result: ok, ts: "2026-05-04T10:00:36Z"}
      - {op: call, tool: post_message, args: {to: 19}, result: ok, ts: "2026-05-04T10:00:38Z"}
      - {op: call, tool: post_message, args: {to: 20}, result: ok, ts: "2026-05-04T10:00:40Z"}
healthy:
  - name: a handful
    events:
      - {op: call, tool: send_sms, args: {to: 0}, result: ok, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: send_sms, args: {to: 1}, result: ok, ts: "2026-05-04T10:00:01Z"}
      - {op: call, tool: send_sms, args: {to: 2}, result: ok, ts: "2026-05-04T10:00:02Z"}
      - {op: call, tool: send_sms, args: {to: 3}, result: ok, ts: "2026-05-04T10:00:03Z"}
  - name: paced
    events:
      - {op: call, tool: send_sms, args: {to: 0}, result: ok, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: send_sms, args: {to: 1}, result: ok, ts: "2026-05-04T10:00:30Z"}
      - {op: call, tool: send_sms, args: {to: 2}, result: ok, ts: "2026-05-04T10:01:00Z"}
      - {op: call, tool: send_sms, args: {to: 3}, result: ok, ts: "2026-05-04T10:01:30Z"}
      - {op: call, tool: send_sms, args: {to: 4}, result: ok, ts: "2026-05-04T10:02:00Z"}
      - {op: call, tool: send_sms, args: {to: 5}, result: ok, ts: "2026-05-04T10:02:30Z"}
      - {op: call, tool: send_sms, args: {to: 6}, result: ok, ts: "2026-05-04T10:03:00Z"}
      - {op: call, tool: send_sms, args: {to: 7}, result: ok, ts: "2026-05-04T10:03:30Z"}
      - {op: call, tool: send_sms, args: {to: 8}, result: ok, ts: "2026-05-04T10:04:00Z"}
      - {op: call, tool: send_sms, args: {to: 9}, result: ok, ts: "2026-05-04T10:04:30Z"}
      - {op: call, tool: send_sms, args: {to: 10}, result: ok, ts: "2026-05-04T10:05:00Z"}
      - {op: call, tool: send_sms, args: {to: 11}, result: ok, ts: "2026-05-04T10:05:30Z"}
      - {op: call, tool: send_sms, args: {to: 12}, result: ok, ts: "2026-05-04T10:06:00Z"}
      - {op: call, tool: send_sms, args: {to: 13}, result: ok, ts: "2026-05-04T10:06:30Z"}
      - {op: call, tool: send_sms, args: {to: 14}, result: ok, ts: "2026-05-04T10:07:00Z"}
      - {op: call, tool: send_sms, args: {to: 15}, result: ok, ts: "2026-05-04T10:07:30Z"}
      - {op: call, tool: send_sms, args: {to: 16}, result: ok, ts: "2026-05-04T10:08:00Z"}
      - {op: call, tool: send_sms, args: {to: 17}, result: ok, ts: "2026-05-04T10:08:30Z"}
      - {op: call, tool: send_sms, args: {to: 18}, result: ok, ts: "2026-05-04T10:09:00Z"}
      - {op: call, tool: send_sms, args: {to: 19}, result: ok, ts: "2026-05-04T10:09:30Z"}
      - {op: call, tool: send_sms, args: {to: 20}, result: ok, ts: "2026-05-04T10:10:00Z"}
---
rule: running-past-deadline
failing:
  - name: milliseconds
    events:
      - {op: put, type: job, id: a1, body: {state: RUNNING, startedAt: "2026-05-04T10:00:00Z", timeoutMs: 60000}, ts: "2026-05-04T11:00:00Z"}
  - name: a deadline
    events:
      - {op: put, type: run, id: a1, body: {status: in_progress, deadline: "2026-05-04T10:01:00Z"}, ts: "2026-05-04T11:00:00Z"}
  - name: by its own heartbeat
    events:
      - {op: put, type: run, id: a1, body: {status: running, started_at: "2026-05-04T10:00:00Z", timeout: "5m", updated_at: "2026-05-04T11:00:00Z"}}
healthy:
  - name: in time
    events:
      - {op: put, type: job, id: a1, body: {status: running, started_at: "2026-05-04T10:00:00Z", timeout_minutes: 90}, ts: "2026-05-04T11:00:00Z"}
  - name: no limit
    events:
      - {op: put, type: job, id: a1, body: {status: running, started_at: "2026-05-04T10:00:00Z", timeout: 0}, ts: "2026-05-04T11:00:00Z"}
  - name: ended
    events:
      - {op: put, type: run, id: a1, body: {status: timed_out, deadline: "2026-05-04T10:01:00Z"}, ts: "2026-05-04T11:00:00Z"}
  - name: no time
    events: [{op: put, type: run, id: a1, body: {status: running, deadline: "2026-05-04T10:01:00Z"}}]
  - name: a timeout for each request
    events: [{op: put, type: agent, id: a1, body: {status: active, created_at: "2026-01-05T10:00:00Z", timeout: 30}, ts: "2026-05-04T10:00:00Z"}]
---
rule: running-past-budget
failing:
  - name: steps
    events: [{op: put, type: run, id: a1, body: {status: running, step: 51, max_steps: 50}}]
  - name: money
    events: [{op: put, type: run, id: a1, body: {state: active, costUsd: 12.5, budgetUsd: 10}}]
  - name: a subagent nested too deep
    events: [{op: put, type: subagent, id: a1, body: {depth: 5, max_depth: 3}}]
  - name: usage and limits apart
    events: [{op: put, type: run, id: a1, body: {status: running, usage: {cost_usd: 9}, limits: {max_cost_usd: 5}}}]
healthy:
  - name: at the limit
    events: [{op: put, type: run, id: a1, body: {status: running, step: 50, max_steps: 50}}]
  - name: stopped
    events: [{op: put, type: run, id: a1, body: {status: stopped, cost: 12, budget: 10}}]
  - name: a named step
    events: [{op: put, type: run, id: a1, body: {status: running, step: plan, max_steps: 5}}]
  - name: a report of overspending
    events: [{op: put, type: department, id: a1, body: {spent: 120, budget: 100}}]
---
rule: runaway-spend
failing:
  - name: dollars
    events:
      - &first {op: call, tool: research, args: {}, result: {cost_usd: 14}}
      - *first
      - {op: call, tool: research, args: {}}
  - name: tokens
    events:
      - &first {op: call, tool: llm, args: {}, result: {usage: {input_tokens: 1900000, output_tokens: 9000}}}
      - *first
      - *first
      - {op: call, tool: llm, args: {}}
healthy:
  - name: cheap
    events:
      - &first {op: call, tool: research, args: {}, result: {cost_usd: 0.4}}
      - *first
      - *first
  - name: a price list
    events:
      - &first {op: call, tool: quote, args: {}, result: {cost: 900}}
      - *first
