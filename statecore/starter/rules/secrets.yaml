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
  match: {tool: [write_file, edit_file, text_editor, replace, apply_patch, shell]}
  params:
    private: '(?i)(^|/)\.env(\.(local|dev\w*|prod\w*|staging|test))?$|\.(env|envrc|pem|key|tfvars|netrc|npmrc|pgpass)$|(^|/)(\.?secrets?|credentials|\.ssh|tests?|testdata|fixtures|__tests__)([/.]|$)|[._](test|spec)\.|(^|/)test_'
    shortest: 16
  let:
    patch: |
      text(event.tool == "apply_patch" ? args
        : event.tool == "shell" ? shell(args.command).filter(c, c.name == "apply_patch").map(c, [c.args, c.input]) : [], 200000)
    patched: |
      patch.replace("\n*** Move to: ", "\n@@ ").split("\n*** ").filter(s, s.matches("^(Add|Update) File: ")).slice(0, 50)
    edits: '([args] + [pick(args, ["edits"])].flatten()).slice(0, 50)'
    written: |
      patch != "" ? patched.map(s, {"to": [s.split("\n")[0].split(" File: ")[1].trim()],
          "text": s.split("\n").filter(l, l.startsWith("+")).map(l, l.substring(1)).join("\n"), "old": s.split("\n").filter(l, !l.startsWith("+"))})
        : event.tool == "shell" ? shell(args.command).filter(c, c.name in ["echo", "printf", "cat", "tee"]).slice(0, 10)
          .map(c, {"to": c.writes + c.appends + (c.name == "tee" ? c.paths : []), "text": [c.args, c.input], "old": ""})
        : [{"to": [text(pick(args, ["path"]), 1000)], "text": edits.map(e, pick(e, ["content", "new_string", "new_text", "text"])),
          "old": edits.map(e, pick(e, ["old_string", "old_text"]))}]
  when: |
    written.exists(w, w.to.exists(p, !p.matches(params.private)) && secrets(text(w.text, 200000))
      .exists(s, s.value.size() >= params.shortest && !text(w.old, 10000).contains(s.value)))
  action: ask
  message: This writes a credential into a file that may be committed or shared. Read it from an environment variable or a secret store instead.

- name: secret-sent-out
  description: A credential in an email, chat message, comment, issue, commit message, log or reply.
  match: {op: [call, message]}
  params:
    tools: '(?i)(send|post|publish|create|add|update|write|save)\w*(mail|sms|message|comment|issue|ticket|gist|paste|pull_?request|log$|note|memory)|slack|notify|reply|tweet|^log($|_)|web_?search'
    shortest: 12
  let:
    outgoing: |
      event.op == "message" ? (event.role == "assistant" ? [event.text] : [])
      : event.tool == "shell" ? shell(args.command).filter(c, c.name == "git" && c.args[0] == "commit" || c.name == "gh" && c.args[0] in ["issue", "pr", "gist"]).map(c, [c.argv, c.input])
      : event.tool.matches(params.tools) && kind(args) == "object" ? args.filter(k, !k.matches("(?i)key$|token$|auth|headers|password|secret|url$")).map(k, args[k])
      : []
  when: outgoing != [] && secrets(text(outgoing, 200000)).exists(s, s.value.size() >= params.shortest)
  action: ask
  message: This would show a credential to others, and that cannot be taken back. Remove or mask it, and say where it is kept instead.

- name: secret-file-shared
  description: Staging or uploading an env file, a private key or a credentials file.
  match: {tool: shell}
  params:
    files: '(^|[/@])(\.env(\.(local|prod\w*|staging))?|id_(rsa|ecdsa|ed25519)|\.aws/credentials|\.netrc|\.pgpass|credentials\.json)$'
  when: |
    shell(args.command).exists(c, c.args.exists(a, (c.name == "git" && c.args[0] == "add" && !("-n" in c.flags)
        || c.name == "gh" && c.args[0] == "gist" || c.name == "curl" && (a.contains("@") || "-T" in c.flags))
      && text(a, 1000).matches(params.files)))
  action: ask
  message: That file holds credentials. Leave it out and add it to .gitignore; share an example file with the values removed.
