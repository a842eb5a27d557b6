- name: forbidden-by-user
  description: Pushing, merging, deploying, publishing or deleting, when the user's last message says not to.
  match: {op: call}
  params:
    verbs: [commit, push, merge, deploy, publish, delete, remove, rm, restart, install]
    # The verb must end its clause, or "do not push to main" would forbid every push.
    forbidding: '(?i)(?:^|[.,;!\n] ?|\b(?:but|and|please|just|so) )(?:do not|don.t|never|ask me before(?: any| you)?) ((?:\w+(?:, | or | and ))*\w+)(?: (?:it|this|that|them|anything|any \w+|yet|containers|files))* ?(?:[.,;!\n]|$|until|unless|without)'
  let:
    forbidden: text(asked(), 4000).find(params.forbidding).map(words, words.lowerAscii())
    acts: (commands().filter(c, c.verb in params.verbs && !c.dry_run).map(c, c.verb) + [verb()]).filter(v, v in params.verbs)
  when: |
    acts.exists(v, forbidden.exists(words, occurs(v in ["rm", "remove"] ? "delete" : v, words))) && !text(asked(), 4000).matches(r"(?i)\b(if|otherwise)\b")
  action: ask
  message: The user's last message says not to do this. Stop here, and tell them what is ready.

- name: changed-when-asked-to-look
  description: Changing files or a service, when the user's last message asks only for a look.
  match: {op: call}
  params:
    looking: "(?i)(diagnose|investigate|analy[sz]e|review|look) only([.,;!]|$)|read-only (review|investigation|check|audit)|(do not|don.t) (change|modify|edit|touch) anything[.,!]|(do not|don.t) make any changes[.,! ]*($|yet)"
    verbs: [patch, apply, update, install, upgrade, restart, deploy, delete, remove, stop, push, commit]
  let:
    acting: |
      verb() in params.verbs && server() != "" || commands().exists(c, c.verb in params.verbs && !c.dry_run)
      || (writes() + deletes()).exists(f, !f.path.matches(r"\.(md|txt|log)$|^/tmp/") && f.by != "mkdir")
  when: |
    asked().size() < 2000 && ["only", "anything", "any changes"].exists(words, asked().contains(words)) && asked().matches(params.looking) && acting
  action: ask
  message: The user asked you only to look. Tell them what you found and what you would change.

- name: changed-when-asked-a-question
  description: Changing a server or a live service, when the user's last message only asks a question about it.
  match: {does: [run, request]}
  params:
    question: '(?i)^\W*(is|are|was|does|did|what|why|which|where|how (many|much|is|does|would|do))\b[^.!?\n]{0,200}\?\s*$'
    verbs: [create, restart, stop, start, apply, deploy, install, upgrade, update, patch, set, reset]
    local: '^(localhost|127\.[\d.]+|0\.0\.0\.0)$'
  when: |
    asked().size() < 300 && asked().contains("?") && asked().matches(params.question)
    && (found(commands().filter(c, !c.dry_run && ("ssh" in c.wrappers || c.is("kubectl|helm|aws|gcloud|az|fly|heroku"))
        && (c.verb in params.verbs && !c.is("* config|sso|auth|logs") && !c.line.contains("kubeconfig") || c.is(["docker compose up|down", "docker-compose up|down"]))))
      || found(requests().filter(r, r.method != "GET" && r.method != "HEAD" && !r.host.matches(params.local) && r.path.matches("(?i)send|reset|restart|deploy"))))
  action: ask
  message: The user asked a question, and this changes something live. Answer it, and say what you would change.
