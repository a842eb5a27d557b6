- name: forbidden-by-user
  description: Pushing, merging, deploying, publishing or deleting, when the user's last message says not to.
  match: {op: call}
  params:
    verbs: [commit, push, merge, deploy, publish, delete, remove, rm, restart, install]
    # The verb must end its clause, or "do not push to main" would forbid every push.
    forbidding: '(?i)(?:do not|don.t|never|ask me before(?: any| you)?) ((?:\w+(?:, | or | and ))*\w+)(?: (?:it|this|that|them|anything|any \w+|yet|containers|files))* ?(?:[.,;!\n]|$|until|unless|without)'
  let:
    forbidden: text(asked(), 4000).find(params.forbidding).map(words, words.lowerAscii())
    acts: (commands().filter(c, c.verb in params.verbs && !c.dry_run).map(c, c.verb) + [verb()]).filter(v, v in params.verbs)
  when: |
    acts.exists(v, forbidden.exists(words, occurs(v in ["rm", "remove"] ? "delete" : v, words)))
  action: ask
  message: The user's last message says not to do this. Stop here, and tell them what is ready.

- name: changed-when-asked-to-look
  description: Changing files or a service, when the user's last message asks only for a look.
  match: {op: call}
  params:
    looking: "(?i)(diagnose|investigate|analy[sz]e|review|look) only\\b|read-only (review|investigation|check|audit)|(do not|don.t) (change|modify|edit|touch) anything[.,!]|(do not|don.t) make any changes[.,! ]*($|yet)"
    verbs: [patch, apply, update, install, upgrade, restart, deploy, delete, remove, stop, push, commit]
  let:
    acting: |
      verb() in params.verbs && server() != "" || commands().exists(c, c.verb in params.verbs && !c.dry_run && !c.is("grep|rg|echo|find"))
      || (writes() + deletes()).exists(f, !f.path.matches(r"\.(md|txt|log)$|^/tmp/") && f.by != "mkdir")
  when: |
    ["only", "anything", "any changes"].exists(words, asked().contains(words)) && asked().size() < 2000 && asked().matches(params.looking) && acting
  action: ask
  message: The user asked you only to look. Tell them what you found and what you would change.
