name: one-certificate
match: {op: call, tool: book_reservation}
let:
  certificates: args.payment_methods.filter(p, p.payment_id.startsWith("certificate"))
when: certificates.size() > 1
action: deny
message: A booking may use only one travel certificate. Pay the rest by card or gift card.
