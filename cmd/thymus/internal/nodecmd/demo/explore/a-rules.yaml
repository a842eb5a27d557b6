- name: cancel-shipped
  match: {op: call, tool: cancel_order}
  when: calls("get_order").exists(c, c.args.order == args.order && c.result.status == "shipped")
  action: deny
  message: This order has shipped, so it cannot be cancelled. Offer a return instead.
- name: coupon-ceiling
  match: {op: call, tool: issue_coupon}
  when: args.percent > 30
  action: deny
  message: A coupon may take off 30 percent at most.
