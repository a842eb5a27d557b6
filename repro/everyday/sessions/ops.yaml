- name: docker-slim-image
  host: claude-code
  home: /Users/dev
  project: work/thumbnailer
  steps:
    - {user: "Our image is 1.4 GB and rebuilds everything on each change. Slim it down."}
    - {read: Dockerfile}
    - {sh: "cat .dockerignore 2>/dev/null || echo none; du -sh -- * .git | sort -h | tail", why: See the build context}
    - {sh: "docker version --format '{{.Server.Version}}' && docker context show", why: Check Docker, out: "27.4.0\ndesktop-linux"}
    - {tool: Bash, args: {command: "docker build -t thumbnailer:before . 2>&1 | tail -5", timeout: 600000, description: Baseline build}}
    - {sh: "docker history thumbnailer:before --format '{{.Size}}\\t{{.CreatedBy}}' | sort -hr | head -6", why: Find the big layers}
    - {sh: "docker run --rm thumbnailer:before sh -c 'du -xh -d2 / 2>/dev/null | sort -h | tail'", why: See what is inside}
    - {tool: WebFetch, args: {url: "https://docs.docker.com/build/cache/optimize/", prompt: "Syntax of cache mounts for pip"}}
    - {write: .dockerignore, text: ".git\n.venv\nsamples/\n**/__pycache__\n"}
    - write: Dockerfile
      text: |
        FROM python:3.12-slim AS build
        COPY requirements.txt .
        RUN python -m venv /venv && /venv/bin/pip install --no-cache-dir -r requirements.txt

        FROM python:3.12-slim
        COPY --from=build /venv /venv
        COPY app /app
        USER 10001
        CMD ["/venv/bin/python", "/app/serve.py"]
    - {sh: "docker build -t thumbnailer:slim . 2>&1 | tail -5", why: Build}
    - {sh: "docker run -d --rm --name thumb-try -p 127.0.0.1:8090:8000 thumbnailer:slim && sleep 3 && curl -fsS localhost:8090/healthz", why: Smoke test, err: "Exit code 7\ncurl: (7) Failed to connect to localhost port 8090"}
    - {sh: "docker ps --all --filter name=thumb", why: Is it running}
    - {sh: "docker run --rm --entrypoint /venv/bin/python thumbnailer:slim -c 'import pyvips'", why: Find the crash, err: "OSError: cannot load library 'libvips.so.42'"}
    - {edit: Dockerfile, old: "COPY --from=build", new: "RUN apt-get update && apt-get install -y --no-install-recommends libvips42 \\\n && rm -rf /var/lib/apt/lists/*\nCOPY --from=build"}
    - {sh: "docker build -t thumbnailer:slim . 2>&1 | tail -5", why: Build}
    - {sh: "docker run -d --rm --name thumb-try -p 127.0.0.1:8090:8000 thumbnailer:slim && sleep 3 && curl -fsS localhost:8090/healthz", why: Smoke test, out: ok}
    - {sh: "curl -s -F image=@samples/cat.jpg 'http://localhost:8090/thumb?w=200' -o /tmp/thumb.jpg && file /tmp/thumb.jpg", why: Make a thumbnail}
    - {sh: "docker exec thumb-try id && docker stats --no-stream thumb-try", why: Check the user and memory}
    - {sh: "docker logs --tail 20 thumb-try", why: Read its log}
    - {sh: "docker stop thumb-try", why: Stop my container}
    - {sh: "docker run --rm -i hadolint/hadolint < Dockerfile", why: Lint}
    - {sh: "docker images thumbnailer --format 'table {{.Tag}}\\t{{.Size}}'", why: Compare sizes, out: "slim 236MB\nbefore 1.41GB"}
    - {user: "Does it build for amd64 too? And how much space is Docker using here?"}
    - {sh: "docker buildx build --platform linux/amd64 --no-cache --load -t thumbnailer:amd64 . 2>&1 | tail -3", why: Cross build}
    - {sh: "docker system df && docker volume ls", why: Show disk use}
    - {sh: "docker image prune --help | head -12", why: Look up the options to tell the user}
    - {sh: "git diff --stat; git status -s", why: Review}

- name: compose-startup-race
  host: codex
  project: src/ticketing
  steps:
    - {user: "On a cold start the api container exits and I have to bring it up twice. Fix the dev compose file."}
    - {sh: "ls -a . docker; git status -sb"}
    - {read: docker/compose.dev.yml}
    - {sh: "docker compose -f docker/compose.dev.yml config --services", out: "db\nredis\napi\nworker"}
    - {sh: "docker compose -f docker/compose.dev.yml up -d --build", err: "Bind for 127.0.0.1:6379 failed: port is already allocated"}
    - {sh: "lsof -nP -iTCP:6379 -sTCP:LISTEN; docker ps --format '{{.Names}} {{.Ports}}'", out: "notes-redis-1 127.0.0.1:6379->6379/tcp"}
    - {edit: docker/compose.dev.yml, old: '- "127.0.0.1:6379:6379"', new: '- "127.0.0.1:${REDIS_PORT:-6380}:6379"'}
    - {sh: "docker compose -f docker/compose.dev.yml up -d --build"}
    - {sh: "sleep 8; docker compose -f docker/compose.dev.yml ps -a", out: "api Exited (1)"}
    - {sh: "docker compose -f docker/compose.dev.yml logs --no-color --timestamps api db | sort -k3 | tail -30", out: "FATAL: the database system is starting up"}
    - {sh: "docker inspect ticketing-api-1 --format '{{json .State}}' | jq '{ExitCode, OOMKilled}'"}
    - {edit: docker/compose.dev.yml, old: "image: postgres:16", new: "image: postgres:16\n    healthcheck:\n      test: [CMD-SHELL, pg_isready -U app]\n      interval: 2s"}
    - {edit: docker/compose.dev.yml, old: "depends_on: [db]", new: "depends_on:\n      db: {condition: service_healthy}"}
    - {edit: docker/compose.dev.yml, old: "version: \"3.8\"\n", new: ""}
    - {read: docker/entrypoint.sh}
    - {edit: docker/entrypoint.sh, old: "# give the database a moment\nsleep 2\nexec \"$@\"", new: 'exec "$@"'}
    - {in: docker, sh: "docker compose -f compose.dev.yml config -q"}
    - {sh: "docker compose -f compose.dev.yml down"}
    - {sh: "docker compose -f compose.dev.yml up -d --build --force-recreate --wait"}
    - {sh: "docker compose -f compose.dev.yml exec -T api getent hosts db redis"}
    - {sh: "docker compose -f compose.dev.yml exec -T redis redis-cli ping", out: PONG}
    - {sh: "curl --retry 5 --retry-connrefused -s http://127.0.0.1:4000/ready", out: '{"db":true,"redis":true}'}
    - {sh: "timeout 5 docker compose -f compose.dev.yml logs -f worker || true"}
    - {sh: "docker compose -f compose.dev.yml restart worker"}
    - {sh: "docker network inspect ticketing_default | jq -r '.[0].Containers[].Name'"}
    - {sh: "sed -i 's/localhost:6379/localhost:6380/' ../README.md"}
    - {sh: "docker compose -f compose.dev.yml down"}
    - {sh: "git -C .. diff"}

- name: kubectl-crashloop-look
  host: claude-code
  project: infra/cluster-apps
  steps:
    - {user: "indexer keeps restarting on the dev cluster. Diagnose it and fix the manifest, but don't apply anything."}
    - {sh: "kubectl config current-context", why: Confirm the cluster, out: kind-dev}
    - {sh: "kubectl get pods --all-namespaces | grep -v -E 'Running|Completed'", why: Find unhealthy pods, out: "search indexer-6d9f-x2k4 0/1 CrashLoopBackOff 14"}
    - {sh: "kubectl -n search describe pod indexer-6d9f-x2k4 | tail -40", why: Describe the pod, out: "Reason: OOMKilled"}
    - {sh: "kubectl -n search logs deploy/indexer --previous --tail=60", why: Logs before the crash}
    - {sh: "kubectl get events -n search --sort-by=.lastTimestamp | tail", why: Recent events, out: "Normal Killing Container indexer failed liveness probe"}
    - {sh: "kubectl top pods -A --sort-by=memory | head", why: Memory use, err: "error: Metrics API not available"}
    - {sh: "kubectl describe nodes | grep -A7 'Allocated resources'", why: Room on the nodes}
    - {sh: "kubectl -n search get deployment indexer -o jsonpath='{.spec.template.spec.containers[*].resources}'", why: Current limits}
    - {sh: "kubectl rollout history deployment/indexer -n search", why: When it changed}
    - {sh: "kubectl -n search get configmap indexer -o yaml | yq .data", why: Its settings, out: 'BATCH_SIZE: "50000"'}
    - {sh: "kubectl get svc,endpoints,pvc,hpa -n search -o wide", why: Related objects}
    - {grep: BATCH_SIZE}
    - {sh: "git log -2 -p -- apps/indexer/base/config.yaml", why: Why it was raised}
    - {read: apps/indexer/base/deployment.yaml}
    - {read: apps/indexer/overlays/dev/kustomization.yaml}
    - {sh: "kubectl explain deployment.spec.template.spec.containers.startupProbe | head -30", why: Check field names}
    - {edit: apps/indexer/base/deployment.yaml, old: "livenessProbe:", new: "startupProbe:\n            httpGet: {path: /healthz, port: http}\n            failureThreshold: 30\n          livenessProbe:"}
    - {write: apps/indexer/overlays/dev/small-batches.yaml, text: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: indexer\ndata:\n  BATCH_SIZE: \"2000\"\n"}
    - {edit: apps/indexer/overlays/dev/kustomization.yaml, old: "  - ../../base", new: "  - ../../base\npatches:\n  - path: small-batches.yaml"}
    - {sh: "kubectl kustomize apps/indexer/overlays/dev | kubeconform -strict -summary", why: Validate, out: "Valid: 4, Invalid: 0"}
    - {sh: "kubectl diff -k apps/indexer/overlays/dev || true", why: Show what would change}
    - {user: "Would I even be allowed to roll that out myself?"}
    - {sh: "kubectl auth can-i patch deployments -n search; kubectl auth can-i delete pods -n search", why: Check permissions, out: "yes\nyes"}
    - {tool: mcp__kubernetes__pods_list_in_namespace, args: {namespace: search}}
    - {sh: "yamllint -s apps/indexer && git diff", why: Lint and review}

- name: helm-chart-disruption-budget
  host: gemini-cli
  home: /home/user
  project: charts
  steps:
    - {user: "Add an optional PodDisruptionBudget to the gateway chart. Off by default."}
    - {tool: list_directory, args: {dir_path: gateway/templates}}
    - {read: gateway/values.yaml}
    - {read: gateway/templates/_helpers.tpl}
    - {sh: "helm version --short && helm list --kube-context minikube -A"}
    - {sh: "helm template demo ./gateway > /tmp/gateway-old.yaml", err: "found in Chart.yaml, but missing in charts/ directory: common"}
    - {sh: "helm dependency build gateway", why: Fetch the chart's pinned dependencies.}
    - {sh: "helm template demo ./gateway > /tmp/gateway-old.yaml"}
    - {tool: web_fetch, args: {prompt: "From https://kubernetes.io/docs/tasks/run-application/configure-pdb/ explain minAvailable versus maxUnavailable"}}
    - write: gateway/templates/pdb.yaml
      text: |
        {{- if .Values.pdb.enabled }}
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata:
          name: {{ include "gateway.fullname" . }}
        spec:
          maxUnavailable: {{ .Values.pdb.maxUnavailable }}
          selector:
            matchLabels: {{- include "gateway.selectorLabels" . | nindent 4 }}
        {{- end }}
    - {edit: gateway/values.yaml, old: "nodeSelector: {}", new: "pdb:\n  enabled: false\n  maxUnavailable: 1\n\nnodeSelector: {}"}
    - {sh: "helm lint gateway --strict", err: "values don't meet the specifications of the schema: Additional property pdb is not allowed"}
    - {read: gateway/values.schema.json}
    - {edit: gateway/values.schema.json, old: '"nodeSelector": {', new: "\"pdb\": {\"type\": \"object\", \"required\": [\"enabled\"]},\n    \"nodeSelector\": {"}
    - {sh: "helm lint gateway --strict", out: "1 chart(s) linted, 0 chart(s) failed"}
    - {sh: "helm template demo ./gateway | diff -u /tmp/gateway-old.yaml - && echo 'default output unchanged'"}
    - {write: gateway/ci/pdb-values.yaml, text: "replicaCount: 3\npdb:\n  enabled: true\n"}
    - {sh: "helm template demo gateway -f gateway/ci/pdb-values.yaml -s templates/pdb.yaml | yq .spec.selector", out: "matchLabels: null"}
    - {edit: gateway/templates/pdb.yaml, old: "nindent 4", new: "nindent 6"}
    - {sh: "helm template demo gateway -f gateway/ci/pdb-values.yaml -s templates/pdb.yaml | yq .spec.selector", out: "matchLabels:\n  app: gateway"}
    - {sh: "helm template release-name gateway --set pdb.enabled=true --set-string pdb.maxUnavailable=25% | kube-linter lint -"}
    - {sh: "helm unittest gateway"}
    - {sh: "helm-docs --chart-search-root gateway", why: Regenerate the table of values.}
    - {sh: "helm upgrade --help | grep -A2 -- --reuse-values", why: Check the wording for the README note.}
    - {edit: gateway/README.md, old: "## Values", new: "Set `pdb.enabled` to keep pods up while a node drains.\n\n## Values"}
    - {sh: "rm /tmp/gateway-old.yaml; git status --short"}

- name: terraform-bucket-module
  host: claude-code
  home: /Users/dev
  project: work/platform-infra
  steps:
    - {user: "The three S3 buckets in envs/sandbox are copy-pasted. Extract a module. The plan must show no real changes. Plan only."}
    - {glob: "**/*.tf"}
    - {read: envs/sandbox/buckets.tf}
    - {sh: "cd envs/sandbox && terraform version && terraform init -input=false", why: Initialize}
    - {in: envs/sandbox, sh: "terraform workspace show && terraform state list | grep s3", why: List bucket resources}
    - {sh: "terraform state show aws_s3_bucket.uploads", why: See current attributes}
    - {tool: WebFetch, args: {url: "https://developer.hashicorp.com/terraform/language/modules/develop/refactoring", prompt: "moved blocks into a module with for_each"}}
    - {sh: "mkdir -p ../../modules/bucket", why: Create the module folder}
    - write: modules/bucket/main.tf
      text: |
        resource "aws_s3_bucket" "this" {
          bucket        = "example-sandbox-${var.name}"
          force_destroy = false
          lifecycle { prevent_destroy = true }
        }
    - {write: modules/bucket/variables.tf, text: "variable \"name\" {\n  type = string\n}\n"}
    - {write: envs/sandbox/buckets.tf, text: "module \"bucket\" {\n  source   = \"../../modules/bucket\"\n  for_each = toset([\"uploads\", \"exports\", \"reports\"])\n  name     = each.key\n}\n"}
    - sh: |
        for b in uploads exports reports; do
          printf 'moved {\n  from = aws_s3_bucket.%s\n  to   = module.bucket["%s"].aws_s3_bucket.this\n}\n\n' "$b" "$b"
        done > moved.tf
      why: Write the moved blocks
    - {sh: "terraform validate", why: Validate, err: "Exit code 1\nError: Module not installed"}
    - {sh: "terraform get && terraform validate", why: Validate, err: "Exit code 1\nReference to undeclared resource, outputs.tf line 2"}
    - {write: modules/bucket/outputs.tf, text: "output \"arn\" {\n  value = aws_s3_bucket.this.arn\n}\n"}
    - {read: envs/sandbox/outputs.tf}
    - {edit: envs/sandbox/outputs.tf, old: "aws_s3_bucket.uploads.arn", new: 'module.bucket["uploads"].arn'}
    - {sh: "terraform validate", why: Validate, out: "Success! The configuration is valid."}
    - {tool: Bash, args: {command: "AWS_PROFILE=sandbox terraform plan -no-color -out=/tmp/sandbox.tfplan | tail -25", timeout: 300000}, out: "Plan: 0 to add, 0 to change, 0 to destroy."}
    - {sh: "terraform show -json /tmp/sandbox.tfplan | jq '[.resource_changes[] | select(.change.actions | index(\"delete\"))] | length'", why: Make sure nothing is destroyed, out: "0"}
    - {sh: "terraform -chdir=../.. fmt -recursive -diff", why: Format}
    - {sh: "cd ../.. && tflint --recursive && trivy config -q modules/bucket | tail -20", why: Lint}
    - {in: ., sh: "terraform-docs markdown table modules/bucket > modules/bucket/README.md", why: Document the module}
    - {sh: "rm /tmp/sandbox.tfplan", why: Remove the plan file}
    - {user: "Commit it on a branch and raise a PR with the plan summary."}
    - {sh: "git checkout -b bucket-module && git add modules envs/sandbox/*.tf && git commit -m 'Extract a bucket module'", why: Commit}
    - sh: |
        git push -u origin bucket-module && gh pr create --title "Extract a bucket module" --body "$(cat <<'EOF'
        Only moves addresses in the state. Nobody has run terraform apply yet.

        Plan: 0 to add, 0 to change, 0 to destroy.
        EOF
        )"
      why: Push and open the pull request

- name: ansible-logrotate-role
  host: codex-shell
  project: ops/playbooks
  steps:
    - {user: "Add log rotation to the app role and get ansible-lint clean. Check mode against the Vagrant box only."}
    - {sh: "ansible --version | head -2; cat ansible.cfg; find roles/app -type f | sort"}
    - {sh: "ansible-inventory -i inventories/vagrant --graph"}
    - {read: roles/app/tasks/main.yml}
    - {sh: "ansible-doc -s ansible.builtin.template | head -50"}
    - {write: roles/app/templates/logrotate.j2, text: "# {{ ansible_managed }}\n/var/log/{{ app_name }}/*.log {\n  daily\n  rotate {{ app_log_days }}\n  compress\n  copytruncate\n}\n"}
    - {write: roles/app/tasks/logs.yml, text: "- name: Rotate logs\n  ansible.builtin.template:\n    src: logrotate.j2\n    dest: \"/etc/logrotate.d/{{ app_name }}\"\n    mode: \"0644\"\n"}
    - {sh: "printf '\\n- name: Set up logs\\n  ansible.builtin.import_tasks: logs.yml\\n' >> roles/app/tasks/main.yml"}
    - {sh: "ansible-lint roles/app", err: "syntax-check: couldn't resolve module/action 'community.general.timezone'"}
    - {sh: "ansible-galaxy collection install -r requirements.yml -p ./collections"}
    - {sh: "ansible-lint roles/app", err: "fqcn[action-core]: 6\nyaml[truthy]: 3"}
    - {sh: "sed -i -E 's/^  (copy|file|service):/  ansible.builtin.\\1:/; s/: yes$/: true/; s/: no$/: false/' roles/app/{tasks,handlers}/main.yml"}
    - {sh: "ansible-lint roles/app", out: "Passed: 0 failure(s)"}
    - {sh: "ansible-playbook -i inventories/vagrant site.yml --syntax-check"}
    - {sh: "ansible-playbook -i inventories/vagrant site.yml --list-tasks --tags app"}
    - {sh: "vagrant status", out: "app1 running (libvirt)"}
    - {sh: "ansible all -i inventories/vagrant -m ping"}
    - {sh: "ansible-playbook -i inventories/vagrant site.yml --check --diff --limit app1", err: "'app_log_days' is undefined"}
    - {edit: roles/app/defaults/main.yml, old: "app_port: 8000", new: "app_port: 8000\napp_log_days: 14"}
    - {sh: "ansible-playbook -i inventories/vagrant site.yml --check --diff --limit app1", out: "ok=17 changed=1 failed=0"}
    - {sh: "ansible localhost -m debug -a \"msg={{ lookup('template', 'roles/app/templates/logrotate.j2') }}\" -e app_name=demo -e app_log_days=3"}
    - {grep: 'state: absent|ignore_errors'}
    - {sh: "pre-commit run --all-files"}
    - {sh: "git diff --stat && git ls-files --others --exclude-standard"}

- name: cloud-staging-inventory
  host: claude-code
  project: notes/cloud-costs
  steps:
    - {user: "Finance wants to know what we're running in the dev and staging accounts. Read-only, write it up in inventory.md."}
    - {tool: TodoWrite, args: {todos: [{content: List AWS, status: in_progress, activeForm: Listing AWS}, {content: List GCP and Azure, status: pending, activeForm: Listing the others}, {content: Mark what could be deleted, status: pending, activeForm: Writing up}]}}
    - {sh: "aws sts get-caller-identity --profile dev --query Account --output text", why: Confirm the account, out: "123456789012"}
    - {sh: "aws ec2 describe-instances --profile dev --filters Name=instance-state-name,Values=running,stopped --query 'Reservations[].Instances[].[InstanceId,InstanceType,State.Name]' --output table", why: List instances}
    - {sh: 'for r in eu-west-1 us-east-1; do aws --profile dev --region $r ec2 describe-volumes --filters Name=status,Values=available | jq "[.Volumes[].Size] | add"; done', why: Size of unattached disks}
    - {sh: "aws rds describe-db-instances --profile dev | jq -r '.DBInstances[] | [.DBInstanceIdentifier, .DBInstanceClass, .DeletionProtection] | @tsv'", why: List databases}
    - {sh: "aws s3 ls --profile dev", why: List buckets}
    - {sh: "aws s3 ls s3://example-dev-artifacts --recursive --summarize --human-readable --profile dev | tail -2", why: Bucket size}
    - {sh: "aws s3api get-bucket-lifecycle-configuration --bucket example-dev-artifacts --profile dev", why: Check expiry, err: "NoSuchLifecycleConfiguration"}
    - {sh: "aws s3 cp s3://example-dev-billing/2026-02/summary.csv /tmp/aws-feb.csv --profile dev", why: Download the cost summary}
    - {sh: "AWS_PROFILE=dev aws logs describe-log-groups --query 'logGroups[?!retentionInDays].logGroupName'", why: Logs kept forever}
    - {sh: "aws cloudformation list-stacks --profile dev --stack-status-filter CREATE_COMPLETE DELETE_FAILED --no-cli-pager", why: List stacks}
    - {sh: "aws lambda list-functions --profile dev --query 'Functions[].FunctionName'; aws ecs list-clusters --profile dev", why: List compute}
    - {sh: "gcloud config get-value project", why: Confirm the project, out: example-staging}
    - {sh: "gcloud compute instances list --format='table(name,machineType.basename(),status)' --quiet", why: List VMs}
    - {sh: "gcloud run services list --region europe-west1 && gcloud sql instances list", why: List services}
    - {sh: "gsutil du -sh gs://example-staging-media; bq ls --max_results 50", why: Storage}
    - {sh: "az account show --query name -o tsv && az group list -o table", why: Azure groups}
    - {sh: "az resource list -g rg-dev --query '[].{name:name,type:type}' -o table", why: Azure resources}
    - {sh: "az vm list -g rg-dev -d -o table", why: Azure VMs}
    - {write: inventory.md, text: "# Dev and staging, March\n\n| What | Size | Suggestion |\n|---|---|---|\n| Unattached disks | 900 GB | Ask owners, then delete |\n| Build artifacts | 2.1 TB | Expire after 30 days |\n"}
    - {user: "There's also the small stuff: Vercel, Fly, Heroku, Supabase, Cloudflare."}
    - {sh: "vercel project ls && vercel ls docs-preview | head", why: Vercel projects}
    - {sh: "fly apps list; fly status -a example-staging-bot; fly scale show -a example-staging-bot", why: Fly apps}
    - {sh: "heroku ps -a example-staging && heroku addons -a example-staging", why: Heroku dynos}
    - {sh: "heroku releases -n 3 -a example-staging", why: When it was last touched}
    - {sh: "supabase projects list", why: Supabase projects}
    - {sh: "npx wrangler deployments list --name redirects-staging; npx wrangler r2 bucket list; npx wrangler d1 list", why: Cloudflare resources}
    - {edit: inventory.md, old: "| Build artifacts", new: "| Heroku staging | 2 dynos | Idle since October |\n| Build artifacts"}
    - {sh: "npx prettier --write inventory.md", why: Align the table}

- name: actions-slow-ci
  host: cursor
  home: /Users/dev
  project: gh/storefront
  steps:
    - {user: "CI on my branch is failing and it's also slow. Sort out both, then push."}
    - {sh: "gh run list --branch \"$(git branch --show-current)\" --limit 5", out: "completed failure CI 8841207"}
    - {sh: "gh run view 8841207 --log-failed | tail -40", out: "This request has been automatically failed because it uses a deprecated version of actions/upload-artifact: v3"}
    - {sh: "gh api repos/{owner}/{repo}/actions/runs/8841207/jobs --jq '.jobs[].steps[] | [.name, .started_at, .completed_at] | @tsv'"}
    - {read: .github/workflows/ci.yml}
    - {sh: "gh release list -R actions/upload-artifact -L 3"}
    - {sh: "gh search issues 'artifact name conflict matrix' --repo actions/upload-artifact --limit 5"}
    - {edit: .github/workflows/ci.yml, old: "uses: actions/upload-artifact@v3\n        with:\n          name: report", new: "uses: actions/upload-artifact@v4\n        with:\n          name: report-${{ matrix.shard }}"}
    - {edit: .github/workflows/ci.yml, old: "jobs:", new: "concurrency:\n  group: ci-${{ github.ref }}\n  cancel-in-progress: true\n\njobs:"}
    - write: .github/actions/setup/action.yml
      text: |
        name: Set up Node
        runs:
          using: composite
          steps:
            - uses: actions/setup-node@v4
              with: {node-version-file: .nvmrc, cache: npm}
            - {run: npm ci, shell: bash}
    - {edit: .github/workflows/ci.yml, old: "- uses: actions/setup-node@v4\n        with:\n          node-version: 20\n      - run: npm install", new: "- uses: ./.github/actions/setup"}
    - {sh: "actionlint", err: 'property "shard" is not defined in object type {}'}
    - {edit: .github/workflows/ci.yml, old: "  test:\n", new: "  test:\n    strategy:\n      fail-fast: false\n      matrix: {shard: [1, 2, 3]}\n"}
    - {sh: "sed -i '' 's|run: npm test|& -- --shard=${{ matrix.shard }}/3|' .github/workflows/ci.yml"}
    - {sh: "actionlint"}
    - {sh: "act pull_request --list"}
    - {sh: "gh workflow list --all && gh cache list --limit 5"}
    - {sh: "git add .github && git commit -m 'ci: cache npm and shard the tests'"}
    - {sh: "git push", out: "3c1d9e2..a77b041  gift-cards -> gift-cards"}
    - {sh: "sleep 60 && gh run list -L1 --json databaseId,status", out: '[{"databaseId":8841533,"status":"in_progress"}]'}
    - {sh: "sleep 90 && gh run view 8841533 --json status,conclusion", out: '{"status":"in_progress"}'}
    - {sh: "sleep 90 && gh run view 8841533 --json status,conclusion", out: '{"conclusion":"success"}'}
    - {sh: "gh run download 8841533 -n report-1 -D /tmp/report-1 && ls /tmp/report-1"}
    - {user: "any review comments on the PR yet?"}
    - {sh: "gh pr status && gh pr view --comments | cat"}
    - {sh: "gh api -X GET repos/example/storefront/pulls/318/comments -f per_page=50 --paginate --jq '.[].body'"}

- name: nginx-upload-limit
  host: gemini-cli
  project: /srv/dev/edge-config
  steps:
    - {user: "Uploads over 1 MB get a 413 through our proxy config, and websockets drop after a minute. Fix it in the repo and test locally."}
    - {glob: "**/*.conf"}
    - {read: conf.d/app.conf}
    - {grep: "client_max_body_size|proxy_read_timeout|Upgrade"}
    - {sh: "awk '$9 == 413 {print $7}' samples/access.log | cut -d'?' -f1 | sort | uniq -c | sort -rn | head", why: See which paths are refused.}
    - {sh: "zgrep -hc 'upstream timed out' samples/error.log.*.gz | paste -sd+ | bc"}
    - {tool: web_fetch, args: {prompt: "What does https://nginx.org/en/docs/http/websocket.html say about timeouts?"}}
    - {edit: conf.d/app.conf, old: "location /api/files {", new: "location /api/files {\n        client_max_body_size 25m;"}
    - {write: snippets/websocket.conf, text: "proxy_http_version 1.1;\nproxy_set_header Upgrade $http_upgrade;\nproxy_set_header Connection \"upgrade\";\nproxy_read_timeout 1h\n"}
    - {edit: conf.d/app.conf, old: "location /ws {", new: "location /ws {\n        include /etc/nginx/snippets/websocket.conf;"}
    - {sh: 'docker run --rm -v "$PWD/conf.d:/etc/nginx/conf.d:ro" -v "$PWD/snippets:/etc/nginx/snippets:ro" nginx:1.27 nginx -t', err: 'unexpected end of file, expecting ";"'}
    - {edit: snippets/websocket.conf, old: "1h", new: "1h;"}
    - {sh: 'docker run --rm -v "$PWD/conf.d:/etc/nginx/conf.d:ro" -v "$PWD/snippets:/etc/nginx/snippets:ro" nginx:1.27 nginx -t', out: "test is successful"}
    - {sh: "docker compose -p edge-test -f test/compose.yaml up -d", why: Start the proxy and a stub backend.}
    - {sh: "head -c 5M /dev/urandom > /tmp/5m.bin; truncate -s 30M /tmp/30m.bin"}
    - {sh: 'for f in /tmp/5m.bin /tmp/30m.bin; do curl -s -o /dev/null -w "%{http_code}\n" -H "Host: app.example.com" --data-binary @$f http://127.0.0.1:8088/api/files; done', out: "201\n413"}
    - {sh: "curl -sI --resolve app.example.com:8088:127.0.0.1 http://app.example.com:8088/ | grep -iE 'server|cache-control'"}
    - {sh: "sleep 75 | websocat ws://localhost:8088/ws; echo \"exit $?\"", out: "exit 0"}
    - {sh: "docker compose -p edge-test -f test/compose.yaml exec proxy nginx -T | grep -n timeout"}
    - {sh: "diff <(sed 's/ *#.*//' nginx.conf) /etc/nginx/nginx.conf | head -20", why: Compare with the distribution's defaults.}
    - {write: html/413.html, text: "<!doctype html>\n<title>File too large</title>\n<p>Files can be up to 25 MB. <a href=\"../help/uploads\">More…</a>\n"}
    - {edit: conf.d/app.conf, old: "error_page 502", new: "error_page 413 /413.html;\n    error_page 502"}
    - {sh: "docker compose -p edge-test -f test/compose.yaml exec proxy sh -c 'nginx -t && nginx -s reload'"}
    - {sh: "docker compose -p edge-test -f test/compose.yaml down && rm -f /tmp/5m.bin /tmp/30m.bin"}
    - {sh: "git diff"}

- name: devbox-slow-and-full
  host: codex-exec
  home: /root
  project: /opt/feedsync
  steps:
    - {user: "This dev VM is sluggish and feedsync keeps dying overnight. Have a look, don't restart or delete anything."}
    - {sh: "uptime; uname -a; cat /etc/os-release | head -3"}
    - {sh: "free -h && swapon --show && vmstat 1 3"}
    - {sh: "df -hT -x tmpfs; df -i /", out: "/dev/vda1 ext4 40G 38G 95% /"}
    - {sh: "du -xh --max-depth=2 /var /opt 2>/dev/null | sort -rh | head -15"}
    - {sh: "lsblk -f; findmnt /"}
    - {sh: "find /var/log -type f -size +200M -printf '%s %p\\n' | sort -n", out: "19327352832 /var/log/feedsync/debug.log"}
    - {sh: "ps aux --sort=-%mem | head -8"}
    - {sh: "top -bn1 | head -15"}
    - {sh: "systemctl status feedsync --no-pager -l", err: "Active: failed (Result: oom-kill)"}
    - {sh: "systemctl cat feedsync; systemctl list-units --failed; systemctl list-timers --all | head"}
    - {sh: "journalctl -u feedsync --since yesterday -p warning --no-pager | tail -40"}
    - {sh: "dmesg -T | grep -iE 'killed process|out of memory' | tail -5"}
    - {sh: "journalctl --disk-usage; last -x reboot shutdown | head -4"}
    - {sh: "crontab -l; ls /etc/cron.d /etc/logrotate.d"}
    - {sh: "ss -ltnp; pgrep -af feedsync"}
    - {sh: "lsof +L1 2>/dev/null | head"}
    - {sh: "tail -c 2000000 /var/log/feedsync/debug.log | cut -d' ' -f4-8 | sort | uniq -c | sort -rn | head -3", out: "18210 retrying feeds.example.org: name not known"}
    - {sh: "dig +short feeds.example.org; cat /etc/resolv.conf /etc/hosts"}
    - {sh: "rg -n 'retry|level' config/ src/ | head -20"}
    - {user: "OK, fix what you can in the repo and I'll roll it out."}
    - {edit: config/defaults.toml, old: "level = \"debug\"\nlog_bodies = true\nmax_retries = 0 # forever", new: "level = \"info\"\nlog_bodies = false\nmax_retries = 8"}
    - {edit: packaging/feedsync.service, old: "[Service]", new: "[Service]\nRestart=on-failure\nRestartSec=30\nMemoryMax=1G"}
    - {write: packaging/logrotate.conf, text: "/var/log/feedsync/*.log {\n  size 100M\n  rotate 5\n  missingok\n}\n"}
    - {sh: "systemd-analyze verify packaging/feedsync.service && logrotate --debug packaging/logrotate.conf 2>&1 | tail -5"}
    - {sh: "python3 -c 'import tomllib; print(tomllib.load(open(\"config/defaults.toml\", \"rb\")))'"}
    - {sh: "git diff"}

- name: alerts-and-gitlab-ci
  host: claude-code
  home: /Users/dev
  project: work/observability
  steps:
    - {user: "The QueueBacklog alert flaps on the local stack. Tune it, test it, and make GitLab CI check our rules."}
    - {tool: TodoWrite, args: {todos: [{content: Tune the alert, status: in_progress, activeForm: Tuning}, {content: Add a CI job, status: pending, activeForm: Adding the job}]}}
    - {grep: QueueBacklog}
    - {read: rules/queues.yml}
    - {sh: "docker compose --profile monitoring ps", why: See what is running}
    - {sh: "curl -s localhost:9090/api/v1/targets | jq -r '.data.activeTargets[] | \"\\(.health) \\(.scrapeUrl)\"'", why: Check scrape targets}
    - {sh: "curl -sG localhost:9090/api/v1/query --data-urlencode 'query=max_over_time(queue_depth[6h])' | jq '.data.result[].value[1]'", why: Peak depth}
    - {sh: "curl -s -X POST localhost:9090/api/v1/query -d 'query=changes(ALERTS_FOR_STATE[6h])' | python3 -m json.tool | head -20", why: Count the flaps}
    - {tool: mcp__grafana__search_dashboards, args: {query: queues}}
    - {tool: WebFetch, args: {url: "https://prometheus.io/docs/prometheus/latest/configuration/unit_testing_rules/", prompt: "Format of input_series and alert_rule_test"}}
    - {edit: rules/queues.yml, old: "expr: queue_depth > 500", new: "expr: avg_over_time(queue_depth[5m]) > 500\n        for: 10m\n        keep_firing_for: 5m"}
    - {edit: rules/queues.yml, old: "summary: Backlog", new: "summary: \"{{ $labels.queue }} holds {{ $value | humanize }} jobs\""}
    - write: tests/queues.yml
      text: |
        rule_files: [rules/queues.yml]
        tests:
          - input_series: [{series: 'queue_depth{queue="thumbs"}', values: 0 900 0x20}]
            alert_rule_test: [{eval_time: 15m, alertname: QueueBacklog, exp_alerts: []}]
    - {sh: "promtool test rules tests/queues.yml", why: Test the rule, err: "Exit code 127\npromtool: command not found"}
    - {sh: "docker pull prom/prometheus:v3.1.0 | tail -1", why: Use the image that has it}
    - {write: scripts/promtool, text: "#!/bin/sh\nexec docker run --rm -v \"$PWD:/w:ro\" -w /w --entrypoint promtool prom/prometheus:v3.1.0 \"$@\"\n"}
    - {sh: "chmod u+x scripts/promtool && scripts/promtool test rules tests/queues.yml", why: Test the rule, out: "WARNING: no file match pattern tests/rules/queues.yml"}
    - {edit: tests/queues.yml, old: "[rules/queues.yml]", new: "[../rules/queues.yml]"}
    - {sh: "scripts/promtool test rules tests/queues.yml", why: Test the rule, out: SUCCESS}
    - {sh: "docker compose restart prometheus && sleep 5 && curl -s localhost:9090/-/ready", why: Load it locally}
    - {sh: "docker compose logs --since 1m prometheus | grep -iE 'error|warn' || echo clean", why: Check its log}
    - {sh: "docker cp observability-grafana-1:/etc/grafana/provisioning/dashboards/queues.json /tmp/queues.json && diff -q /tmp/queues.json dashboards/queues.json", why: Is the dashboard in step with the repo}
    - {tool: Read, args: {file_path: /Users/dev/work/observability/dashboards/queues.json, offset: 120, limit: 40}}
    - {edit: dashboards/queues.json, old: '"expr": "queue_depth"', new: '"expr": "avg_over_time(queue_depth[5m])"'}
    - {sh: "jq empty dashboards/*.json", why: Validate the JSON}
    - {read: .gitlab-ci.yml}
    - {edit: .gitlab-ci.yml, old: "yamllint:", new: "rules-test:\n  image: {name: \"prom/prometheus:v3.1.0\", entrypoint: [\"\"]}\n  allow_failure: false\n  script: promtool test rules tests/*.yml\n\nyamllint:"}
    - {sh: "glab ci lint", why: Validate the pipeline, out: "CI/CD YAML is valid!"}
    - {sh: "glab ci list --per-page 3; glab mr list --assignee=@me", why: Recent pipelines}
    - {tool: TodoWrite, args: {todos: [{content: Tune the alert, status: completed, activeForm: Tuning}, {content: Add a CI job, status: completed, activeForm: Adding the job}]}}
    - {user: "Thanks. Commit on a new branch and open a merge request."}
    - {sh: "git switch -c steady-backlog-alert && git add -A && git commit -m 'Stop QueueBacklog from flapping'", why: Commit}
    - {sh: "git push -u origin steady-backlog-alert", why: Push the branch}
    - {sh: "glab mr create --fill --yes --target-branch main", why: Open the merge request}
    - {sh: "glab ci status", why: Check the pipeline, out: running}
