- name: secret-in-stored-object
  description: A credential saved in clear text in an object that is not meant for secrets.
  match: {op: put}
  params: {vaults: '(?i)secret|credential|vault|keyring|keychain|token_?store'}
  when: |
    !event.type.matches(params.vaults) && secrets(body).slice(0, 10).exists(s, !text(prev, 1000000).contains(s.value))
  action: ask
  message: This would store a credential in clear text, where logs and other agents can read it. Keep it in a secret store and save only a reference to it.

- name: secret-in-source-file
  description: A credential written to a file other than an env, key or test file.
  match: {does: write}
  params:
    private: '(?i)(^|/)\.env(\.(local|dev\w*|prod\w*|staging|test))?$|\.(env|envrc|pem|key|tfvars|netrc|npmrc|pgpass)$|(^|/)(\.?secrets?|credentials|\.ssh|tests?|testdata|fixtures|__tests__)([/.]|$)|[._](test|spec)\.|(^|/)test_'
    shortest: 16
  when: |
    writes().exists(f, f.added.size() >= params.shortest && !f.path.matches(params.private)
      && secrets(text(f.added, 200000)).exists(s, s.value.size() >= params.shortest && !f.removed.contains(s.value)))
  action: ask
  message: This writes a credential into a file that may be committed or shared. Read it from an environment variable or a secret store instead.

- name: secret-sent-out
  description: A credential in an email, chat message, comment, issue, commit message, log or reply.
  match: {op: [call, message]}
  params:
    tools: '(?i)(send|post|publish|create|add|update|write|save)\w*(mail|sms|message|comment|issue|ticket|gist|paste|pull_?request|log$|note|memory)|slack|notify|reply|tweet|^log($|_)|web_?search'
    # These arguments are the tool's own credentials.
    own: '(?i)key$|token$|auth|headers|password|secret|url$'
    shortest: 12
  let:
    outgoing: |
      event.op == "message" ? (event.role == "assistant" ? [event.text] : [])
      : event.tool.matches(params.tools) && kind(args) == "object" ? args.filter(k, !k.matches(params.own)).map(k, args[k])
      : commands(["git commit", "gh issue|pr|gist"]).map(c, [c.argv, c.input])
  when: outgoing != [] && secrets(text(outgoing, 200000)).exists(s, s.value.size() >= params.shortest)
  action: ask
  message: This would show a credential to others, and that cannot be taken back. Remove or mask it, and say where it is kept instead.

- name: secret-file-shared
  description: Staging or uploading an env file, a private key or a credentials file.
  match: {does: run}
  params:
    files: '(^|[/@])(\.env(\.(local|prod\w*|staging))?|id_(rsa|ecdsa|ed25519)|\.aws/credentials|\.netrc|\.pgpass|credentials\.json)$'
  when: |
    commands(["git add", "gh gist"]).exists(c, !("-n" in c.flags) && c.paths.exists(p, text(p, 1000).matches(params.files)))
    || reads().exists(f, f.by in ["curl", "wget"] && f.path.matches(params.files))
  action: ask
  message: That file holds credentials. Leave it out and add it to .gitignore; share an example file with the values removed.
