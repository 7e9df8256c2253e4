openapi: 3.0.3
info: { title: Shop, version: "1" }
servers: [{ url: "https://shop.example.com" }]
paths:
  /items:
    post:
      requestBody: &item
        content: { application/json: { schema: { $ref: "#/components/schemas/Item" } } }
      responses: { "201": &answer { description: The item., content: { application/json: { schema: { $ref: "#/components/schemas/Item" } } } } }
  /items/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer, format: int64 } }]
    get: { responses: { "200": *answer } }
    patch: { requestBody: *item, responses: { "200": *answer } }
    delete: { responses: { "204": { description: Gone. } } }
components:
  schemas:
    Item:
      type: object
      required: [title]
      properties:
        id: { type: integer, format: int64, readOnly: true }
        title: { type: string }
        stockCount: { type: integer }
