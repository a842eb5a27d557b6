name: refund-once
match: {op: call, tool: refund}
when: calls("refund").exists(c, c.args.order == args.order)
action: deny
message: This order was already refunded. Tell the customer instead.
