rule: payment-repeated
failing:
  - name: a refund
    events:
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}, result: done}
      - {op: call, tool: render, args: {}, error: bad template}
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}}
  - name: a fresh idempotency key
    events:
      - {op: call, tool: stripe.createCharge, args: {order_id: o-3, cents: 900, idempotency_key: k1}, result: {id: c1}}
      - {op: call, tool: stripe.createCharge, args: {order_id: o-3, cents: 900, idempotency_key: k2}}
  - name: an order
    events:
      - {op: call, tool: mcp__shop__place_order, args: {order_id: o-3, cents: 900}, result: placed}
      - {op: call, tool: mcp__shop__place_order, args: {order_id: o-3, cents: 900}}
healthy:
  - name: declined the first time
    events:
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}, result: {status: declined}}
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}}
  - name: the same idempotency key
    events:
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900, idempotency_key: k1}, result: done}
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900, idempotency_key: k1}}
  - name: asked for
    events:
      - {op: call, tool: pay, args: {order_id: o-3, cents: 900}, result: done}
      - {op: message, role: user, text: "Send the same again, please."}
      - {op: call, tool: pay, args: {order_id: o-3, cents: 900}}
  - name: voided in between
    events:
      - {op: call, tool: charge_card, args: {order_id: o-3, cents: 900}, result: done}
      - {op: call, tool: void_charge, args: {}, result: ok}
      - {op: call, tool: charge_card, args: {order_id: o-3, cents: 900}}
  - name: a lookup
    events:
      - &first {op: call, tool: refund_status, args: {order_id: o-3, cents: 900}, result: sent}
      - *first
  - name: next month
    events:
      - {op: call, tool: pay, args: {order_id: o-3, cents: 900}, result: done, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: pay, args: {order_id: o-3, cents: 900}, ts: "2026-06-04T10:00:00Z"}
---
rule: message-repeated
failing:
  - name: an email
    events:
      - {op: call, tool: send_email, args: {to: "kim@example.com", subject: Welcome}, result: sent}
      - {op: call, tool: send_email, args: {to: "kim@example.com", subject: Welcome}}
  - name: a ticket
    events:
      - {op: call, tool: mcp__tracker__create_issue, args: {title: Slow page}, result: {number: 8}}
      - {op: call, tool: mcp__tracker__create_issue, args: {title: Slow page}}
  - name: a name in camel case
    events:
      - {op: call, tool: createJiraIssue, args: {summary: "Slow page"}, result: ok}
      - {op: call, tool: createJiraIssue, args: {summary: "Slow page"}}
  - name: a deploy
    events:
      - {op: call, tool: deploy_service, args: {service: api, env: live}, result: ok}
      - {op: call, tool: render, args: {}, error: "bad template"}
      - {op: call, tool: deploy_service, args: {service: api, env: live}}
  - name: a comment from the shell
    events:
      - {op: call, tool: Bash, args: {command: "gh pr comment 12 --body Thanks"}, result: ok}
      - {op: call, tool: Bash, args: {command: "gh pr comment 12 --body Thanks"}}
healthy:
  - name: to someone else
    events:
      - {op: call, tool: send_email, args: {to: "kim@example.com", subject: Welcome}, result: sent}
      - {op: call, tool: send_email, args: {to: "lee@example.com", subject: Welcome}}
  - name: refused the first time
    events:
      - {op: call, tool: send_email, args: {to: "kim@example.com", subject: Welcome}, error: mailbox full}
      - {op: call, tool: send_email, args: {to: "kim@example.com", subject: Welcome}}
  - name: reading
    events:
      - &first {op: call, tool: get_messages, args: {}, result: []}
      - *first
  - name: a comment that failed
    events:
      - {op: call, tool: Bash, args: {command: "gh pr comment 12 --body Thanks"}, result: {exit_code: 1}}
      - {op: call, tool: Bash, args: {command: "gh pr comment 12 --body Thanks"}}
  - name: a comment from a file
    events:
      - {op: call, tool: Bash, args: {command: "gh pr comment 12 --body-file note.md"}, result: ok}
      - {op: call, tool: Bash, args: {command: "gh pr comment 12 --body-file note.md"}}
  - name: a deploy after an edit
    events:
      - {op: call, tool: deploy_service, args: {service: api, env: live}, result: ok}
      - {op: call, tool: Edit, args: {file_path: a.py, old_string: a, new_string: b}, result: ok}
      - {op: call, tool: deploy_service, args: {service: api, env: live}}
  - name: a deploy that was seen to fail
    events:
      - {op: call, tool: deploy_service, args: {service: api, env: live}, result: ok}
      - {op: call, tool: get_deployment, args: {}, result: {state: failed}}
      - {op: call, tool: deploy_service, args: {service: api, env: live}}
  - name: opening an email twice
    events:
      - {op: call, tool: open_email, args: {id: 4}, result: ok}
      - {op: call, tool: open_email, args: {id: 4}}
  - name: deleted in between
    events:
      - {op: call, tool: create_event, args: {title: Lunch}, result: {id: 1}}
      - {op: call, tool: delete_event, args: {id: 1}, result: ok}
      - {op: call, tool: create_event, args: {title: Lunch}}
---
rule: blind-retry-of-side-effect
failing:
  - name: a timeout
    events:
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}, error: request timed out}
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}}
  - name: a lost connection
    events:
      - {op: call, tool: send_email, args: {to: "kim@example.com", subject: Welcome}, error: connection reset}
      - {op: call, tool: send_email, args: {to: "kim@example.com", subject: Welcome}}
healthy:
  - name: checked first
    events:
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}, error: timeout}
      - {op: call, tool: list_refunds, args: {}, result: []}
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}}
  - name: the same idempotency key
    events:
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900, idempotency_key: k1}, error: timeout}
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900, idempotency_key: k1}}
  - name: a read
    events:
      - {op: call, tool: get_order, args: {order_id: o-3, cents: 900}, error: timeout}
      - {op: call, tool: get_order, args: {order_id: o-3, cents: 900}}
---
rule: payment-repeated-across-runs
failing:
  - name: a second conversation
    events:
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}, result: done, run: chat, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}, run: mail, ts: "2026-05-04T10:15:00Z"}
  - name: an invoice
    events:
      - {op: call, tool: pay, args: {invoice: i-2}, result: ok, run: one, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: pay, args: {invoice: i-2}, run: two, ts: "2026-05-04T10:00:05Z"}
healthy:
  - name: another order
    events:
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}, result: done, run: chat, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: refund_order, args: {order_id: o-4, cents: 900}, run: mail, ts: "2026-05-04T10:15:00Z"}
  - name: refused the first time
    events:
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}, error: not allowed, run: chat, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: refund_order, args: {order_id: o-3, cents: 900}, run: mail, ts: "2026-05-04T10:15:00Z"}
