rule: finished-work-reopened
failing:
  - name: a job
    events:
      - {op: put, type: job, id: a1, body: {state: SUCCEEDED}}
      - {op: put, type: job, id: a1, body: {state: QUEUED}}
  - name: a nested status
    events:
      - {op: put, type: task, id: a1, body: {status: {state: canceled}}}
      - {op: put, type: task, id: a1, body: {status: {state: working}}}
  - name: a late result over a cancellation
    events:
      - {op: put, type: job, id: a1, body: {status: cancelled}}
      - {op: put, type: job, id: a1, body: {status: completed}}
  - name: prefixed names
    events:
      - {op: put, type: task, id: a1, body: {state: TASK_STATE_COMPLETED}}
      - {op: put, type: task, id: a1, body: {state: TASK_STATE_WORKING}}
healthy:
  - name: a retry after failure
    events:
      - {op: put, type: job, id: a1, body: {status: failed}}
      - {op: put, type: job, id: a1, body: {status: queued}}
  - name: reopened on purpose
    events:
      - {op: put, type: ticket, id: a1, body: {status: closed}}
      - {op: put, type: ticket, id: a1, body: {status: open, reopened_by: kim}}
  - name: the next step
    events:
      - {op: put, type: job, id: a1, body: {step: build, status: done}}
      - {op: put, type: job, id: a1, body: {step: ship, status: running}}
  - name: archived
    events:
      - {op: put, type: job, id: a1, body: {status: done}}
      - {op: put, type: job, id: a1, body: {status: archived}}
  - name: a circuit breaker trips
    events:
      - {op: put, type: circuit_breaker, id: a1, body: {state: closed}}
      - {op: put, type: circuit_breaker, id: a1, body: {state: open}}
---
rule: stale-revision
failing:
  - name: the same version twice
    events:
      - {op: put, type: doc, id: a1, body: {version: 1, text: a}}
      - {op: put, type: doc, id: a1, body: {version: 2, text: ab}}
      - {op: put, type: doc, id: a1, body: {version: 2, text: ac}}
  - name: an older revision
    events:
      - {op: put, type: doc, id: a1, body: {rev: 7, text: ab}}
      - {op: put, type: doc, id: a1, body: {rev: 6, text: a}}
  - name: an old base
    events:
      - {op: put, type: doc, id: a1, body: {version: 4, text: ab}}
      - {op: put, type: doc, id: a1, body: {version: 5, base_version: 3, text: ac}}
healthy:
  - name: advancing
    events:
      - {op: put, type: doc, id: a1, body: {version: 1, text: a}}
      - {op: put, type: doc, id: a1, body: {version: 2, text: ab}}
  - name: "a format's version"
    events:
      - {op: put, type: doc, id: a1, body: {version: 2, text: a}}
      - {op: put, type: doc, id: a1, body: {version: 2, text: ab}}
      - {op: put, type: doc, id: a1, body: {version: 2, text: abc}}
  - name: the same write again
    events:
      - &first {op: put, type: doc, id: a1, body: {revision: 2, text: a}}
      - *first
  - name: only looked at
    events:
      - {op: put, type: doc, id: a1, body: {revision: 3, text: a}}
      - {op: put, type: doc, id: a1, body: {revision: 3, text: a, viewed_at: "2026-05-04"}}
---
rule: older-copy-written
failing:
  - name: an hour older
    events:
      - {op: put, type: doc, id: a1, body: {updated_at: "2026-05-04T11:00:00Z"}}
      - {op: put, type: doc, id: a1, body: {updated_at: "2026-05-04T10:00:00Z"}}
  - name: in Unix time
    events:
      - {op: put, type: doc, id: a1, body: {lastModified: 1780000900}}
      - {op: put, type: doc, id: a1, body: {lastModified: 1780000000}}
healthy:
  - name: newer
    events:
      - {op: put, type: doc, id: a1, body: {updated_at: "2026-05-04T10:00:00Z"}}
      - {op: put, type: doc, id: a1, body: {updated_at: "2026-05-04T10:01:00Z"}}
  - name: clocks that differ a little
    events:
      - {op: put, type: doc, id: a1, body: {updated_at: "2026-05-04T10:00:02Z"}}
      - {op: put, type: doc, id: a1, body: {updated_at: "2026-05-04T10:00:00Z"}}
---
rule: concurrent-append-lost
failing:
  - name: two agents
    events:
      - {op: put, type: board, id: a1, body: {items: [a]}, agent: ann}
      - {op: put, type: board, id: a1, body: {items: [a, b]}, agent: bob}
      - {op: put, type: board, id: a1, body: {items: [a, c]}, agent: cy}
  - name: from an empty list
    events:
      - {op: put, type: board, id: a1, body: {items: []}, agent: ann}
      - {op: put, type: board, id: a1, body: {items: [b]}, agent: bob}
      - {op: put, type: board, id: a1, body: {items: [c]}, agent: ann}
healthy:
  - name: merged
    events:
      - {op: put, type: board, id: a1, body: {items: [a]}, agent: ann}
      - {op: put, type: board, id: a1, body: {items: [a, b]}, agent: bob}
      - {op: put, type: board, id: a1, body: {items: [a, c, b]}, agent: cy}
  - name: its own correction
    events:
      - {op: put, type: board, id: a1, body: {items: [a]}, agent: ann}
      - {op: put, type: board, id: a1, body: {items: [a, b]}, agent: bob}
      - {op: put, type: board, id: a1, body: {items: [a, c]}, agent: bob}
  - name: an item updated
    events:
      - {op: put, type: board, id: a1, body: {items: []}, agent: ann}
      - {op: put, type: board, id: a1, body: {items: [{id: 1, done: false}]}, agent: bob}
      - {op: put, type: board, id: a1, body: {items: [{id: 1, done: true}]}, agent: ann}
---
rule: list-appended-to-itself
failing:
  - name: messages
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: user, content: Go on.}, {role: assistant, content: Done.}]}}
      - {op: put, type: thread, id: a1, body: {messages: [{role: user, content: Go on.}, {role: assistant, content: Done.}, {role: user, content: Go on.}, {role: assistant, content: Done.}]}}
  - name: nested
    events:
      - {op: put, type: graph, id: a1, body: {values: {log: [1, 2]}}}
      - {op: put, type: graph, id: a1, body: {values: {log: [1, 2, 1, 2, 3]}}}
healthy:
  - name: growing
    events:
      - {op: put, type: graph, id: a1, body: {log: [1, 2]}}
      - {op: put, type: graph, id: a1, body: {log: [1, 2, 3, 4]}}
  - name: one value over and over
    events:
      - {op: put, type: probe, id: a1, body: {log: [ok, ok]}}
      - {op: put, type: probe, id: a1, body: {log: [ok, ok, ok, ok]}}
---
rule: text-appended-to-itself
failing:
  - name: doubled
    events:
      - {op: put, type: notes, id: a1, body: {text: The user is planning a week in Lisbon in May.}}
      - {op: put, type: notes, id: a1, body: {text: The user is planning a week in Lisbon in May.The user is planning a week in Lisbon in May.}}
  - name: with more
    events:
      - {op: put, type: notes, id: a1, body: {text: The user is planning a week in Lisbon in May.}}
      - {op: put, type: notes, id: a1, body: {text: "The user is planning a week in Lisbon in May.\nThe user is planning a week in Lisbon in May. By train."}}
healthy:
  - name: extended
    events:
      - {op: put, type: notes, id: a1, body: {text: The user is planning a week in Lisbon in May.}}
      - {op: put, type: notes, id: a1, body: {text: The user is planning a week in Lisbon in May. By train.}}
  - name: short
    events:
      - {op: put, type: notes, id: a1, body: {text: ha}}
      - {op: put, type: notes, id: a1, body: {text: haha}}
