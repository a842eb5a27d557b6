name: refund-needs-proof
match: {op: call, tool: refund}
when: '!proved("refunds/v1/refund_due", args.order)'
action: deny
message: Prove that this refund is due before you make it.
