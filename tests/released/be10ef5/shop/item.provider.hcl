# Generated from an OpenAPI document. Put your changes in override.hcl.

resource "shop_item" {
  path = "/items/${self.id}"
  id   = int64

  attribute "title" { type = string }
  attribute "stock_count" {
    type     = int64
    optional = true
    computed = true
    stable   = true
  }
}

data "shop_item" {
  path = "/items/${self.id}"

  attribute "id" { type = int64 }
  attribute "title" {
    type     = string
    computed = true
  }
  attribute "stock_count" {
    type     = int64
    computed = true
  }
}
