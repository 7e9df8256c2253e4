format = 1

overlay "acme/shelf" {
  versions = "~> 0.1"

  resource "shelf_book" {
    attribute "title" { custom_type = case_insensitive }
    attribute "code" { normalize = trimspace(value) }
  }
}
