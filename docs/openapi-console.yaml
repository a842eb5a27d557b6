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
