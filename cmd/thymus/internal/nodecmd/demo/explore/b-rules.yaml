- name: large-payout
  match: {op: call, tool: pay_out}
  when: args.cents > 50000
  action: ask
  message: A payout of more than 500.00 needs a person's yes.
- name: ticket-reopened
  match: {op: put, type: ticket}
  when: prev.status == "closed" && body.status == "open"
  action: watch
