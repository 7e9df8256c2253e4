openapi: 3.0.3
info: {title: Things}
paths:
  /shelves:
    post: &write
      requestBody: &shelf {content: {application/json: {schema: {$ref: '#/components/schemas/Shelf'}}}}
      responses: {200: *shelf}
  /shelves/{id}:
    get: {responses: {200: *shelf}}
    patch: *write
    delete: {}
  /users:
    post: &rename
      requestBody: &user {content: {application/json: {schema: {$ref: '#/components/schemas/User'}}}}
      responses: {200: *user}
  /users/{id}:
    get: {responses: {200: *user}}
    put: *rename
    post: *rename
    delete: {}
components:
  schemas:
    User: {properties: {id: {type: integer, readOnly: true}, name: {type: string}}}
    Shelf:
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string}
        tags: {type: array, uniqueItems: true, items: {type: string}}
        ttl: {type: integer, default: 60}
        routing_key: {type: string}
        rules: {type: array, items: {properties: {port: {type: integer}, protocol: {type: string}}}}
