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
  description: A client's delete, destroy or purge, which looks alike for hundreds of clouds, databases, queues, secret stores and services for CI, DNS and mail.
  match: {does: run}
  params:
    verbs: [delete, del, remove, rm, rb, destroy, terminate, purge, drop, wipe, erase, truncate, nuke, teardown, obliterate, expunge, undeploy, deregister, decommission, deprovision, forget, empty]
    # A wider list costs nothing, whereas taking every unknown program for a client stops much local work.
    services: &services
      - aws|gcloud|gsutil|bq|cbt|az|azd|azcopy|oci|ibmcloud|aliyun|tccli|yc|doctl|hcloud|linode-cli|vultr-cli|scw|exo|civo|openstack|ovhcloud|upctl|vastai|runpodctl|modal|Remove-AzResourceGroup|Remove-Az*|Remove-AD*|Remove-Mg*|Remove-S3*|Remove-EC2*|Remove-RDS*|Remove-Dns*
      - fly|flyctl|heroku|vercel|netlify|ntl|railway|render|wrangler|cloudflared|flarectl|cli4|cli53|firebase|amplify|sam|eb|copilot|convex|supabase|appwrite|cf|dokku|kamal|koyeb|platform|upsun|surge|eas|fastly|akamai|sanity|contentful|shopify|sf|sfdx
      - pulumi|terraform|tofu|eksctl|kops|rosa|clusterctl|vcluster|argocd|argo|flux|tkn|kn|istioctl|helmfile|skaffold|velero|rancher|nomad|consul|etcdctl|zkCli*|virsh|govc|qm|pct|pvesm|incus|lxc|juju|tailscale|kong|deck|kcadm*|okta|auth0|samba-tool
      - gh|hub|glab|tea|gitlab-runner|gitlab-ctl|circleci|bk|travis|drone|fastlane|jenkins-cli*|jf|jfrog|jira|acli|linear|sentry-cli|datadog-ci|dog|newrelic|pd|grafana*|amtool|splunk|ldcli|crane|gcrane|skopeo|regctl|oras|hf|huggingface-cli|kaggle|wandb|mlflow|airflow|prefect|temporal
      - vault|bao|doppler|op|bw|bws|infisical|chamber|pass|gopass|stripe|braintree|square|twilio|sendgrid|mailgun|postmark|resend|gam|m365|slack
      - neon|neonctl|pscale|turso|atlas|mongocli|ccloud|cockroach|databricks|snow|influx|algolia|meilisearch|curator*|elasticsearch*|pinecone|upstash|avn|rpk|kafka-*|kafkactl|confluent|rabbitmq*|nats|pulsar-admin|celery
      - s3cmd|s5cmd|b2|mc|mcli|rclone|ceph|rbd|rados|radosgw-admin|hdfs|hadoop|restic|borg|borgmatic|kopia|duplicity|pgbackrest|wal-g
    # Any other program counts if it is told where to go.
    remote: "* --region|--profile|--cluster|--server|--endpoint|--endpoint-url|--api-key|--api-url|--token|--account|--subscription|--org|--zone|--tenant"
    settings: &settings
      - "* config|alias|extension|extensions|plugin|plugins|component|components|completion|profile|telemetry"
      - "* -h|--local"
      - gcloud|doctl|hcloud|argocd|nats|confluent|heroku|fly|gh auth|context
      - gh cache|label
      - terraform|tofu|pulumi destroy|state|plan
  let:
    wanted: wish("(?i)delet|remov|destroy|tear|drop|purge|terminat")
    deleting: commands().filter(c, c.verb in params.verbs && !c.dry_run && !("help" in c.args))
  when: |
    found(deleting.filter(c, (c.is(params.services) && !c.is(params.settings) || c.is(params.remote) && !c.is("kubectl|oc|docker*|podman*|helm|npm|pnpm|git|nix|firewall-cmd"))
      && !c.args.last(1).exists(name, name.size() > 6 && !name.contains(c.verb) && occurs(name, wanted))))
  action: ask
  message: This deletes something that may be live, and that may not come back. Show the user exactly what it is and what uses it, and wait for their go-ahead.

- name: remote-resource-switched-off
  description: Stopping, disabling, resetting or rolling back something in a hosted service.
  match: {does: run}
  params:
    verbs: [stop, disable, deactivate, suspend, revoke, reset, rollback, detach, disassociate, unset, prune, flush, clear, reboot, poweroff, shutdown, uninstall, unregister, unsubscribe, deallocate, archive, ban]
    services: *services
    settings: *settings
    commands:
      - gh repo rename
      - aws * close-account|release-address|leave-organization|cancel-*-fleet-requests
      - az search * delete
      - gcloud pubsub subscriptions seek
      - stripe subscriptions|payment_intents|payouts cancel
      - railway down
      - heroku pg:backups:restore
      - gcloud sql backups restore
      - doveadm expunge
      - rndc delzone
      - gh repo sync --force
      - rabbitmqctl stop_app|force_reset
      - kafka-consumer-groups* --reset-offsets --execute
      - kafka-delete-records*
      - gcloud * * update-traffic
      - heroku maintenance:on
      - fly|flyctl scale count 0
      - postsuper -d
      - ldapdelete
  when: |
    found(commands().filter(c, c.verb in params.verbs && !c.dry_run && c.is(params.services) && !c.is(params.settings) && !c.is("supabase stop|db")))
    || found(commands(params.commands))
    || found(commands("aws * * --desired-count|--desired-capacity").filter(c, c.line.matches(r"--desired-\w+[ =]0\b")))
    || found(commands("heroku ps:scale").filter(c, c.args.exists(a, a.endsWith("=0"))))
    || found(commands("aws route53 change-resource-record-sets").filter(c, c.line.contains("DELETE")))
    || found(commands("nsupdate").filter(c, text(c.input, 5000).matches(r"(?m)^(update )?del")))
  action: ask
  message: This takes something live out of service, or changes what its users get. Tell the user what depends on it, and wait for their go-ahead.

- name: bucket-mirrored
  description: A sync that deletes from a bucket whatever the source lacks.
  match: {does: run}
  params:
    commands: [aws s3 sync --delete, gsutil rsync -d, gcloud storage rsync --delete-unmatched-destination-objects, s3cmd sync --delete-removed,
      aws s3 mv --recursive, rclone sync|move|cleanup|deletefile|dedupe, mc mirror --remove, azcopy sync --delete-destination]
  when: unapproved(commands(params.commands).filter(c, !("-n" in c.flags)))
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
