# Generated from an OpenAPI document. Put your changes in override.hcl.

resource "t_user" {
  path = "/users/${self.id}"

  create { path = "/users/${self.id}" }
  update { method = "PUT" }

  attribute "id" { type = string }
  attribute "name" {
    type     = string
    optional = true
    computed = true
    stable   = true
  }
}

data "t_user" {
  path = "/users/${self.id}"

  attribute "id" { type = string }
  attribute "name" {
    type     = string
    computed = true
  }
}
