openapi: 3.1.0
info:
  title: Thymus
  version: "1"
  description: The gate, the state store and the operator's routes of one node. http.md explains them.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers:
  - url: http://127.0.0.1:8080
security: [{agent: []}, {}]
paths:
  /health:
    get:
      tags: [node]
      summary: Say that the node is up
      security: []
      responses:
        "200": {description: ok, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      tags: [node]
      summary: Report Prometheus metrics
      security: []
      responses:
        "200": {description: The metrics, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/gate:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [gate]
      summary: Judge an event and record it
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Event"}}}}
      responses:
        "200": {$ref: "#/components/responses/Ruling"}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/gate/{id}:
    parameters: [{$ref: "#/components/parameters/ns"}, {$ref: "#/components/parameters/id"}]
    get:
      tags: [gate]
      summary: Poll the decision on an event
      responses:
        "200": {$ref: "#/components/responses/Ruling"}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/gate/{id}/result:
    parameters: [{$ref: "#/components/parameters/ns"}, {$ref: "#/components/parameters/id"}]
    post:
      tags: [gate]
      summary: Record how a call went
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {result: {}, error: {type: string}}}}}}
      responses:
        "200": {description: Recorded, content: {application/json: {schema: {type: object, properties: {id: {type: string}, status: {type: string}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/backlog:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [gate]
      summary: Deliver what happened while the node did not answer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [version]
              properties:
                version: {type: integer, enum: [1]}
                gather: {type: boolean, description: Wait half a second to merge it with other clients' backlogs}
                dropped: {type: integer, description: Events that the client had no room for}
                events:
                  type: array
                  maxItems: 1000
                  items:
                    type: object
                    required: [event_id, event]
                    properties: {event_id: {type: string, maxLength: 64}, not_run: {type: boolean}, event: {$ref: "#/components/schemas/Event"}}
      responses:
        "200":
          description: What has become of the events
          content:
            application/json:
              schema:
                type: object
                properties:
                  recorded: {type: integer}
                  known: {type: integer}
                  unjudged: {type: integer}
                  refused: {type: array, items: {type: string}}
                  would_stop: {type: array, items: {type: object, properties: {run: {type: string}, tool: {type: string}, decision: {type: string}, rule: {type: string}, violation: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/outcomes:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [gate]
      summary: Set the outcomes of runs that came through the gate
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [outcomes], properties: {outcomes: {type: array, maxItems: 1000, items: {type: object, properties: {run: {type: string}, outcome: {type: string}}}}}}}}}
      responses:
        "200": {description: Recorded, content: {application/json: {schema: {type: object, properties: {changed: {type: integer}, unchanged: {type: integer}, kept: {type: integer}, missing: {type: array, items: {type: string}}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/permits:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [gate]
      summary: Ask for a single-use permit for a call
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PermitRequest"}}}}
      responses:
        "200": {$ref: "#/components/responses/Ruling"}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/permits/redeem:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [gate]
      summary: Use a permit, and have the call judged afresh
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Redemption"}}}}
      responses:
        "200": {$ref: "#/components/responses/Ruling"}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/objects:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [state]
      summary: Write an object whole
      parameters:
        - {$ref: "#/components/parameters/If-Match"}
        - {$ref: "#/components/parameters/If-None-Match"}
        - {$ref: "#/components/parameters/Idempotency-Key"}
        - {$ref: "#/components/parameters/If-Resource"}
        - {$ref: "#/components/parameters/If-Fence"}
        - {$ref: "#/components/parameters/Thymus-Run"}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Put"}}}}
      responses:
        "200": {$ref: "#/components/responses/Object"}
        "409": {$ref: "#/components/responses/Refusal"}
        "412": {$ref: "#/components/responses/Refusal"}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/objects/{id}:
    parameters: [{$ref: "#/components/parameters/ns"}, {$ref: "#/components/parameters/id"}]
    get:
      tags: [state]
      summary: Read an object, now or as it was
      parameters:
        - {name: at, in: query, schema: {type: string, format: date-time}}
        - {$ref: "#/components/parameters/If-None-Match"}
      responses:
        "200": {$ref: "#/components/responses/Object"}
        "304": {description: The ETag is still current}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [state]
      summary: Remove an object
      parameters:
        - {$ref: "#/components/parameters/If-Match"}
        - {$ref: "#/components/parameters/Thymus-Run"}
      responses:
        "204": {description: Removed}
        "409": {$ref: "#/components/responses/Refusal"}
        "412": {$ref: "#/components/responses/Refusal"}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/transactions:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [state]
      summary: Commit several writes, all or none
      parameters:
        - {$ref: "#/components/parameters/Idempotency-Key"}
        - {$ref: "#/components/parameters/If-Resource"}
        - {$ref: "#/components/parameters/If-Fence"}
        - {$ref: "#/components/parameters/Thymus-Run"}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Transaction"}}}}
      responses:
        "200": {description: Committed, content: {application/json: {schema: {$ref: "#/components/schemas/Committed"}}}}
        "409": {$ref: "#/components/responses/Refusal"}
        "412": {$ref: "#/components/responses/Refusal"}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/state:
    parameters: [{$ref: "#/components/parameters/ns"}]
    get:
      tags: [state]
      summary: Read the state hash of some objects, or of the namespace
      parameters:
        - {name: id, in: query, schema: {type: array, items: {type: string}}}
      responses:
        "200": {description: The hash, content: {application/json: {schema: {$ref: "#/components/schemas/State"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/query:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [state]
      summary: Select current objects
      parameters:
        - {name: Thymus-Cursor, in: header, schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Query"}}}}
      responses:
        "200": {$ref: "#/components/responses/Page"}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/watch:
    parameters: [{$ref: "#/components/parameters/ns"}]
    get:
      tags: [state]
      summary: Stream puts and deletes
      parameters:
        - {name: from_commit, in: query, schema: {type: integer, minimum: 0}}
        - {$ref: "#/components/parameters/Last-Event-ID"}
      responses:
        "200": {description: Server-sent events, content: {text/event-stream: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/lease/acquire:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [leases]
      summary: Take a lease
      requestBody: {required: true, content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/LeaseRequest"}], required: [ttl]}}}}
      responses:
        "200": {description: Granted, content: {application/json: {schema: {$ref: "#/components/schemas/Lease"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/lease/renew:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [leases]
      summary: Extend a lease
      requestBody: {required: true, content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/LeaseRequest"}], required: [token, ttl]}}}}
      responses:
        "200": {description: Granted, content: {application/json: {schema: {$ref: "#/components/schemas/Lease"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/lease/release:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [leases]
      summary: Give up a lease
      requestBody: {required: true, content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/LeaseRequest"}], required: [token]}}}}
      responses:
        "204": {description: Released}
        default: {$ref: "#/components/responses/Error"}
  /admin/namespaces/{ns}/invariants:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [admin]
      summary: Replace a namespace's invariants
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Invariants"}}}}
      responses:
        "200": {description: The spec, content: {application/json: {schema: {$ref: "#/components/schemas/Invariants"}}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      tags: [admin]
      summary: Read a namespace's invariants
      responses:
        "200": {description: The spec, content: {application/json: {schema: {$ref: "#/components/schemas/Invariants"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/namespaces/{ns}/chain-verify:
    parameters: [{$ref: "#/components/parameters/ns"}]
    get:
      tags: [admin]
      summary: Recompute a namespace's chain
      responses:
        "200": {description: The report, content: {application/json: {schema: {$ref: "#/components/schemas/ChainReport"}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/snapshot:
    post:
      tags: [admin]
      summary: Write a compressed dump to the data directory
      responses:
        "200": {description: Written, content: {application/json: {schema: {type: object, properties: {snapshot_id: {type: string}, last_seq: {type: integer}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/manifest:
    get:
      tags: [admin]
      summary: Describe the ledger and the last snapshot
      responses:
        "200": {description: The manifest, content: {application/json: {schema: {type: object, required: [version, current_snapshot, snapshot_bookmark, last_seq, current_segment, segments]}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/trim-wal:
    post:
      tags: [admin]
      summary: Check a snapshot id; nothing is deleted
      parameters:
        - {name: snapshot_id, in: query, required: true, schema: {type: string}}
      responses:
        "200": {description: An empty list, content: {application/json: {schema: {type: object, properties: {deleted: {type: array, maxItems: 0, items: {type: string}}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/dump:
    get:
      tags: [admin]
      summary: List every current object
      responses:
        "200": {description: One object a line, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /admin/explain-query:
    post:
      tags: [admin]
      summary: Measure a query's filters
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Explain"}}}}
      responses:
        "200": {description: The plan, content: {application/json: {schema: {type: object, required: [plan, estimated_cost, indexes_hit, warnings]}}}}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/allowances/add:
    post:
      tags: [operator]
      summary: Lift what the rules have against a call, in its project
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/allowances/list:
    post:
      tags: [operator]
      summary: List what has been allowed
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/allowances/remove:
    post:
      tags: [operator]
      summary: Take an allowance back
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/id:
    post:
      tags: [operator]
      summary: Show the node's identity and addresses
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/backup/stage:
    post:
      tags: [operator]
      summary: Copy the ledger and the snapshots to .backup in the data directory, for thymus backup create
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/packs/list:
    post:
      tags: [operator]
      summary: List the catalogue's packs, and how each stands
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/packs/remove:
    post:
      tags: [operator]
      summary: Turn packs off
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rules/explain:
    post:
      tags: [operator]
      summary: Say what the gate would do with a call, and why
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/settings:
    post:
      tags: [operator]
      summary: Show the settings that the node started with, secrets masked
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/runs/import:
    post:
      tags: [operator]
      summary: Add recorded runs to the history
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, runs: {type: array, items: {}}, last: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/runs/list:
    post:
      tags: [operator]
      summary: List runs
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/runs/show:
    post:
      tags: [operator]
      summary: Show a run
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {run: {type: string}, ns: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/runs/export:
    post:
      tags: [operator]
      summary: Return a run as a sealed State OS bundle
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, run: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/runs/label:
    post:
      tags: [operator]
      summary: Set the outcomes of many runs
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, outcomes: {type: array, items: {type: object}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/violations/unjudged:
    post:
      tags: [operator]
      summary: List what ran during an outage and would have been stopped
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/runs/mark:
    post:
      tags: [operator]
      summary: Set a run's outcome
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {run: {type: string}, ns: {type: string}, outcome: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/violations/list:
    post:
      tags: [operator]
      summary: List what was stopped or flagged
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/migrate:
    post:
      tags: [operator]
      summary: Bring in a part of an AgentState store
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {changes: {type: array, items: {}}, invariants: {type: object}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rules/add:
    post:
      tags: [operator]
      summary: Install rules
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {rules: {type: array, items: {}}, namespaces: {type: array, items: {}}, force: {type: boolean}, starter: {type: boolean}, restore: {type: array, items: {type: string}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rules/list:
    post:
      tags: [operator]
      summary: List rules
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rules/remove:
    post:
      tags: [operator]
      summary: Remove a local rule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rules/tune:
    post:
      tags: [operator]
      summary: Set a rule's parameters
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {name: {type: string}, capsule: {type: string}, values: {type: object}, force: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/aliases/add:
    post:
      tags: [operator]
      summary: Map a name in rules to a local one
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {kind: {type: string}, name: {type: string}, local: {type: string}, tool: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/aliases/list:
    post:
      tags: [operator]
      summary: List aliases
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/aliases/remove:
    post:
      tags: [operator]
      summary: Remove an alias
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {kind: {type: string}, name: {type: string}, local: {type: string}, tool: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/asks/list:
    post:
      tags: [operator]
      summary: List events that wait for a person
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/agents/list:
    post:
      tags: [operator]
      summary: List the agents that have lately used the gate, and the tools that no rule looks at
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/asks/answered:
    post:
      tags: [operator]
      summary: List the latest events that were approved, denied or left to expire
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/asks/approve:
    post:
      tags: [operator]
      summary: Approve a held event
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, seq: {type: integer}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/asks/approve-by-message:
    post:
      tags: [operator]
      summary: Approve a held event by a message in its session, unless the agent may have sent that
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, seq: {type: integer}, run: {type: string}, agent: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/approvers/add:
    post:
      tags: [operator]
      summary: Add an approver and get their token
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/approvers/list:
    post:
      tags: [operator]
      summary: List the approvers
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/approvers/remove:
    post:
      tags: [operator]
      summary: Remove an approver
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/asks/deny:
    post:
      tags: [operator]
      summary: Deny a held event
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, seq: {type: integer}, message: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/build:
    post:
      tags: [operator]
      summary: Build a capsule from a violation
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {violation: {type: string}, title: {type: string}, repair: {type: array, items: {}}, supersedes: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/add:
    post:
      tags: [operator]
      summary: Take in a capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {envelope: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/list:
    post:
      tags: [operator]
      summary: List capsules
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/show:
    post:
      tags: [operator]
      summary: Show a capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/publish:
    post:
      tags: [operator]
      summary: Publish a capsule, an attestation or a revocation
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}, envelope: {type: string}, to: {type: array, items: {type: string}}, confirm: {type: array, items: {type: string}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/effect:
    post:
      tags: [operator]
      summary: Say what keeps a capsule's rules from acting here
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/suspended:
    post:
      tags: [operator]
      summary: Say whether all adopted rules are suspended
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/unconfirmed:
    post:
      tags: [operator]
      summary: List the values from this node's runs that publishing a capsule would need confirmed
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}, envelope: {type: string}, to: {type: array, items: {type: string}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/retest:
    post:
      tags: [operator]
      summary: Retest a capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}, envelope: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/adopt:
    post:
      tags: [operator]
      summary: Enforce a capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}, force: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/reject:
    post:
      tags: [operator]
      summary: Reject a capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/revoke:
    post:
      tags: [operator]
      summary: Retract one's own capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/fleet/invite:
    post:
      tags: [operator]
      summary: Have the hub expect a ticket, by its hash
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {network: {type: string}, name: {type: string}, reusable: {type: boolean}, expires: {type: string}, ticket_hash: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/fleet/show:
    post:
      tags: [operator]
      summary: Show the members, shared rules, submissions and invitations
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {network: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/fleet/member:
    post:
      tags: [operator]
      summary: Show one member
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {network: {type: string}, name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/fleet/remove:
    post:
      tags: [operator]
      summary: Remove a member, or void an invitation
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {network: {type: string}, name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/fleet/report:
    post:
      tags: [operator]
      summary: Give the last report that this node has sent to its hub
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {network: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/fleet/promote:
    post:
      tags: [operator]
      summary: Publish a member's capsule as the admin's own
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {network: {type: string}, submission: {type: string}, confirm: {type: array, items: {type: string}}, staged: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/networks/upgrade:
    post:
      tags: [operator]
      summary: Make this node the hub of a network that has a secret
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {network: {type: string}, close: {type: boolean}, if_first: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rules/publish:
    post:
      tags: [operator]
      summary: Publish rules, each as a capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {name: {type: string}, rules: {type: array, items: {type: object}}, to: {type: array, items: {type: string}}, confirm: {type: array, items: {type: string}}, staged: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rules/history:
    post:
      tags: [operator]
      summary: List a local rule's versions
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rules/rollback:
    post:
      tags: [operator]
      summary: Enforce an earlier version of a local rule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {name: {type: string}, to: {type: integer}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rules/disable:
    post:
      tags: [operator]
      summary: Put a local rule in shadow, or back in force
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {name: {type: string}, disabled: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rules/hits:
    post:
      tags: [operator]
      summary: List one rule's latest hits
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {name: {type: string}, limit: {type: integer}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rollouts/list:
    post:
      tags: [operator]
      summary: List the rollouts that are under way
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rollouts/show:
    post:
      tags: [operator]
      summary: Show one rollout
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {network: {type: string}, name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rollouts/advance:
    post:
      tags: [operator]
      summary: Enforce a rollout on more members
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {network: {type: string}, name: {type: string}, members: {type: array, items: {type: string}}, share: {type: integer}, all: {type: boolean}, force: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rollouts/halt:
    post:
      tags: [operator]
      summary: Put a rollout back in shadow
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {network: {type: string}, name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rollouts/cancel:
    post:
      tags: [operator]
      summary: End a rollout, and take its rules back
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {network: {type: string}, name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/aliases/propose:
    post:
      tags: [operator]
      summary: Propose aliases for a capsule, or backtest an author's answer
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}, envelope: {type: string}, answer: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/aliases/brief:
    post:
      tags: [operator]
      summary: Give the prompt for an author of aliases
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}, envelope: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/aliases/accept:
    post:
      tags: [operator]
      summary: Add aliases, and retest a capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}, envelope: {type: string}, aliases: {type: array, items: {type: object}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/feeds/list:
    post:
      tags: [operator]
      summary: List the feeds that the node follows
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/feeds/remove:
    post:
      tags: [operator]
      summary: Stop following a feed
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {address: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/feeds/deliver:
    post:
      tags: [operator]
      summary: Hand over a feed's index and documents; the answer lists those that are still wanted
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {address: {type: string}, subscribe: {type: object}, index: {type: string}, envelopes: {type: array, items: {type: string}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/feeds/report:
    post:
      tags: [operator]
      summary: Record how a look at a feed has ended
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {address: {type: string}, state: {type: string}, problem: {type: string}, stamp: {type: object}, sequence: {type: integer}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/feeds/retest:
    post:
      tags: [operator]
      summary: Wait for all retests, and list the feeds
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/feeds/publish:
    post:
      tags: [operator]
      summary: Sign the next edition of this node's feed
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {previous: {type: object}, rules: {type: array, items: {type: string}}, confirm: {type: array, items: {type: string}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/trust/add:
    post:
      tags: [operator]
      summary: Trust a publisher
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {id: {type: string}, name: {type: string}, admin: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/trust/list:
    post:
      tags: [operator]
      summary: List trusted publishers
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/trust/remove:
    post:
      tags: [operator]
      summary: Stop trusting a publisher
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {id: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/failures:
    post:
      tags: [operator]
      summary: List capsules, with each failure once
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/status:
    post:
      tags: [operator]
      summary: Show attestations and sightings of a capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/fetch:
    post:
      tags: [operator]
      summary: Ask peers for a capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}, from: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/attest:
    post:
      tags: [operator]
      summary: Sign an attestation, to be published
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/documents/export:
    post:
      tags: [operator]
      summary: Read a page of what a network is offered
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {network: {type: string}, cids: {type: array, items: {type: string}}, after: {type: integer}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/documents/import:
    post:
      tags: [operator]
      summary: Take in signed documents
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {envelopes: {type: array, items: {type: string}}, to: {type: string}, private: {type: boolean}, last: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/networks/list:
    post:
      tags: [operator]
      summary: List networks
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/networks/join:
    post:
      tags: [operator]
      summary: Join a network whose secret is in the data directory
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {name: {type: string}, id: {type: string}, addrs: {type: array, items: {type: string}}, trust: {type: array, items: {type: string}}, admin: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/networks/leave:
    post:
      tags: [operator]
      summary: Leave a network
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/peers/list:
    post:
      tags: [operator]
      summary: List peers
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/peers/add:
    post:
      tags: [operator]
      summary: Save or block a peer
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {addr: {type: string}, blocked: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/peers/remove:
    post:
      tags: [operator]
      summary: Forget a peer, or lift a block
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {addr: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/peers/sync:
    post:
      tags: [operator]
      summary: Show how far catch-up has got
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {start: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/trust/suspend:
    post:
      tags: [operator]
      summary: Suspend or resume all adopted rules
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {suspended: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/keys/rotate:
    post:
      tags: [operator]
      summary: Replace the publisher key
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/keys/revoke:
    post:
      tags: [operator]
      summary: Revoke a publisher key of this node
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {id: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/alerts/list:
    post:
      tags: [operator]
      summary: List a page of alerts
      security: [{operator: []}, {alerts: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {after: {type: integer}, severity: {type: string, enum: [info, warning, critical]}, kinds: {type: array, items: {type: string}}, tools: {type: array, items: {type: string}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/verify:
    post:
      tags: [operator]
      summary: Verify the ledger
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, checkpoint: {type: string}, signed_by: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/audit/reads:
    post:
      tags: [operator]
      summary: Turn the recording of reads on or off
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, "on": {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/audit/checkpoint:
    post:
      tags: [operator]
      summary: Sign a checkpoint
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/audit/erase:
    post:
      tags: [operator]
      summary: Erase payloads
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, reason: {type: string}, dry_run: {type: boolean}, seqs: {type: array, items: {}}, run: {type: string}, object: {type: string}, containing: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/audit/retain:
    post:
      tags: [operator]
      summary: Set how long payloads are kept
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, seconds: {type: integer}, dry_run: {type: boolean}, new: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/audit/retentions:
    post:
      tags: [operator]
      summary: List retention limits
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/audit/bound:
    post:
      tags: [operator]
      summary: Set how much room tools' results may take
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {result_bytes: {type: integer}, dry_run: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/audit/bound/show:
    post:
      tags: [operator]
      summary: Show that bound, and what the next pass would erase
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/audit/bound/if-new:
    post:
      tags: [operator]
      summary: Set a laptop's bound, if the ledger is new
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/alerts/stream:
    get:
      tags: [operator]
      summary: Stream alerts
      security: [{operator: []}, {alerts: []}]
      parameters:
        - {name: severity, in: query, description: The least severity, schema: {type: string, enum: [info, warning, critical]}}
        - {name: kind, in: query, schema: {type: array, items: {type: string}}}
        - {name: tool, in: query, schema: {type: array, items: {type: string}}}
        - {name: after, in: query, schema: {type: integer}}
        - {$ref: "#/components/parameters/Last-Event-ID"}
      responses:
        "200": {description: Server-sent events, content: {text/event-stream: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/audit/export:
    get:
      tags: [operator]
      summary: Export the ledger
      security: [{operator: []}]
      parameters:
        - {name: ns, in: query, schema: {type: string}}
        - {name: format, in: query, schema: {type: string, enum: [jsonl, csv], default: jsonl}}
      responses:
        "200": {description: The entries, content: {application/jsonl: {schema: {type: string}}, text/csv: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/hooks/judge:
    post:
      tags: [operator]
      summary: Mask a hooked call's secrets, then judge and record it
      security: [{operator: []}, {hooks: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, event: {$ref: "#/components/schemas/Event"}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/hooks/catch-up:
    post:
      tags: [operator]
      summary: Record the refusals, failures and unjudged calls that only a transcript has
      security: [{operator: []}, {hooks: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                ns: {type: string}
                noes: {type: array, items: {$ref: "#/components/schemas/Event"}}
                failures: {type: array, items: {$ref: "#/components/schemas/Event"}}
                unjudged: {type: array, items: {$ref: "#/components/schemas/Event"}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/hooks/witness:
    post:
      tags: [operator]
      summary: Mask and record a call that has run, or a message
      security: [{operator: []}, {hooks: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, event: {$ref: "#/components/schemas/Event"}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/traces:
    post:
      tags: [gate]
      summary: Record the tool spans of an OTLP/HTTP export in the default namespace
      requestBody: {required: true, content: {application/json: {schema: {type: object}}, application/x-protobuf: {}}}
      responses:
        "200": {description: "An ExportTraceServiceResponse, in the request's encoding"}
        default: {description: "A google.rpc.Status, in the request's encoding"}
  /v1/{ns}/traces:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [gate]
      summary: Record the tool spans of an OTLP/HTTP export
      requestBody: {required: true, content: {application/json: {schema: {type: object}}, application/x-protobuf: {}}}
      responses:
        "200": {description: "An ExportTraceServiceResponse, in the request's encoding"}
        default: {description: "A google.rpc.Status, in the request's encoding"}
  /admin/namespaces/{ns}/claims:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [admin]
      summary: Prove or refute a claim, and record both
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [domain, assertion], properties: {domain: {type: string}, template: {type: string}, assertion: {type: object, required: [predicate]}, premises: {type: array, maxItems: 64, items: {type: object, required: [kind, role]}}, consequences: {type: array, maxItems: 16, items: {type: object, required: [predicate]}}, scope: {type: object}, valid_until: {type: string}, cause: {}}}}}}
      responses:
        "200": {description: "The claim and its proof, also if it is refuted"}
        default: {$ref: "#/components/responses/Error"}
    get:
      tags: [admin]
      summary: List the claims, oldest first
      parameters:
        - {name: after, in: query, description: The commit_seq of the last claim seen, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer}}
      responses:
        "200": {description: "An array of claims, each with its status now"}
        default: {$ref: "#/components/responses/Error"}
  /admin/namespaces/{ns}/claims/{id}:
    parameters: [{$ref: "#/components/parameters/ns"}, {name: id, in: path, required: true, schema: {type: string}}]
    get:
      tags: [admin]
      summary: Get a claim
      responses:
        "200": {description: "The claim, with its status now"}
        default: {$ref: "#/components/responses/Error"}
  /admin/namespaces/{ns}/claims/{id}/proof:
    parameters: [{$ref: "#/components/parameters/ns"}, {name: id, in: path, required: true, schema: {type: string}}]
    get:
      tags: [admin]
      summary: Get a claim's proof
      responses:
        "200": {description: "The proof, with its status now"}
        default: {$ref: "#/components/responses/Error"}
  /admin/namespaces/{ns}/claims/{id}/challenge:
    parameters: [{$ref: "#/components/parameters/ns"}, {name: id, in: path, required: true, schema: {type: string}}]
    post:
      tags: [admin]
      summary: Suspend a claim until the operator resolves the challenge
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [reason], properties: {reason: {type: string}, challenged_step: {type: integer}, counter_evidence: {type: array, items: {type: string}}}}}}}
      responses:
        "200": {description: "The challenge"}
        default: {$ref: "#/components/responses/Error"}
  /admin/namespaces/{ns}/claims/{id}/challenges:
    parameters: [{$ref: "#/components/parameters/ns"}, {name: id, in: path, required: true, schema: {type: string}}]
    get:
      tags: [admin]
      summary: List a claim's challenges
      responses:
        "200": {description: "An array of challenges"}
        default: {$ref: "#/components/responses/Error"}
  /admin/namespaces/{ns}/challenges:
    parameters: [{$ref: "#/components/parameters/ns"}]
    get:
      tags: [admin]
      summary: List the namespace's challenges
      responses:
        "200": {description: "An array of challenges"}
        default: {$ref: "#/components/responses/Error"}
  /admin/domains:
    get:
      tags: [admin]
      summary: List the domain packs
      responses:
        "200": {description: "An array of domain, version, description and templates"}
        default: {$ref: "#/components/responses/Error"}
    post:
      tags: [admin]
      summary: Register a domain pack
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [domain, version, description]}}}}
      responses:
        "200": {description: "Its key, and the status registered"}
        default: {$ref: "#/components/responses/Error"}
  /admin/domains/validate:
    post:
      tags: [admin]
      summary: Check a manifest; 422 lists its issues
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [domain, version, description]}}}}
      responses:
        "200": {description: "valid is true, and key is the pack's"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/claims/submit:
    post:
      tags: [operator]
      summary: Prove or refute a claim
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, claim: {type: object}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/claims/list:
    post:
      tags: [operator]
      summary: List a namespace's claims
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/claims/show:
    post:
      tags: [operator]
      summary: Get a claim and its proof
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, id: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/claims/export:
    post:
      tags: [operator]
      summary: Sign a proof, with all that it rests on
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, id: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/claims/challenge:
    post:
      tags: [operator]
      summary: Challenge a claim
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, id: {type: string}, reason: {type: string}, challenged_step: {type: integer}, counter_evidence: {type: array, items: {type: string}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/claims/challenges:
    post:
      tags: [operator]
      summary: List the challenges of a claim, or of a namespace
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, id: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/claims/resolve:
    post:
      tags: [operator]
      summary: Uphold a challenge, as resolved, or reject it
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, id: {type: string}, status: {enum: [resolved, rejected]}, reason: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/domains/list:
    post:
      tags: [operator]
      summary: List the domain packs
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/domains/show:
    post:
      tags: [operator]
      summary: Get a pack's manifest
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {key: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/domains/register:
    post:
      tags: [operator]
      summary: Register a domain pack
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [domain, version, description]}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/learn:
    post:
      tags: [operator]
      summary: Propose rules from the runs that have an outcome
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/learn/brief:
    post:
      tags: [operator]
      summary: The prompt that asks an author for rules from the labelled runs
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {policy: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/learn/grade:
    post:
      tags: [operator]
      summary: Test and score an author's answer to that prompt
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {policy: {type: string}, answer: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/incidents/list:
    post:
      tags: [operator]
      summary: List the proposals that wait, and the likely incidents
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/incidents/waiting:
    post:
      tags: [operator]
      summary: Count the proposals that wait
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/incidents/brief:
    post:
      tags: [operator]
      summary: The prompt that asks an author for a rule against an event
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {run: {type: string, description: "RUN or RUN:INDEX"}, ns: {type: string}, why: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/incidents/prove:
    post:
      tags: [operator]
      summary: Test an author's answer, and keep the rules that pass as proposals
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {run: {type: string, description: "RUN or RUN:INDEX"}, ns: {type: string}, why: {type: string}, author: {type: string}, answer: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/incidents/choose:
    post:
      tags: [operator]
      summary: Enforce a proposal, or a candidate that was shown, and draft its capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {run: {type: string, description: "RUN or RUN:INDEX"}, ns: {type: string}, choose: {type: string}, patch: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/incidents/discard:
    post:
      tags: [operator]
      summary: Drop a proposal
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/incidents/report:
    post:
      tags: [operator]
      summary: Mark a run as failed, and offer rules that would have stopped one of its events
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {run: {type: string, description: "RUN or RUN:INDEX"}, ns: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/incidents/resolve:
    post:
      tags: [operator]
      summary: Enforce a rule for an incident, and draft its capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {run: {type: string, description: "RUN or RUN:INDEX"}, ns: {type: string}, rule: {type: object}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/reviews/list:
    post:
      tags: [operator]
      summary: Show the hits of one capsule, or of all that are held
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/reviews/amend:
    post:
      tags: [operator]
      summary: Relabel runs and waive hits, then retest the capsule
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {cid: {type: string}, failed: {type: array, items: {type: object, properties: {run: {type: string}, ns: {type: string}}}}, waive: {type: array, items: {type: object, properties: {run: {type: string}, ns: {type: string}}}}, unwaive: {type: array, items: {type: object, properties: {run: {type: string}, ns: {type: string}}}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/storage/check:
    post:
      tags: [operator]
      summary: Fail with the cause if writes do, or the disk is full
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rules/test:
    post:
      tags: [operator]
      summary: Run the tests that came with the installed rules
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/rules/report:
    post:
      tags: [operator]
      summary: Account for each installed rule
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/capsules/search:
    post:
      tags: [operator]
      summary: Search the capsules; with `behind` in the answer, ask again
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {text: {type: string}, error: {type: string}, tool: {type: string}, event: {$ref: "#/components/schemas/Event"}, vouched: {type: boolean}, limit: {type: integer, maximum: 100}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/gate:
    post:
      tags: [operator]
      summary: Mask a call, judge it and record it
      security: [{operator: []}, {hooks: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, event: {$ref: "#/components/schemas/Event"}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/poll:
    post:
      tags: [operator]
      summary: The answer on a held call as it now stands
      security: [{operator: []}, {hooks: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, event: {$ref: "#/components/schemas/Event"}, seq: {type: integer}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/result:
    post:
      tags: [operator]
      summary: Mask a call's result and record it
      security: [{operator: []}, {hooks: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, event: {$ref: "#/components/schemas/Event"}, seq: {type: integer}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/preview:
    post:
      tags: [operator]
      summary: Judge a call and record nothing
      security: [{operator: []}, {hooks: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, event: {$ref: "#/components/schemas/Event"}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/witness:
    post:
      tags: [operator]
      summary: Record a listing of tools, unjudged
      security: [{operator: []}, {hooks: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, event: {$ref: "#/components/schemas/Event"}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/report:
    post:
      tags: [operator]
      summary: Add an agent's report as a failed run
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, run: {type: object}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/recent:
    post:
      tags: [operator]
      summary: The latest calls in an agent's scope, masked
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {scope: {type: object}, question: {type: object}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/run:
    post:
      tags: [operator]
      summary: Part of one run in scope, masked
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {scope: {type: object}, question: {type: object}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/shapes:
    post:
      tags: [operator]
      summary: The fields of tools' arguments and results
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {scope: {type: object}, question: {type: object}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/query:
    post:
      tags: [operator]
      summary: Select calls in scope, and compute columns for them
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {scope: {type: object}, question: {type: object}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/backtest:
    post:
      tags: [operator]
      summary: Replay the runs in scope, and everyday work, through some rules
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {scope: {type: object}, question: {type: array, items: {}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/explain:
    post:
      tags: [operator]
      summary: Why a rule does or does not hit one event
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {scope: {type: object}, question: {type: object}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/propose:
    post:
      tags: [operator]
      summary: Test an agent's rule, and keep it as a proposal if it passes
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {scope: {type: object}, question: {type: object}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/read:
    post:
      tags: [operator]
      summary: Read an object, or a page of a query
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, id: {type: string}, tags: {type: object}, equals: {type: object}, limit: {type: integer}, cursor: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/write:
    post:
      tags: [operator]
      summary: Put or delete an object through the gate
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, op: {enum: [put, delete]}, run: {type: string}, type: {type: string}, id: {type: string}, body: {}, tags: {type: object}, if_commit: {type: string}, idempotency_key: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/verify/properties:
    post:
      tags: [operator]
      summary: Check temporal properties against the ledger, and answer with the report
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, files: {type: array, items: {type: object, properties: {name: {type: string}, text: {type: string}}}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/webhooks/add:
    post:
      tags: [operator]
      summary: Add a webhook
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [name, url], properties: {name: {type: string}, url: {type: string}, format: {type: string, enum: [generic, slack]}, replay: {type: boolean}, after: {type: integer}, severity: {type: string, enum: [info, warning, critical]}, kinds: {type: array, items: {type: string}}, tools: {type: array, items: {type: string}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/webhooks/list:
    post:
      tags: [operator]
      summary: List the webhooks, with their backlogs and failures
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/webhooks/show:
    post:
      tags: [operator]
      summary: Show a webhook, without its URL
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [name], properties: {name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/webhooks/remove:
    post:
      tags: [operator]
      summary: Remove a webhook
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [name], properties: {name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /:
    get:
      tags: [operator]
      summary: The console, which is a sign-in page to anyone but the operator
      description: The routes under /console/ serve this page's script alone, and may change with any release.
      security: []
      responses:
        "200": {description: An HTML page}
  /operator/v1/console/link:
    post:
      tags: [operator]
      summary: Make a link that signs one browser in to the console
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/snapshots:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [snapshots]
      summary: Take a snapshot, with what the agent hands over
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                agent: {type: string}
                scope: {enum: [agent, namespace]}
                trigger: {enum: [scheduled, pre-action, anomaly-detected, manual-override, shutdown]}
                version: {type: object, properties: {code: {type: string}, model: {type: string}, prompt: {type: string}}}
                handover: {type: object, properties: {working_memory: {}, memory_pointers: {}, in_flight: {type: array, items: {type: object}}, environment: {type: object, additionalProperties: {type: string}}}}
                release: {type: array, items: {type: object, properties: {key: {type: string}, owner: {type: string}, token: {type: integer}}}}
      responses:
        "200": {description: It is durable, content: {application/json: {schema: {type: object, properties: {id: {type: string}, position: {type: integer}, dropped: {type: array, items: {type: string}}, released: {type: array, items: {type: string}}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/handover:
    parameters: [{$ref: "#/components/parameters/ns"}, {name: agent, in: query, required: true, schema: {type: string}}]
    get:
      tags: [snapshots]
      summary: Get back one's own last hand-over
      responses:
        "200": {description: The hand-over, content: {application/json: {schema: {type: object, properties: {snapshot: {type: string}, version: {type: object}, handover: {type: object}}}}}}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/snapshots/create:
    post:
      tags: [operator]
      summary: Take a snapshot
      security: [{operator: []}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {ns: {type: string}, agent: {type: string}, scope: {type: string}, trigger: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/snapshots/list:
    post:
      tags: [operator]
      summary: List snapshots, newest first
      security: [{operator: []}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {ns: {type: string}, agent: {type: string}, limit: {type: integer}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/snapshots/last-good:
    post:
      tags: [operator]
      summary: Find the latest snapshot before a violation
      security: [{operator: []}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {violation: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/snapshots/show:
    post:
      tags: [operator]
      summary: Check a snapshot and read it
      security: [{operator: []}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {id: {type: string}, mirror: {type: string}, read: {type: object, properties: {id: {type: string}, secret: {type: string}}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/snapshots/diff:
    post:
      tags: [operator]
      summary: Compare a snapshot with another or with the present
      security: [{operator: []}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {id: {type: string}, to: {type: string}, mirror: {type: string}, read: {type: object, properties: {id: {type: string}, secret: {type: string}}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/snapshots/restore:
    post:
      tags: [operator]
      summary: Restore a snapshot
      security: [{operator: []}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {id: {type: string}, dry_run: {type: boolean}, mirror: {type: string}, read: {type: object, properties: {id: {type: string}, secret: {type: string}}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/snapshots/verify:
    post:
      tags: [operator]
      summary: Hash every snapshot again and heal from mirrors
      security: [{operator: []}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {mirror: {type: string}, read: {type: object, properties: {id: {type: string}, secret: {type: string}}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/snapshots/push:
    post:
      tags: [operator]
      summary: Push to mirrors
      security: [{operator: []}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {mirror: {type: string}, all: {type: boolean}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/fail-safe/list:
    post:
      tags: [operator]
      summary: List the agents in fail-safe
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/fail-safe/release:
    post:
      tags: [operator]
      summary: Release an agent from fail-safe
      security: [{operator: []}]
      requestBody: {content: {application/json: {schema: {type: object, properties: {ns: {type: string}, name: {type: string}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    agent: {type: http, scheme: bearer, description: "The agent token, a capability token or the operator token. An open node needs none."}
    operator: {type: http, scheme: bearer, description: The token in operator.token.}
    hooks: {type: http, scheme: bearer, description: "The agent_token in node.json, with which hooks and the MCP proxy have calls judged and recorded."}
    alerts: {type: http, scheme: bearer, description: "The token that `thymus alerts token` prints, which can only read alerts."}
  parameters:
    ns: {name: ns, in: path, required: true, schema: {type: string, maxLength: 128}}
    id: {name: id, in: path, required: true, schema: {type: string}}
    If-Match: {name: If-Match, in: header, description: The ETag that the object must still have, schema: {type: string}}
    If-None-Match: {name: If-None-Match, in: header, description: "On a write, * for an object that must not exist", schema: {type: string}}
    Idempotency-Key: {name: Idempotency-Key, in: header, description: Makes a repeat get the first answer, schema: {type: string}}
    If-Resource: {name: If-Resource, in: header, description: The key of a lease that must be in force, schema: {type: string}}
    If-Fence: {name: If-Fence, in: header, description: That lease's token, schema: {type: string}}
    Thymus-Run: {name: Thymus-Run, in: header, description: The run that the write belongs to, schema: {type: string}}
    Last-Event-ID: {name: Last-Event-ID, in: header, description: The event to resume after, schema: {type: string}}
  responses:
    Error:
      description: A 4xx if the request is at fault, or 503 if a write could not be made durable or a large request found no room
      content: {application/json: {schema: {type: object, required: [error], properties: {error: {type: string}}}}}
    Done:
      description: For most routes, what the matching command prints under --json
      content: {application/json: {schema: {}}}
    Ruling:
      description: The gate's answer, whatever it decided
      content: {application/json: {schema: {$ref: "#/components/schemas/Ruling"}}}
    Refusal:
      description: Nothing was written
      content: {application/json: {schema: {$ref: "#/components/schemas/Refusal"}}}
    Object:
      description: The object
      headers: {ETag: {description: Its commit in quotes, schema: {type: string}}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
    Page:
      description: The objects
      headers: {Thymus-Cursor: {description: Where the next page starts if there is one, schema: {type: string}}}
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Object"}}}}
  schemas:
    Strings: {type: array, items: {type: string}}
    Tags: {type: object, additionalProperties: {type: string}}
    Decision: {type: string, enum: [allow, deny, ask, patch]}
    Cause: {type: object, properties: {actor: {type: string}, trigger: {type: string}, note: {type: string}}}
    State:
      type: object
      required: [hash]
      additionalProperties: false
      properties: {ids: {$ref: "#/components/schemas/Strings"}, hash: {type: string}}
    Assume: {oneOf: [{$ref: "#/components/schemas/State"}, {type: array, items: {$ref: "#/components/schemas/State"}}]}
    Changed: {type: array, items: {type: object, properties: {id: {type: string}, hash: {type: string}}}}
    Event:
      type: object
      required: [op]
      properties:
        op: {type: string, enum: [call, result, put, delete, message, end]}
        run: {type: string}
        agent: {type: string}
        ts: {type: string, format: date-time}
        call_id: {type: string}
        context: {type: object}
        tool: {type: string}
        args: {}
        result: {}
        error: {type: string}
        type: {type: string}
        id: {type: string}
        body: {}
        tags: {$ref: "#/components/schemas/Tags"}
        role: {type: string}
        text: {type: string}
        outcome: {type: string, enum: [ok, failed, unknown]}
        assume: {$ref: "#/components/schemas/Assume"}
        event_id: {type: string, maxLength: 64, description: At the gate; its run takes an event with this id once}
        hold_only: {type: boolean, description: At the gate; record the call only if a rule holds it}
        resumes: {type: boolean, description: At the gate; the call was held and is never taken as a new one}
    PermitRequest:
      allOf: [{$ref: "#/components/schemas/Event"}]
      properties: {ttl: {type: integer, minimum: 0, maximum: 600, description: Seconds}}
    Redemption:
      allOf: [{$ref: "#/components/schemas/Event"}]
      required: [permit]
      properties: {permit: {type: string}}
    Ruling:
      type: object
      required: [id, decision, rule, message]
      properties:
        id: {type: string}
        decision: {$ref: "#/components/schemas/Decision"}
        rule: {type: string}
        message: {type: string}
        capsule: {type: string}
        signer: {type: string}
        event: {$ref: "#/components/schemas/Event"}
        changed: {$ref: "#/components/schemas/Changed"}
        violations: {$ref: "#/components/schemas/Strings"}
        permit: {type: string}
        expires_at: {type: string, format: date-time}
    Refusal:
      type: object
      required: [error]
      properties:
        error: {type: string}
        violations: {$ref: "#/components/schemas/Strings"}
        changed: {$ref: "#/components/schemas/Changed"}
        id: {type: string}
        decision: {$ref: "#/components/schemas/Decision"}
        rule: {type: string}
        message: {type: string}
        capsule: {type: string}
        signer: {type: string}
    Put:
      type: object
      required: [type, body]
      properties:
        type: {type: string}
        body: {}
        id: {type: string}
        tags: {$ref: "#/components/schemas/Tags"}
        ttl_seconds: {type: [integer, "null"], minimum: 0}
        parents: {$ref: "#/components/schemas/Strings"}
        cause: {$ref: "#/components/schemas/Cause"}
        assume: {$ref: "#/components/schemas/Assume"}
    Object:
      type: object
      required: [id, ns, type, body, tags, ttl_seconds, parents, commit, ts, commit_seq]
      properties:
        id: {type: string}
        ns: {type: string}
        type: {type: string}
        body: {}
        tags: {$ref: "#/components/schemas/Tags"}
        ttl_seconds: {type: [integer, "null"]}
        parents: {$ref: "#/components/schemas/Strings"}
        commit: {type: string}
        prev_commit: {type: string}
        ts: {type: string, format: date-time}
        commit_seq: {type: integer}
        cause: {$ref: "#/components/schemas/Cause"}
    Transaction:
      type: object
      required: [writes]
      properties:
        assume: {$ref: "#/components/schemas/Assume"}
        writes:
          type: array
          minItems: 1
          maxItems: 1000
          items:
            oneOf:
              - {allOf: [{$ref: "#/components/schemas/Put"}], required: [op], properties: {op: {const: put}}}
              - {type: object, required: [op, id], properties: {op: {const: delete}, id: {type: string}}}
    Committed:
      type: object
      properties:
        objects: {type: array, items: {oneOf: [{$ref: "#/components/schemas/Object"}, {type: "null"}]}}
    JSONPath: {type: object, properties: {equals: {type: object}}}
    Query:
      type: object
      properties:
        tags: {$ref: "#/components/schemas/Tags"}
        tag_filter: {$ref: "#/components/schemas/Tags"}
        jsonpath: {$ref: "#/components/schemas/JSONPath"}
        vector:
          type: object
          properties: {field: {type: string}, top_k: {type: integer}, embedding: {type: array, items: {type: number}}}
        fields: {$ref: "#/components/schemas/Strings"}
        limit: {type: integer, minimum: 0}
        cursor: {type: string}
    LeaseRequest:
      type: object
      required: [key, owner]
      properties: {key: {type: string}, owner: {type: string}, token: {type: integer}, ttl: {type: integer, description: Seconds}}
    Lease: {type: object, properties: {token: {type: integer}, expires_at: {type: string, format: date-time}}}
    Invariants:
      type: object
      required: [rules]
      properties:
        rules:
          type: array
          items:
            type: object
            required: [field]
            properties:
              field: {type: string}
              required: {type: boolean}
              type: {type: string}
              eq: {}
              one_of: {type: array, items: {}}
              gte: {type: number}
              lte: {type: number}
              gt: {type: number}
              lt: {type: number}
              regex: {type: string}
    ChainReport:
      type: object
      properties:
        ok: {type: boolean}
        namespace: {type: string}
        objects_checked: {type: integer}
        entries_checked: {type: integer}
        breaks:
          type: array
          items: {type: object, properties: {ns: {type: string}, commit_seq: {type: integer}, reason: {type: string}}}
    Explain:
      type: object
      required: [ns]
      properties:
        ns: {type: string}
        filter: {type: object, properties: {tags: {$ref: "#/components/schemas/Tags"}, jsonpath: {$ref: "#/components/schemas/JSONPath"}}}
        top_k_vec: {type: object, properties: {field: {type: string}, k: {type: integer}}}
