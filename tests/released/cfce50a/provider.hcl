provider "shelf" {
  source  = "example.com/acme/shelf"
  version = "0.1.0"
  handler { command = ["python3", "${path.module}/handler.py"] }
}

resource "shelf_book" {
  attribute "title" {
    type    = string
    replace = true
  }
  attribute "pages" { type = uint16 }
  attribute "cover" {
    type     = string
    optional = true
    replace  = true
  }
  attribute "lent" {
    type     = bool
    optional = true
    replace  = true
  }
  attribute "code" {
    type      = string
    optional  = true
    sensitive = true
  }
  attribute "id" {
    type     = string
    computed = true
    stable   = true
  }
}
