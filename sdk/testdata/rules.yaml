# The rules that every client's tests run against.
- name: refund-once
  match: {tool: refund}
  when: calls("refund", "order", args.order).exists(c, c.status != "error" || c.uncertain)
  message: This order was already refunded.
- name: small-pages
  match: {tool: list_orders}
  when: args.limit > 100
  action: patch
  patch: [{op: clamp, path: args.limit, max: 100}, {op: drop, path: args.debug}]
- name: ask-to-deploy
  match: {tool: deploy}
  action: ask
  message: A person decides on deployments.
- name: only-what-was-looked-up
  match: {tool: ship}
  when: '!calls("lookup").exists(c, c.status == "ok" && c.result.order == args.order) && !said(args.order)'
  message: Look the order up first.
- name: exact-amount
  match: {tool: pay}
  when: args.cents == 9007199254740993
- name: ask-to-change-policy
  match: {op: put, type: policy}
  action: ask
