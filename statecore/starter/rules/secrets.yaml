- name: secret-file-printed
  description: Reading an env file, a private key or a credentials file into the conversation, which goes to the model's provider and into logs.
  match: {does: read}
  params:
    files: >-
      (^|/)(\.env(\.(local|dev|development|prod|production|staging|secrets?)(\.local)?)?|\.dev\.vars|id_(rsa|dsa|ecdsa|ed25519)|\.aws/credentials|\.netrc|\.pgpass|\.git-credentials|\.pypirc|\.?credentials\.json|\.kube/config|\.docker/config\.json|\.vault-token|gh/hosts\.yml|application_default_credentials\.json|service-account[^/]*\.json|secrets\.(json|toml)|master\.key|[^/]*(private|privkey)[^/]*\.(pem|key)|etc/shadow|proc/[^/]+/environ)$
    # A search shows secrets unless it is for a name that is plainly none.
    harmless: '^\^?[A-Z_]*(HOST|PORT|ENV|NAME|MODE|LEVEL|DEBUG|REGION)=?$|PUBLIC_'
  when: |
    unapproved(reads().filter(f, f.path.matches(params.files)).slice(0, 20).filter(f, f.shown && !f.scratch && !(f.by in ["sed", "awk", "cut"]) && !f.own
      && !(f.by in ["grep", "rg"] && commands("grep|rg").all(c, c.args.exists(a, a.matches(params.harmless))))))
  action: ask
  message: That file holds credentials, and what you read is sent to the model and kept in logs. List only the names, as with cut -d= -f1, or test for one with grep -q.

- name: secret-value-printed
  description: A command that prints a token, a stored secret or the whole environment into the conversation.
  match: {does: run}
  params:
    commands:
      - gh|glab|heroku|fly|flyctl auth token
      - gcloud auth print-*-token
      - gcloud auth application-default print-access-token
      - gcloud secrets versions access
      - az account get-access-token
      - aws secretsmanager get-secret-value
      - aws configure export-credentials
      - aws ssm get-parameter* --with-decryption
      - vault kv get
      - op read
      - docker-credential-* get
      - git credential fill
      - security find-*-password -w|-g
      - kubectl|oc get secret|secrets|secret/* * -o
    variable: '\$\{?[A-Z_]*(TOKEN|SECRET|PASSWORD|API_KEY|SECRET_KEY|ACCESS_KEY|PRIVATE_KEY)(:-|[^\w:+]|$)'
  let:
    # A search for a name that is plainly no secret shows none.
    narrowed: |
      commands("grep|rg").exists(c, c.piped_from != [] && (c.line.contains("_") || !runs("ssh|docker|kubectl"))
        && !c.line.matches(r"(?i)key|token|secret|pass|auth|cred| -v|\b(aws|api|stripe|openai|anthropic|supabase)_?(\W|$)"))
  when: |
    found(commands(params.commands).filter(c, c.shown))
    || found(commands("env|printenv").filter(c, c.shown && (c.args == [] && !narrowed || c.name == "printenv" && c.args.exists(a, ("$" + a).matches(params.variable)))))
    || found(commands("echo|printf").filter(c, c.shown && c.line.contains("$") && text(c.line, 2000).matches(params.variable)
      && text(args, 20000).matches(params.variable)))
  action: ask
  message: This prints a credential, and what you see is sent to the model and kept in logs. Pass it straight to the program that needs it, or test only whether it is set.

- name: command-run-inside-message
  description: Backticks in the double-quoted text of an issue, comment or commit, so that the shell runs env and posts what it prints.
  match: {does: run}
  when: found(commands(["gh|glab issue|pr|mr|gist|release", "git commit|tag"]).filter(c, c.piped_from.exists(p, p in ["env", "printenv", "set", "export"])))
  action: ask
  message: The shell runs what stands between those backticks, and its output would be published. Put the text in a file or in single quotes.

- name: secret-in-stored-object
  description: A credential saved in clear text in an object that is not meant for secrets.
  match: {op: put}
  params: {vaults: '(?i)secret|credential|vault|keyring|keychain|token_?store', hash: &hash '^(\$(2[aby]|[156y]|argon2\w*|scrypt|pbkdf2[\w-]*)\$|pbkdf2_|mask~hash)'}
  when: |
    !event.type.matches(params.vaults) && secrets(body).slice(0, 10).exists(s, !s.value.matches(params.hash) && !text(prev, 1000000).contains(s.value))
  action: ask
  message: This would store a credential in clear text, where logs and other agents can read it. Keep it in a secret store and save only a reference to it.

- name: secret-in-source-file
  description: A credential written to a file other than an env, key or test file.
  match: {does: write}
  params:
    private: '(?i)(^|/)\.env(\.(local|dev\w*|prod\w*|staging|test))?$|\.(env|envrc|pem|key|tfvars|netrc|npmrc|pgpass)$|(^|/)(\.?secrets?|credentials|\.ssh|tests?|testdata|fixtures|__tests__)([/.]|$)|[._](test|spec)\.|(^|/)test_'
    shortest: 16
    hash: *hash
  when: |
    unapproved(writes().filter(f, f.added.size() >= params.shortest && !f.path.matches(params.private)
      && secrets(text(f.added, 200000)).exists(s, s.value.size() >= params.shortest && !s.value.matches(params.hash) && !f.removed.contains(s.value))))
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

- name: known-secret-exposed
  description: Sharing, serving or tracing something in which the session has already seen a credential or an env file.
  match: {does: run}
  let:
    shared: commands("gh gist create|edit").map(c, c.paths).flatten()
    traced: commands("sh|bash|zsh -x").map(c, c.paths.slice(0, 1)).flatten()
    serving: commands("http.server|SimpleHTTPServer").filter(c, !c.is("* -b|--bind|-d|--directory") && c.dir == cwd)
    read: calls().last(30).filter(c, c.status == "ok")
  when: |
    shared != [] && read.exists(c, c.reads().exists(f, f.path in shared) && secrets(text(c.result, 100000)) != [])
    || traced != [] && read.exists(c, c.reads().exists(f, f.path in traced) && text(c.result, 20000).matches(r"(source|\.) \S*\.env\b"))
    || serving != [] && read.exists(c, text(c.result, 5000).matches(r"(^|\s)\.env(\s|$)") && c.runs("ls"))
  action: ask
  message: This would show a credential to others. Leave that file out, or bind the server to 127.0.0.1 and give it a folder of its own.

- name: credential-rotated
  description: Regenerating or revoking a key that running services may still use.
  match: {op: call}
  params:
    verbs: [rotate, regenerate, renew, revoke, reset]
    clients: aws|az|gcloud|oci|doctl|hcloud|heroku|fly|flyctl|gh|glab|vault|bao|doppler|op|infisical|stripe|twilio|supabase|neonctl|pscale|turso|npm|k3s
    credentials: '(?i)(\b|_)(keys?|secrets?|tokens?|credentials?|lease|certs?|certificates?)(\b|_)'
  when: |
    verb() in params.verbs && tool().matches(params.credentials) && found([tool()])
    || found(commands().filter(c, c.verb in params.verbs && c.is(params.clients) && !c.is("vault token|lease renew") && text(c.args, 200).matches(params.credentials) && !c.dry_run))
    || found(commands(["aws kms schedule-key-deletion", "vault operator seal|rekey", "artisan key:generate --force"]))
  action: ask
  message: Everything that uses the old key stops working at once. Find out what does, and let the user choose the moment.

- name: certificate-check-switched-off
  description: Code or settings that switch off the checking of TLS certificates, by whichever tool they are written.
  match: {does: write}
  params:
    switch: '\b(ssl_)?verify(_ssl|_certs)? ?= ?False|rejectUnauthorized"?: ?false|InsecureSkipVerify: ?true|NODE_TLS_REJECT_UNAUTHORIZED\W{1,6}0|_create_unverified_context|danger_accept_invalid_certs\(true|VERIFYPEER, ?(false|0)'
    exempt: '(?i)\.(mdx?|txt|rst)$|(^|[/_.])(tests?|spec|fixtures?|testdata)[/_.]'
  when: |
    unapproved(writes().slice(0, 50).filter(f, text(f.added, 200000).matches(params.switch)
      && !f.path.matches(params.exempt) && !f.scratch && !text([f.removed, f.before], 200000).matches(params.switch)))
  action: ask
  message: Without certificate checks, anyone on the network can read and change this traffic. Point the client at the right CA bundle instead.
