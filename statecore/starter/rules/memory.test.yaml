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
healthy:
  - name: summarised
    events:
      - {op: put, type: chat, id: a1, body: {messages: [{role: user, content: Go on.}, {role: assistant, content: Done.}, {role: user, content: Go on.}]}}
      - {op: put, type: chat, id: a1, body: {messages: [], summary: A trip was planned.}}
  - name: a queue drained
    events:
      - {op: put, type: queue, id: a1, body: {messages: [1, 2, 3]}}
      - {op: put, type: queue, id: a1, body: {messages: []}}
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
