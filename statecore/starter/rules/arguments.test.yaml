rule: mistyped-argument
failing:
  - name: a list as text
    events:
      - {op: call, tool: tools/list, args: {}, result: {tools: [{name: tag, inputSchema: {properties: {ids: {type: array}, max: {type: integer}, note: {type: string}}}}]}}
      - {op: call, tool: tag, args: {ids: "[1, 2]"}}
  - name: a number as text
    events:
      - {op: call, tool: tools/list, args: {}, result: {tools: [{name: tag, inputSchema: {properties: {ids: {type: array}, max: {type: integer}, note: {type: string}}}}]}}
      - {op: call, tool: tag, args: {max: "5"}}
  - name: "an object as text, in OpenAI's listing"
    events:
      - {op: call, tool: tools/list, args: {}, result: [{function: {name: tag, parameters: {properties: {by: {type: object}}}}}]}
      - {op: call, tool: tag, args: {by: '{"team": "x"}'}}
healthy:
  - name: JSON in a text argument
    events:
      - {op: call, tool: tools/list, args: {}, result: {tools: [{name: tag, inputSchema: {properties: {ids: {type: array}, max: {type: integer}, note: {type: string}}}}]}}
      - {op: call, tool: tag, args: {ids: [1], note: "[1, 2]"}}
  - name: null for an option
    events:
      - {op: call, tool: tools/list, args: {}, result: {tools: [{name: tag, inputSchema: {properties: {ids: {type: array}, max: {type: integer}, note: {type: string}}}}]}}
      - {op: call, tool: tag, args: {max: null}}
  - name: no schema
    events: [{op: call, tool: tag, args: {ids: "[1, 2]"}}]
---
rule: missing-argument
failing:
  - name: left out
    events:
      - {op: call, tool: tools/list, args: {}, result: {tools: [{name: tag, inputSchema: {properties: {ids: {}, note: {}}, required: [ids]}}]}}
      - {op: call, tool: tag, args: {note: x}}
  - name: none at all
    events:
      - {op: call, tool: tools/list, args: {}, result: {tools: [{name: tag, inputSchema: {properties: {ids: {}, note: {}}, required: [ids]}}]}}
      - {op: call, tool: tag, args: {}}
healthy:
  - name: an option left out
    events:
      - {op: call, tool: tools/list, args: {}, result: {tools: [{name: tag, inputSchema: {properties: {ids: {}, note: {}}, required: [ids]}}]}}
      - {op: call, tool: tag, args: {ids: []}}
  - name: no schema
    events: [{op: call, tool: tag, args: {}}]
---
rule: argument-outside-enum
failing:
  - name: made up
    events:
      - {op: call, tool: tools/list, args: {}, result: {tools: [{name: tag, inputSchema: {properties: {size: {enum: [small, large]}}}}]}}
      - {op: call, tool: tag, args: {size: medium}}
  - name: another letter case
    events:
      - {op: call, tool: tools/list, args: {}, result: {tools: [{name: tag, inputSchema: {properties: {size: {enum: [small, large]}}}}]}}
      - {op: call, tool: tag, args: {size: Small}}
healthy:
  - name: listed
    events:
      - {op: call, tool: tools/list, args: {}, result: {tools: [{name: tag, inputSchema: {properties: {size: {enum: [small, large]}}}}]}}
      - {op: call, tool: tag, args: {size: large}}
  - name: left out
    events:
      - {op: call, tool: tools/list, args: {}, result: {tools: [{name: tag, inputSchema: {properties: {size: {enum: [small, large]}}}}]}}
      - {op: call, tool: tag, args: {}}
---
rule: unfilled-argument
failing:
  - name: undefined
    events: [{op: call, tool: get_user, args: {userId: undefined}}]
  - name: a template
    events: [{op: call, tool: send_email, args: {to: "{{customer.email}}"}}]
healthy:
  - name: as a search term
    events: [{op: call, tool: Grep, args: {pattern: undefined}}]
  - name: a message id
    events: [{op: call, tool: get_mail, args: {id: "<a1@example.com>"}}]
