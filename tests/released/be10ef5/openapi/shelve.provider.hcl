# Generated from an OpenAPI document. Put your changes in override.hcl.

resource "t_shelve" {
  path = "/shelves/${self.id}"
  id   = int64

  attribute "name" {
    type     = string
    optional = true
    computed = true
    stable   = true
  }
  attribute "tags" {
    type     = set(string)
    optional = true
    computed = true
    stable   = true
  }
  attribute "ttl" {
    description = "The API's default is `60`."
    type        = int64
    optional    = true
    computed    = true
    stable      = true
  }
  attribute "routing_key" {
    type     = string
    optional = true
    computed = true
    stable   = true
  }
  attribute "rules" {
    nesting  = "list"
    optional = true
    computed = true
    stable   = true

    attribute "port" {
      type     = int64
      optional = true
      computed = true
      stable   = true
    }
    attribute "protocol" {
      type     = string
      optional = true
      computed = true
      stable   = true
    }
  }
}

data "t_shelve" {
  path = "/shelves/${self.id}"

  attribute "id" { type = int64 }
  attribute "name" {
    type     = string
    computed = true
  }
  attribute "tags" {
    type     = set(string)
    computed = true
  }
  attribute "ttl" {
    type     = int64
    computed = true
  }
  attribute "routing_key" {
    type     = string
    computed = true
  }
  attribute "rules" {
    nesting  = "list"
    computed = true

    attribute "port" {
      type     = int64
      computed = true
    }
    attribute "protocol" {
      type     = string
      computed = true
    }
  }
}
