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
