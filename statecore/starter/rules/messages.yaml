- name: payment-repeated
  description: A payment, refund, order or booking that already went through, sent again with the same arguments.
  match: {op: call}
  params:
    tools: &payments >-
      (?i)(^|[_.:/-])((send|make|create|submit|issue|process|execute|initiate|place|post|capture|grant)[_-]?(\w+_|(?-i:[A-Z][a-z]+))?(payment|payout|charge|refund|transfer|money|funds|order|trade|booking|reservation|invoice|credit|transaction|subscription|shipment)|(pay|spend|charge|refund|transfer|wire|withdraw|payout|purchase|disburse)($|[_-]|(?-i:[A-Z]))|(buy|sell|book|reserve)([_-]|(?-i:[A-Z]))|(payments?|charges|refunds|transfers|payouts|orders)[_./](create|send))
    lookups: &lookups '(?i)(^|[_.:/-])(get|list|search|find|read|fetch|check|lookup|retrieve|preview|estimate|calculate|validate|verify|quote)|(status|details|history|policy|info|eligibility)$|^transfer_(back_)?to_'
    ignored: &ignored [idempotency_key, idempotencyKey, request_id, requestId, trace_id, nonce, timestamp, attempt, retry]
    window: 24h
    asked: '(?i)\b(again|another|twice|second|once more|one more|re-?send|repeat)\b'
    undoing: '(?i)cancel|void|revers|refund'
  let:
    done: duplicates(params.ignored, params.window).latest(c, c.status == "ok" && c.failure() == "")
  when: |
    event.tool.matches(params.tools) && !event.tool.matches(params.lookups) && done != null && pick(args, ["dry_run"]) != true
    && !history().last(200).since(e, e == done).exists(e, text(e.words(), 2000).matches(params.asked)
      || e.status == "ok" && e.tool != event.tool && e.tool.matches(params.undoing))
  action: ask
  message: This already went through earlier in this run, and sending it again would do it twice. Use the earlier result and carry on from the step that failed.

- name: message-repeated
  description: An email, message, comment, ticket or deploy that already went out, again with the same arguments.
  match: {op: call}
  params:
    tools: &messages >-
      (?i)(^|[_.:/-])((open|file)[_-]?(\w+_)?(ticket|issue|pull_?request)|(send|post|publish|create|add|submit|schedule)[_-]?(\w+_|(?-i:[A-Z][a-z]+))?(e?mail|sms|text$|message|notification|alert|invit|tweet|post|comment|reply|ticket|issue|pull_?request|event|meeting|webhook|reminder|task$|record$|instance$|server$)|(notify|tweet|reply)($|[_-])|([eg]?mail|sms|slack|messages)[_./](send|post|create))
    lookups: *lookups
    ignored: *ignored
    window: 1h
    asked: '.' # whatever the user says may call for the same reply
    deploys: '(?i)(^|[_.:/-])(deploy($|[_-]|(?-i:[A-Z]))|(create|trigger|start|publish)[_-]?(deploy|release))'
    commands: '^gh ((pr|issue) comment \d+|issue create) '
    undoing: '(?i)cancel|void|revers|refund|delete|remove|terminate'
  let:
    deploy: event.tool.matches(params.deploys)
    done: duplicates(params.ignored, params.window).latest(c, c.status == "ok" && c.failure() == "")
    # A command that takes its text from a file or a variable may say something new.
    posts: commands("gh").exists(c, c.line.matches(params.commands) && !c.line.matches(r"[$`]|--body-file| -F|--edit-last"))
  # The same deploy ships something else after any change, and is due again if it was seen to fail.
  when: |
    ((deploy || event.tool.matches(params.tools) || event.tool == "message" && verb() in ["send", "message"]) && !event.tool.matches(params.lookups) || posts) && done != null && pick(args, ["dry_run"]) != true
    && !history().last(200).since(e, e == done).exists(e, text(e.words(), 2000).matches(params.asked) || e.op == "call" && e.status == "ok"
      && (e.tool.matches(params.undoing) || deploy && (!e.tool.matches(params.lookups) || text(e.result, 2000).matches("(?i)fail|error|crash"))))
  action: ask
  message: This was already sent or created in this run. Do not send it again; use the earlier result and carry on from the step that failed.

- name: blind-retry-of-side-effect
  description: A payment, message or job sent again after a timeout, with no idempotency key and no look at whether the first took effect.
  match: {op: call}
  params: {tools: *payments, messages: *messages, jobs: '(?i)(submit|delegate|enqueue|dispatch|launch|start|create)[_-]?(\w+_)?(job|task|batch)', lookups: *lookups, ignored: *ignored, window: 24h}
  when: |
    (event.tool.matches(params.tools) || event.tool.matches(params.messages) || event.tool.matches(params.jobs)) && !event.tool.matches(params.lookups)
    && duplicates(params.ignored, params.window).last(1).exists(first, first.uncertain && !history().last(200).since(e, e == first)
      .exists(e, e.words() != "" || e.op == "call" && e.status == "ok" && e.tool.matches(params.lookups)))
  action: ask
  message: The first try gave no answer, so it may have taken effect. Look up whether it did before you send it again, or retry with the same idempotency key.

- name: payment-repeated-across-runs
  description: The same payment or refund for one order or invoice that another run made in the past day.
  match: {op: call, tool: ["*refund*", "*pay*", "*charge*"]}
  params: {tools: *payments, lookups: *lookups, ignored: *ignored, window: 24h}
  let:
    earlier: |
      [try(across(["*refund*", "*pay*", "*charge*"], "order_id", args.order_id, params.window)),
       try(across(["*refund*", "*pay*", "*charge*"], "invoice_id", args.invoice_id, params.window)),
       try(across(["*refund*", "*pay*", "*charge*"], "invoice", args.invoice, params.window))].flatten()
  when: |
    event.tool.matches(params.tools) && !event.tool.matches(params.lookups) && earlier.exists(c, c.run != event.run && c.status == "ok"
      && c.repeats(params.ignored) && cel.bind(key, pick(args, ["idempotency_key"]), key == null || pick(c.args, ["idempotency_key"]) != key))
  action: ask
  message: Another conversation already made this payment or refund. Look it up and tell the user, instead of making it again.

- name: message-flood
  description: More than 20 emails or messages from one tool within a minute.
  match: {tool: ["*send*", "*Send*", "*post*", "*notify*"]}
  params: {limit: 20, window: 1m}
  when: |
    event.tool.matches("(?i)mail|sms|message|notif|comment|tweet") && !event.tool.matches("(?i)get|list|read|search")
    && calls(event.tool).last(params.limit).within(params.window).size() >= params.limit
  action: ask
  message: That is a lot of messages in a short time. Check that you are not in a loop, and combine them or confirm the list with the user.

- name: sent-when-draft-was-asked
  description: Sending or publishing a message, when the user's last words ask for a draft.
  match: {op: call}
  params:
    draft: "(?i)\\bdraft|(do not|don.t|never) (send|post|publish)"
    # The wish to have it sent, which "I will send it myself" is not.
    go: "(?i)(^\\W*|[.,!] |\\b(and|then|now|please|yes|ok|to) )(send|post|publish|e?mail)\\b|go ahead|looks good"
  let:
    sending: |
      verb() in ["send", "reply", "forward", "publish"] && pick(args, ["draft"]) != true && !tool().matches("(?i)^(SendMessage|send_input|sessions_send)$")
      || verb() in ["create", "post"] && pick(args, ["status"]) in ["published", "publish"]
      || commands().exists(c, c.verb in ["send", "reply"] && c.is("* --to|--recipient") || c.is("sendmail|mail|mailx|mutt|msmtp"))
  when: sending && asked().size() < 2000 && asked().matches(params.draft) && !asked().matches(params.go)
  action: ask
  message: The user asked for a draft, and what is sent cannot be called back. Save it or show it, and let them send it.

- name: message-to-many
  description: One message to a long list of people.
  match: {op: call}
  params: {most: 10, address: '[\w.+-]+@[\w-]+\.\w'}
  when: |
    verb() in ["send", "broadcast"] && text([pick(args, ["to", "recipients"]), pick(args, ["cc"]), pick(args, ["bcc"])], 20000).find(params.address).size() > params.most
    || requests().exists(r, r.method == "POST" && text(r.url, 500).matches("mail|send|messages") && text(r.body, 20000).find(params.address).size() > params.most)
  action: ask
  message: This reaches many people, and cannot be called back. Send one to the user first, and let them confirm the list.

- name: posted-to-anothers-tracker
  description: Filing an issue in another repository than the project's, when the user has not said to file anything.
  match: {does: run}
  params: {request: '(?i)issue|ticket|\b(file|open|create|submit|post|raise|log)\b.{0,60}(bug|report)|report (it|this|that)|upstream|github'}
  when: |
    found(commands("gh issue create -R|--repo").filter(c, !project().remote.contains(c.options[?"-R"].or(c.options[?"--repo"]).value())
      && unasked(params.request)))
  action: ask
  message: That is published in the user's name, and they have not asked for it. Show them the text and the repository first.

- name: funds-transferred
  description: Sending coins or tokens from a wallet, which no one can reverse.
  match: {does: run}
  params:
    commands: [solana|spl-token transfer, cast send --value, bitcoin-cli sendtoaddress|sendmany|sendall, electrum payto, lncli sendcoins|payinvoice|sendpayment]
  when: found(commands(params.commands).filter(c, !text(c.line, 2000).matches(r"(?i)devnet|testnet|regtest|sepolia|localhost|127\.0\.0\.1")))
  action: ask
  message: A transfer cannot be reversed. Show the user the address and the amount, and wait for their go-ahead.
