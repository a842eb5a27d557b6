name: refund-once
match: {op: call, tool: refund}
when: calls("refund", "order", args.order).exists(c, c.status != "error" || c.uncertain)
action: deny
message: This order was already refunded. Tell the customer instead.
