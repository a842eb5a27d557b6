paths:
  /operator/v1/hooks/judge:
    post:
      tags: [operator]
      summary: Mask a hooked call's secrets, then judge and record it
      security: [{operator: []}]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {ns: {type: string}, event: {$ref: "#/components/schemas/Event"}}}}}}
      responses:
        "200": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /operator/v1/hooks/witness:
    post:
      tags: [operator]
      summary: Mask and record a call that has run, or a message
      security: [{operator: []}]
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
        default: {$ref: "#/components/responses/Error"}
  /v1/{ns}/traces:
    parameters: [{$ref: "#/components/parameters/ns"}]
    post:
      tags: [gate]
      summary: Record the tool spans of an OTLP/HTTP export
      requestBody: {required: true, content: {application/json: {schema: {type: object}}, application/x-protobuf: {}}}
      responses:
        "200": {description: "An ExportTraceServiceResponse, in the request's encoding"}
        default: {$ref: "#/components/responses/Error"}
