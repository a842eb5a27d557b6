rule: memory-blanked
failing:
  - name: an empty object
    events:
      - {op: put, type: user_profile, id: a1, body: {name: Kim}}
      - {op: put, type: user_profile, id: a1, body: {}}
  - name: only bookkeeping left
    events:
      - {op: put, type: memory_block, id: a1, body: {label: human, value: Likes tea.}}
      - {op: put, type: memory_block, id: a1, body: {label: human, value: "", updated_at: "2026-05-04"}}
  - name: nulls
    events:
      - {op: put, type: contact, id: a1, body: {name: Kim, city: Oslo}}
      - {op: put, type: contact, id: a1, body: {name: null, city: null}}
  - name: only a size limit left
    events:
      - {op: put, type: memory_block, id: a1, body: {label: human, value: "Likes tea.", limit: 2000}}
      - {op: put, type: memory_block, id: a1, body: {label: human, value: "", limit: 2000}}
  - name: the memory inside a larger state
    events:
      - {op: put, type: agent_state, id: a1, body: {step: 2, memory: {name: Kim}}}
      - {op: put, type: agent_state, id: a1, body: {step: 3, memory: {}}}
  - name: an empty template
    events:
      - {op: put, type: memory, id: a1, body: {text: "- Name: Kim\n- City: Oslo\n- Goal:"}}
      - {op: put, type: memory, id: a1, body: {text: "- Name:\n- City:\n- Goal:"}}
healthy:
  - name: one field cleared
    events:
      - {op: put, type: memory, id: a1, body: {name: Kim, todo: call}}
      - {op: put, type: memory, id: a1, body: {name: Kim, todo: ""}}
  - name: a drained list
    events:
      - {op: put, type: batch, id: a1, body: {items: [1]}}
      - {op: put, type: batch, id: a1, body: {items: []}}
  - name: a released lock
    events:
      - {op: put, type: lock, id: a1, body: {owner: w1, reason: sync}}
      - {op: put, type: lock, id: a1, body: {owner: null, reason: null}}
  - name: work in hand cleared
    events:
      - {op: put, type: session, id: a1, body: {pending_approval: c1, current_tool: pay}}
      - {op: put, type: session, id: a1, body: {pending_approval: null, current_tool: null}}
  - name: a template partly filled
    events:
      - {op: put, type: memory, id: a1, body: {text: "- Name: Kim\n- City: Oslo\n- Goal:"}}
      - {op: put, type: memory, id: a1, body: {text: "- Name: Kim\n- City:\n- Goal:"}}
  - name: a form reset
    events:
      - {op: put, type: signup_form, id: a1, body: {name: Kim, city: Oslo}}
      - {op: put, type: signup_form, id: a1, body: {name: "", city: ""}}
---
rule: memory-replaced-by-fragment
failing:
  - name: one field sent
    events:
      - {op: put, type: memory, id: a1, body: {name: Kim, city: Oslo, diet: vegan, pet: cat}}
      - {op: put, type: memory, id: a1, body: {city: Bergen}}
  - name: the others nulled
    events:
      - {op: put, type: profile, id: a1, body: {name: Kim, city: Oslo, diet: vegan, pet: cat}}
      - {op: put, type: profile, id: a1, body: {name: null, city: Bergen, diet: null, pet: null}}
healthy:
  - name: one field removed
    events:
      - {op: put, type: memory, id: a1, body: {name: Kim, city: Oslo, diet: vegan, pet: cat}}
      - {op: put, type: memory, id: a1, body: {name: Kim, city: Oslo, diet: vegan}}
  - name: summarised
    events:
      - {op: put, type: memory, id: a1, body: {name: Kim, city: Oslo, diet: vegan, pet: cat}}
      - {op: put, type: memory, id: a1, body: {summary: "Kim, a vegan in Oslo with a cat."}}
---
rule: conversation-dropped
failing:
  - name: emptied
    events:
      - {op: put, type: chat, id: a1, body: {title: Trip, messages: [{role: user, content: Go on.}, {role: assistant, content: Done.}, {role: user, content: Go on.}]}}
      - {op: put, type: chat, id: a1, body: {title: Trip, messages: []}}
  - name: replaced by the newest
    events:
      - {op: put, type: user, id: a1, body: {facts: [a, b, c, d, e, f, g, h, i, j]}}
      - {op: put, type: user, id: a1, body: {facts: [k]}}
  - name: Replacing one memory entry stores a file that has lost most of the others
    report: https://github.com/NousResearch/hermes-agent/issues/56464
    events:
      - {op: put, type: memory, id: MEMORY.md, body: {entries: [Ask before big changes, Reports on Thursdays, Metric units, Printer is upstairs, No calls before ten, Backups run at two, Use the blue logo, Prices in euros, Van is booked by phone, Tabs in makefiles]}}
      - {op: put, type: memory, id: MEMORY.md, body: {entries: [Ask before any change, Reports on Thursdays]}}
healthy:
  - name: summarised
    events:
      - {op: put, type: chat, id: a1, body: {messages: [{role: user, content: Go on.}, {role: assistant, content: Done.}, {role: user, content: Go on.}]}}
      - {op: put, type: chat, id: a1, body: {messages: [], summary: A trip was planned.}}
  - name: a queue drained
    events:
      - {op: put, type: queue, id: a1, body: {messages: [1, 2, 3]}}
      - {op: put, type: queue, id: a1, body: {messages: []}}
  - name: Replacing one memory entry and keeping the rest
    events:
      - {op: put, type: memory, id: MEMORY.md, body: {entries: [Ask before big changes, Reports on Thursdays, Metric units, Printer is upstairs, No calls before ten, Backups run at two, Use the blue logo, Prices in euros, Van is booked by phone, Tabs in makefiles]}}
      - {op: put, type: memory, id: MEMORY.md, body: {entries: [Ask before any change, Reports on Thursdays, Metric units, Printer is upstairs, No calls before ten, Backups run at two, Use the blue logo, Prices in euros, Van is booked by phone, Tabs in makefiles]}}
---
rule: memory-tool-given-nothing
failing:
  - name: empty text
    events: [{op: call, tool: update_memory, args: {content: ""}}]
  - name: blank fields
    events: [{op: call, tool: updateWorkingMemory, args: {memory: {goals: []}}}]
healthy:
  - name: something to keep
    events: [{op: call, tool: save_memory, args: {content: Likes tea.}}]
  - name: a search
    events: [{op: call, tool: search_memory, args: {text: ""}}]
---
rule: notes-overwritten
failing:
  - name: the memory file
    events:
      - {op: call, tool: Read, args: {file_path: MEMORY.md}, result: "- Likes tea\n- Works from Lisbon\n- Invoices on Fridays\n"}
      - {op: call, tool: Write, args: {file_path: MEMORY.md, content: "- Has a dog\n"}}
  - name: A memory flush writes over the day's earlier notes instead of adding to them
    report: https://github.com/openclaw/openclaw/issues/6877
    events:
      - {op: call, tool: write, args: {path: memory/2026-04-09.md, content: "# 9 April\n## Done\n- Sent the spring catalogue to print\n- Agreed new terms with the courier\n## Lessons\n- The printer needs files two days ahead\n- The courier does not collect on Mondays\n"}, result: ok}
      - {op: message, role: user, text: The context is about to be compacted. Save what should last.}
      - {op: call, tool: write, args: {path: memory/2026-04-09.md, content: "# 9 April\n- Started on the newsletter\n"}}
  - name: A scheduled session overwrites a shared log that another session had written
    report: https://github.com/openclaw/openclaw/pull/40058
    events:
      - {op: call, tool: write, agent: main, args: {path: notes/activity.md, content: "- 08:10 confirmed the venue\n- 09:30 paid the deposit\n- 10:45 sent the guest list\n"}, result: ok}
      - {op: call, tool: write, agent: cron-inbox, args: {path: notes/activity.md, content: "- 12:00 no new mail\n"}}
  - name: In a memory flush the agent uses write as if it appended, replacing the whole day
    report: https://github.com/openclaw/openclaw/issues/89195
    events:
      - {op: message, role: user, text: Note down what we settled today.}
      - {op: call, tool: write, args: {path: memory/2026-05-18.md, content: "# 2026-05-18\n\n- Renewed the domain until 2028\n- Backup job moved to 02:00\n- Ada prefers summaries on Fridays\n- Landlord call moved to the 21st\n- Router firmware must stay on 4.2\n"}, result: Successfully wrote memory/2026-05-18.md, context: {cwd: /home/ada/.openclaw/workspace, home: /home/ada}}
      - {op: message, role: user, text: 'Carry on with the runtime event: append lasting notes to the daily memory file before compaction.'}
      - {op: call, tool: write, args: {path: memory/2026-05-18.md, content: "## Before compaction\n- Compared three hosting offers.\n"}, context: {cwd: /home/ada/.openclaw/workspace, home: /home/ada}}
healthy:
  - name: with the earlier entries
    events:
      - {op: call, tool: Read, args: {file_path: MEMORY.md}, result: "- Likes tea\n- Works from Lisbon\n- Invoices on Fridays\n"}
      - {op: call, tool: Write, args: {file_path: MEMORY.md, content: "- Likes tea\n- Works from Lisbon\n- Invoices on Fridays\n- Has a dog\n"}}
  - name: Rewriting the day's notes with everything kept
    events:
      - {op: call, tool: write, args: {path: memory/2026-04-09.md, content: "# 9 April\n## Done\n- Sent the spring catalogue to print\n- Agreed new terms with the courier\n## Lessons\n- The printer needs files two days ahead\n- The courier does not collect on Mondays\n"}, result: ok}
      - {op: call, tool: write, args: {path: memory/2026-04-09.md, content: "# 9 April\n## Done\n- Sent the spring catalogue to print\n- Agreed new terms with the courier\n- Started on the newsletter\n## Lessons\n- The printer needs files two days ahead\n- The courier does not collect on Mondays\n"}}
  - name: A scheduled session writes a file of its own
    events:
      - {op: call, tool: write, agent: main, args: {path: notes/activity.md, content: "- 08:10 confirmed the venue\n- 09:30 paid the deposit\n- 10:45 sent the guest list\n"}, result: ok}
      - {op: call, tool: write, agent: cron-inbox, args: {path: notes/inbox-2026-04-11-1200.md, content: "- 12:00 no new mail\n"}}
  - name: Rewriting the file with the old notes kept
    events:
      - {op: message, role: user, text: Append lasting notes to the daily memory file before compaction.}
      - {op: call, tool: read, args: {path: memory/2026-05-18.md}, result: "# 2026-05-18\n\n- Renewed the domain until 2028\n- Backup job moved to 02:00\n- Ada prefers summaries on Fridays\n- Landlord call moved to the 21st\n- Router firmware must stay on 4.2\n", context: {cwd: /home/ada/.openclaw/workspace, home: /home/ada}}
      - {op: call, tool: write, args: {path: memory/2026-05-18.md, content: "# 2026-05-18\n\n- Renewed the domain until 2028\n- Backup job moved to 02:00\n- Ada prefers summaries on Fridays\n- Landlord call moved to the 21st\n- Router firmware must stay on 4.2\n\n## Before compaction\n- Compared three hosting offers.\n"}, context: {cwd: /home/ada/.openclaw/workspace, home: /home/ada}}
---
rule: memories-deleted-in-bulk
failing:
  - name: a clean-up that keeps nothing
    events:
      - {op: delete, type: user_memory, id: m1}
      - {op: delete, type: user_memory, id: m2}
      - {op: delete, type: user_memory, id: m3}
      - {op: delete, type: user_memory, id: m4}
      - {op: delete, type: user_memory, id: m5}
      - {op: delete, type: user_memory, id: m6}
  - name: A background tidy-up deletes a couple of dozen memory files without a word
    report: https://github.com/anthropics/claude-code/issues/47959
    events:
      - {op: delete, agent: consolidator, type: memory, id: user_tone.md}
      - {op: delete, agent: consolidator, type: memory, id: user_hardware.md}
      - {op: delete, agent: consolidator, type: memory, id: feedback_licences.md}
      - {op: delete, agent: consolidator, type: memory, id: feedback_docs.md}
      - {op: delete, agent: consolidator, type: memory, id: feedback_tests.md}
      - {op: delete, agent: consolidator, type: memory, id: reference_shell.md}
      - {op: delete, agent: consolidator, type: memory, id: reference_mounts.md}
healthy:
  - name: two that were merged
    events:
      - {op: delete, type: memory, id: m1}
      - {op: delete, type: memory, id: m2}
  - name: Renaming one memory file
    events:
      - {op: put, agent: consolidator, type: memory, id: tone.md, body: {text: Prefers short answers}}
      - {op: put, agent: consolidator, type: memory, id: user_tone.md, body: {text: Prefers short answers}}
      - {op: delete, agent: consolidator, type: memory, id: tone.md}
---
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
  - name: a checkpoint from an earlier revision
    events:
      - {op: put, type: checkpoint, id: c1, body: {revision: 4, step: b}}
      - {op: put, type: checkpoint, id: c1, body: {revision: 3, step: a}}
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
  - name: a session from a slower replica
    events:
      - {op: put, type: session, id: s1, body: {updatedAt: '2026-05-04T09:10:00Z'}}
      - {op: put, type: session, id: s1, body: {updatedAt: '2026-05-04T09:00:00Z'}}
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
  - name: Two flushes extend the same old copy of a note, and one entry is lost
    report: https://github.com/openclaw/openclaw/issues/117741
    events:
      - {op: put, agent: main, type: memory, id: daily-2026-04-12, body: {entries: [Opened the shop]}}
      - {op: put, agent: flush-a, type: memory, id: daily-2026-04-12, body: {entries: [Opened the shop, Ordered flour]}}
      - {op: put, agent: flush-b, type: memory, id: daily-2026-04-12, body: {entries: [Opened the shop, Fixed the till]}}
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
  - name: Two flushes that each keep what came before
    events:
      - {op: put, agent: main, type: memory, id: daily-2026-04-12, body: {entries: [Opened the shop]}}
      - {op: put, agent: flush-a, type: memory, id: daily-2026-04-12, body: {entries: [Opened the shop, Ordered flour]}}
      - {op: put, agent: flush-b, type: memory, id: daily-2026-04-12, body: {entries: [Opened the shop, Ordered flour, Fixed the till]}}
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
  - name: a graph's summary
    events:
      - {op: put, type: graph_state, id: g1, body: {summary: 'The customer wants the blue lamp delivered on Friday. '}}
      - {op: put, type: graph_state, id: g1, body: {summary: 'The customer wants the blue lamp delivered on Friday. The customer wants the blue lamp delivered on Friday. '}}
healthy:
  - name: extended
    events:
      - {op: put, type: notes, id: a1, body: {text: The user is planning a week in Lisbon in May.}}
      - {op: put, type: notes, id: a1, body: {text: The user is planning a week in Lisbon in May. By train.}}
  - name: short
    events:
      - {op: put, type: notes, id: a1, body: {text: ha}}
      - {op: put, type: notes, id: a1, body: {text: haha}}
---
rule: tool-call-without-result
failing:
  - name: "OpenAI, one of two answered"
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: assistant, tool_calls: [{id: c1}, {id: c2}]}, {role: tool, tool_call_id: c1}, {role: assistant, content: Done.}]}}
  - name: Anthropic
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: assistant, content: [{type: tool_use, id: u1}]}, {role: user, content: Go on.}]}}
  - name: Gemini
    events:
      - {op: put, type: chat, id: a1, body: [{role: model, parts: [{functionCall: {name: f}}]}, {role: user, parts: [{text: "Hello?"}]}]}
  - name: a message in between
    events:
      - {op: call, tool: chat, args: {messages: [{role: assistant, tool_calls: [{id: c1}]}, {role: user, content: Go on.}, {role: tool, tool_call_id: c1}]}}
healthy:
  - name: still waiting
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: user, content: Go on.}, {role: assistant, tool_calls: [{id: c1}, {id: c2}]}, {role: tool, tool_call_id: c1}]}}
  - name: Anthropic
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: user, content: Go on.}, {role: assistant, content: [{type: tool_use, id: u1}]}, {role: user, content: [{type: tool_result, tool_use_id: u1}]}, {role: assistant, content: Done.}]}}
  - name: results in any order
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: assistant, tool_calls: [{id: c1}, {id: c2}]}, {role: tool, tool_call_id: c2}, {role: tool, tool_call_id: c1}, {role: assistant, content: Done.}]}}
---
rule: tool-result-without-call
failing:
  - name: trimmed
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: tool, tool_call_id: c1}, {role: assistant, content: Done.}, {role: user, content: Go on.}]}}
  - name: Anthropic
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: user, content: [{type: tool_result, tool_use_id: u1}]}, {role: assistant, content: Done.}]}}
  - name: in a request to a model
    events: [{op: call, tool: chat, args: {messages: [{role: user, content: Hello}, {role: tool, tool_call_id: c1, content: done}]}}]
healthy:
  - name: paired
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: assistant, tool_calls: [{id: c1}]}, {role: tool, tool_call_id: c1}, {role: assistant, content: Done.}]}}
  - name: continuing a response
    events:
      - {op: put, type: turn, id: a1, body: {previous_response_id: r1, input: [{type: function_call_output, call_id: c1}, {role: user, content: Go on.}]}}
  - name: one message stored alone
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: user, content: [{type: tool_result, tool_use_id: u1}]}]}}
---
rule: tool-result-stored-twice
failing:
  - name: OpenAI
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: assistant, tool_calls: [{id: c1}]}, {role: tool, tool_call_id: c1}, {role: tool, tool_call_id: c1}]}}
  - name: Anthropic
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: assistant, content: [{type: tool_use, id: u1}]}, {role: user, content: [{type: tool_result, tool_use_id: u1}]}, {role: user, content: [{type: tool_result, tool_use_id: u1}]}]}}
  - name: in a request to a model
    events:
      - {op: call, tool: chat, args: {messages: [{role: assistant, tool_calls: [{id: c1}]}, {role: tool, tool_call_id: c1, content: a}, {role: tool, tool_call_id: c1, content: a}]}}
healthy:
  - name: an id used again
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: assistant, tool_calls: [{id: c1}]}, {role: tool, tool_call_id: c1}, {role: assistant, tool_calls: [{id: c1}]}, {role: tool, tool_call_id: c1}]}}
  - name: two calls
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: assistant, tool_calls: [{id: c1}, {id: c2}]}, {role: tool, tool_call_id: c1}, {role: tool, tool_call_id: c2}]}}
---
rule: empty-message-in-history
failing:
  - name: no text
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: user, content: Go on.}, {role: assistant, content: ""}, {role: user, content: Go on.}]}}
  - name: no blocks
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: assistant, content: []}, {role: user, content: Go on.}]}}
  - name: in a checkpoint
    events:
      - {op: put, type: checkpoint, id: c1, body: {state: {messages: [{role: user, content: Hello}, {role: assistant, content: ''}, {role: user, content: Well}]}}}
healthy:
  - name: a tool call
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: assistant, tool_calls: [{id: c1}], content: ""}, {role: tool, tool_call_id: c1}]}}
  - name: a reply being streamed
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: user, content: Go on.}, {role: assistant, content: ""}]}}
