provider "tickets" {
  source  = "example.com/acme/tickets"
  version = "0.1.0"
  files   = ["provider.hcl"]

  handler {
    url              = "http://127.0.0.1:8080/"
    headers_from_env = { Authorization = "TICKETS_AUTHORIZATION" }
    int64_as_string  = true # JavaScript would round an ID above 2^53
  }

  attribute "author" {
    description = "Who the service's log says has made each change."
    type        = string
    optional    = true
  }
}

resource "tickets_ticket" {
  description = "A piece of work."

  attribute "id" {
    type     = uint64
    computed = true
    stable   = true
  }
  attribute "title" {
    type       = string
    min_length = 1
  }
  attribute "priority" {
    type    = uint8
    default = 3
    max     = 5
  }
  attribute "parent_id" {
    description = "The ticket that this is a part of."
    type        = uint64
    optional    = true
  }
}
