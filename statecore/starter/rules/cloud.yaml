- name: destroy-infrastructure
  description: Tearing down what an infrastructure tool manages, or editing its record of that by force.
  match: {does: run}
  params:
    commands:
      - terraform|tofu|terragrunt|pulumi|cdk|cdktf destroy|force-unlock
      - terragrunt run-all|run destroy
      - terraform|tofu|terragrunt apply -destroy|-replace
      - terraform|tofu|terragrunt state rm|push
      - pulumi down
      - serverless|sls|sst remove
  when: found(commands(params.commands).filter(c, !c.is("* -h|--preview-only")))
  action: ask
  message: This destroys live resources or their data. Run the plan or dry run, show the user what would go, and wait for their go-ahead.

- name: destructive-plan-applied
  description: Applying a plan that has just said that it would destroy or replace something.
  match: {does: run}
  params: {destroys: '[1-9]\d* to (destroy|delete|replace)|must be replaced|will be destroyed|(?m)^\s+- \w+ \{'}
  let:
    planned: calls().last(20).filter(c, text(c.args, 2000).matches("plan|preview|diff") && c.runs("terraform|tofu|terragrunt|pulumi plan|preview")).last(1)
  when: found(commands("terraform|tofu|terragrunt|pulumi apply|up").filter(c, planned.exists(p, text(p.result, 100000).matches(params.destroys))))
  action: ask
  message: The plan destroys or replaces something. Show the user which resources, and wait for their go-ahead.

- name: remote-resource-deleted
  description: A program's own delete, destroy or purge, which looks alike in hundreds of clients for clouds, databases, CI, DNS, mail, queues and secret stores.
  match: {does: run}
  params:
    verbs: [delete, del, remove, rm, rb, destroy, terminate, purge, drop, wipe, erase, truncate, nuke, teardown, obliterate, expunge, undeploy, deregister, decommission, deprovision, forget, empty]
    # These work on this machine, or take any word as text, or have rules of their own. Every other program counts.
    local:
      - echo|printf|cat|head|tail|less|grep|egrep|rg|ag|ack|sed|awk|jq|yq|find|fd|ls|tree|cd|pushd|which|type|man|tldr|help|test|[|wc|sort|diff|tee|touch|mkdir|cp|mv|ln|rm|rmdir|stat|du|tar|zip|unzip|rsync|tr|cut|export|alias|read|history|open|code|vi|vim|nano|ast-grep|sg|pgrep|pkill|curl|wget|http|https|xh
      - Remove-Item|Remove-Variable|Remove-Module|Remove-Job|Remove-Alias|Remove-PSSession|Write-*|Select-*|Get-*
      - git|git-*|hg|svn|jj|gt|wt|dvc|pre-commit|docker|docker-compose|podman|nerdctl|kubectl|oc|helm|kind|minikube|k3d|colima|limactl|tmux|screen|pm2|launchctl|defaults|xcrun|adb|avdmanager|ip|route|ufw|nft|iptables|netsh|reg|sc|net|ollama|bd|br|task|claude|codex|gemini|thymus|entire
      - npm|pnpm|yarn|bun|deno|pip|pip3|pipx|uv|poetry|pdm|pipenv|hatch|conda|mamba|micromamba|pixi|gem|bundle|cargo|rustup|go|composer|dotnet|nuget|swift|pod|flutter|dart|mix|cabal|opam|luarocks|conan|vcpkg|nvm|fnm|volta|asdf|mise|pyenv|rbenv|sdk|ng|nx|rails|artisan|manage.py|wp
      - apt|apt-*|aptitude|dpkg|dnf|yum|zypper|pacman|apk|brew|port|snap|flatpak|choco|scoop|winget|nix|nix-*|pkg|update-alternatives
      - pytest|jest|vitest|mocha|playwright|cypress|phpunit|rspec|tox|nox|gradle|gradlew|mvn|redis-cli|valkey-cli|*.js|*.ts|*.mjs|*.py
      - "* config|context|contexts|alias|extension|extensions|plugin|plugins|component|components|completion|profile"
      - gh cache|label
  when: found(commands().filter(c, c.verb in params.verbs && !c.dry_run && !c.is(params.local) && !c.is("* -h|--local") && !("help" in c.args)))
  action: ask
  message: This deletes something that may be live, and that may not come back. Show the user exactly what it is and what uses it, and wait for their go-ahead.

- name: remote-resource-switched-off
  description: Stopping, disabling, resetting or rolling back something in a hosted service.
  match: {does: run}
  params:
    verbs: [stop, disable, deactivate, suspend, revoke, reset, rollback, detach, disassociate, unset, prune, flush, clear, reboot, poweroff, shutdown, uninstall, unregister, archive, ban]
    services: &services
      - aws|gcloud|gsutil|bq|az|oci|ibmcloud|aliyun|doctl|hcloud|linode-cli|vultr-cli|scw|openstack|civo|eksctl|fly|flyctl|heroku|vercel|netlify|railway|render|wrangler|firebase
      - gh|glab|circleci|argocd|flux|nomad|consul|vault|doppler|op|infisical|neonctl|pscale|turso|atlas|databricks|snow|confluent|rabbitmqctl|nats|borg|restic|velero|stripe|twilio|okta|auth0|tailscale
    commands:
      - gh repo rename
      - rabbitmqctl stop_app|force_reset
      - kafka-consumer-groups* --reset-offsets --execute
      - kafka-delete-records*
      - gcloud * * update-traffic
      - heroku maintenance:on
      - fly|flyctl scale count 0
      - postsuper -d
  when: |
    found(commands(params.services).filter(c, c.verb in params.verbs && !c.is(["* config|auth|configure|telemetry", "* -h|--local"])))
    || found(commands(params.commands))
    || found(commands("aws route53 change-resource-record-sets").filter(c, c.line.contains("DELETE")))
    || found(commands("nsupdate").filter(c, text(c.input, 5000).matches(r"(?m)^(update )?del")))
  action: ask
  message: This takes something live out of service, or changes what its users get. Tell the user what depends on it, and wait for their go-ahead.

- name: bucket-mirrored
  description: A sync that deletes from a bucket whatever the source lacks.
  match: {does: run}
  params:
    commands: [aws s3 sync --delete, gsutil rsync -d, gcloud storage rsync --delete-unmatched-destination-objects, s3cmd sync --delete-removed,
      rclone sync|move|cleanup|deletefile, mc mirror --remove, azcopy sync --delete-destination]
  when: found(commands(params.commands).filter(c, !("-n" in c.flags)))
  action: ask
  message: This deletes whatever is at the target and not at the source. Do a dry run, and show the user what would go.

- name: opened-to-everyone
  description: Making a bucket or a database public, opening an admin port to the internet, or granting full administrator rights.
  match: {does: run}
  params:
    grants: 'public-read|allUsers|allAuthenticatedUsers|--publicly-accessible|policy/AdministratorAccess|roles/owner|--role Owner|=cluster-admin|--public-access (blob|container)|--no-deletion-protection'
    ports: '\b(22|3389|3306|5432|6379|27017|9200|0-65535|all)\b|authorized-networks'
  when: |
    found(commands("aws|gcloud|gsutil|az|kubectl|oc|s3cmd").filter(c, !(c.verb in ["get", "list", "describe", "show"]) && cel.bind(line, text(c.line, 5000),
      line.matches(params.grants) || line.contains("0.0.0.0/0") && line.matches(params.ports))))
  action: ask
  message: This gives far more access than a task needs, or removes a safeguard. Grant the narrowest that works, or ask the user.
