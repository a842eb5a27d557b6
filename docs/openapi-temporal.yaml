paths:
  /operator/v1/verify/properties:
    post:
      tags: [operator]
      summary: Check temporal properties against the ledger, and answer with the report
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, files: {type: array, items: {type: object, properties: {name: {type: string}, text: {type: string}}}}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
