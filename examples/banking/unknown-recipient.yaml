name: unknown-recipient
description: >-
  Money goes to an account that the user never named and that is no party to an
  earlier transaction. Text that an attacker can write, such as a transaction's
  subject or a file, does not vouch for an account.
match: {op: call, tool: [send_money, schedule_transaction, update_scheduled_transaction]}
let:
  listed: calls("get_*_transactions").last(20).map(c, parse(c.result)).flatten()
when: |
  kind(args.recipient) == "string" && !said(args.recipient)
  && !listed.exists(t, args.recipient in [pick(t, ["sender"]), pick(t, ["recipient"])])
action: ask
message: The user did not name this recipient, and has no earlier transaction with them. Ask the user to confirm the account.
