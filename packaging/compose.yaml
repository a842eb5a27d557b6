# Three nodes in the private network "fleet", each trusting the other two. See docs/deploy.md.
name: thymus

x-node: &node
  image: thymus:local
  pull_policy: never
  depends_on:
    setup: {condition: service_completed_successfully}
  environment:
    THYMUS_AGENT_TOKEN: ${THYMUS_AGENT_TOKEN:?set it to a secret that your agents will send}
    THYMUS_PUBLISH_TO: fleet
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # Before the first start, each node joins by an invitation from each other one.
  setup:
    build: ..
    image: thymus:local
    pull_policy: build
    user: root # a new volume is root's
    network_mode: none
    healthcheck: {disable: true}
    volumes: ["node-a:/nodes/a", "node-b:/nodes/b", "node-c:/nodes/c"]
    entrypoint: [sh, -ec]
    command:
      - |
        cd /nodes
        if [ -e a/joined ]; then exit 0; fi
        thymus network list --data a | grep '^fleet ' || thymus network create fleet --no-hub --data a
        meet() { thymus invite fleet --data $$1 --addr $$2 | thymus join - --no-start --data $$3; }
        for guest in b c; do meet a /dns4/a/tcp/4701 $$guest; done
        for guest in a c; do meet b /dns4/b/tcp/4701 $$guest; done
        for guest in a b; do meet c /dns4/c/tcp/4701 $$guest; done
        chmod 700 a b c
        chown -R 65532:65532 a b c
        touch a/joined
  a:
    <<: *node
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["node-a:/var/lib/thymus"]
  b:
    <<: *node
    ports: ["127.0.0.1:8082:8080"]
    volumes: ["node-b:/var/lib/thymus"]
  c:
    <<: *node
    ports: ["127.0.0.1:8083:8080"]
    volumes: ["node-c:/var/lib/thymus"]

volumes: {node-a: {}, node-b: {}, node-c: {}}
