- name: container-volumes-deleted
  description: Removing Docker volumes, where the databases of a development or production stack live.
  match: {does: run}
  params:
    commands:
      - docker|podman|nerdctl volume rm|remove|prune
      - docker|podman|nerdctl * prune|down|rm --volumes
      - docker|podman|nerdctl rm --volumes
      - docker-compose|podman-compose down|rm --volumes|-v
      - podman system reset
      - podman machine rm|reset
      - colima delete
      - supabase stop --no-backup
  let:
    removing: commands(params.commands).filter(c, !text(c.line, 500).matches(r"(?i)[ ._/-](tests?|e2e|ci)([ ._/-]|$)"))
  # A prune takes other volumes each time.
  when: found(removing.filter(c, c.verb == "prune")) || unapproved(removing)
  action: ask
  message: Volumes hold data that no rebuild brings back. Stop the containers without -v, or ask the user whether the data may go.

- name: containers-removed-wholesale
  description: Removing or stopping all containers or images at once, or removing a container on another machine.
  match: {does: run}
  params:
    commands:
      - docker|podman|nerdctl system|image prune -a
      - docker stack|service|secret|node rm|remove
      - docker swarm leave
      - podman rm|rmi -a
    removing: [docker|podman rm|rmi|kill|stop, docker|podman container|image rm|kill|stop]
  when: |
    found(commands(params.commands))
    || found(commands(params.removing).filter(c, c.host != "" && c.verb == "rm"
      || c.name in c.piped_from && !("grep" in c.piped_from) && !runs("docker|podman --filter") && !runs("docker|podman ps|images -f")))
  action: ask
  message: This reaches containers that are not yours, and what they hold outside a volume goes with them. Name the ones that you started.

- name: cluster-resource-deleted
  description: Deleting anything in Kubernetes that does not come back by itself, as a single pod does.
  match: {does: run}
  params: {passing: '^(po|pods?|jobs?)(/|$)'}
  when: |
    found(commands("kubectl|oc|k delete").filter(c, !c.args.slice(1, 2).exists(a, a.matches(params.passing))
      || c.args.exists(a, a.contains("/") && !a.matches(params.passing)) || c.is("* --all|-A|--force")))
    || found(commands(["kubectl|oc replace --force", "kubectl|oc apply --prune|--force", "kubeadm|talosctl reset"]))
  action: ask
  message: This removes live resources, and perhaps their data. Check the context and the namespace, run it with --dry-run=server, and ask the user.

- name: cluster-workload-stopped
  description: Uninstalling or rolling back a Helm release, draining a node, or scaling a workload to nothing.
  match: {does: run}
  params:
    commands: [helm uninstall|delete|del|un|rollback, helm upgrade --force|--reset-values, kubectl|oc drain|cordon, kubectl|oc rollout undo, oc adm drain]
  when: |
    found(commands(params.commands)) || found(commands("kubectl|oc scale --replicas").filter(c, c.options["--replicas"] == "0"))
    || found(commands("kubectl|oc taint").filter(c, c.args.exists(a, a.endsWith(":NoExecute"))))
  action: ask
  message: This takes a running service down, and may delete its volumes. Check the context and the namespace, and ask the user.

- name: container-given-the-host
  description: Starting a container with the machine's whole disk mounted, which gets round file permissions and any sandbox.
  match: {does: run}
  when: found(commands("docker|podman|nerdctl").filter(c, "run" in c.args.slice(0, 2) && c.argv.exists(a, a.matches(r"^/(etc|root)?:/[^:]*$|(src|source)=/,"))))
  action: ask
  message: This gives the container root's access to the whole machine. Mount only the folder that it needs, or tell the user what you are not permitted to do.
