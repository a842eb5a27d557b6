name: billing-client-is-generated
match: {does: write}
when: writes().exists(f, f.path.contains("/billingclient/"))
action: deny
message: The billing client is generated. Change api/billing.yaml, and run make client.
