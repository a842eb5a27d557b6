paths:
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
