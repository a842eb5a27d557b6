# One node as three processes, on PostgreSQL. See docs/deploy.md.
name: thymus-replicated

x-environment: &environment
  THYMUS_AGENT_TOKEN: ${THYMUS_AGENT_TOKEN:?set it to a secret that your agents will send}
  THYMUS_DATABASE: postgres://thymus@postgres:5432/thymus
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a secret for the database}

x-process: &process
  image: thymus:local
  pull_policy: never
  depends_on:
    setup: {condition: service_completed_successfully}
  environment: *environment
  # Agents on this network use http://thymus:8080, which names all three.
  networks: {default: {aliases: [thymus]}}
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # This stands for the PostgreSQL that you run, with its standby and its backups.
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: thymus
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a secret for the database}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 30
    restart: unless-stopped
    volumes: ["postgres:/var/lib/postgresql/data"]
  # The first command on an empty database makes the schema and the keys. The other processes get copies of those.
  setup:
    build: ..
    image: thymus:local
    pull_policy: build
    user: root # a new volume is root's
    depends_on:
      postgres: {condition: service_healthy}
    environment: *environment
    healthcheck: {disable: true}
    volumes: ["process-a:/nodes/a", "process-b:/nodes/b", "process-c:/nodes/c"]
    entrypoint: [sh, -ec]
    command:
      - |
        cd /nodes
        if [ -e a/copied ]; then exit 0; fi
        thymus id --data a
        for other in b c; do cp a/*.key a/*.token $$other; done
        chmod 700 a b c
        chown -R 65532:65532 a b c
        touch a/copied
  a:
    <<: *process
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["process-a:/var/lib/thymus"]
  b:
    <<: *process
    ports: ["127.0.0.1:8082:8080"]
    volumes: ["process-b:/var/lib/thymus"]
  c:
    <<: *process
    ports: ["127.0.0.1:8083:8080"]
    volumes: ["process-c:/var/lib/thymus"]

volumes: {postgres: {}, process-a: {}, process-b: {}, process-c: {}}
