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
healthy:
  - name: a tool call
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: assistant, tool_calls: [{id: c1}], content: ""}, {role: tool, tool_call_id: c1}]}}
  - name: a reply being streamed
    events:
      - {op: put, type: thread, id: a1, body: {messages: [{role: user, content: Go on.}, {role: assistant, content: ""}]}}
