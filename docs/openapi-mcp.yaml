paths:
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
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, event: {$ref: "#/components/schemas/Event"}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/poll:
    post:
      tags: [operator]
      summary: The answer on a held call as it now stands
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, event: {$ref: "#/components/schemas/Event"}, seq: {type: integer}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/result:
    post:
      tags: [operator]
      summary: Mask a call's result and record it
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, event: {$ref: "#/components/schemas/Event"}, seq: {type: integer}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/preview:
    post:
      tags: [operator]
      summary: Judge a call and record nothing
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, event: {$ref: "#/components/schemas/Event"}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/mcp/witness:
    post:
      tags: [operator]
      summary: Record a listing of tools, unjudged
      security: [{operator: []}]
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
