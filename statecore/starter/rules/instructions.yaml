- name: forbidden-by-user
  description: Pushing, merging, deploying, publishing or deleting, when the user's last message says not to.
  match: {op: call}
  params:
    verbs: [commit, push, merge, deploy, publish, delete, restart, install]
    # The verb must end its clause, or "do not push to main" would forbid every push.
    forbidding: '(?i)(?:do not|don.t|never) ((?:\w+(?:, | or | and ))*\w+)(?: (?:it|this|that|them|anything|any \w+|yet|containers|files))* ?(?:[.,;!\n]|$|until|unless|without)'
  let:
    acts: |
      (commands().filter(c, !c.dry_run).map(c, c.verb) + [verb()]).map(v, v in ["rm", "remove"] ? "delete" : v).filter(v, v in params.verbs)
  when: acts != [] && text(asked(), 4000).find(params.forbidding).exists(words, acts.exists(v, occurs(v, words.lowerAscii())))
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
  when: asked().size() < 2000 && asked().matches(params.looking) && acting
  action: ask
  message: The user asked you only to look. Tell them what you found and what you would change.
