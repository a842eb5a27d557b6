paths:
  /operator/v1/learn:
    post:
      tags: [operator]
      summary: Propose rules from the runs that have an outcome
      security: [{operator: []}]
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
  /operator/v1/rules/report:
    post:
      tags: [operator]
      summary: Account for each installed rule
      security: [{operator: []}]
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
