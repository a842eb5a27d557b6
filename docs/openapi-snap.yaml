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
