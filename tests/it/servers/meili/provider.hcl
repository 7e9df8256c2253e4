provider "meili" {
  source  = "example.com/acme/meili"
  version = "0.1.0"

  api {
    url     = provider.url
    headers = { Authorization = "Bearer ${provider.token}" }
    probe   = "/version"
    names   = "camelCase"
  }
  attribute "url" {
    type = string
    env  = "MEILI_URL"
  }
  attribute "token" {
    type      = string
    sensitive = true
    env       = "MEILI_TOKEN"
  }
}

resource "meili_index" {
  path = "/indexes/${self.uid}"

  wait {
    path  = "/tasks/${response.body.taskUid}"
    until = response.body.status == "succeeded"
    error = response.body.canceledBy != null ? "canceled" : response.body.error.message
  }
  attribute "primary_key" { type = string }
  attribute "uid" {
    type     = string
    replace  = true
    identity = true
  }
}

list "meili_index" {
  path   = "/indexes"
  query  = { limit = 2 }
  result = response.body.results
  next   = length(response.body.results) > 0 ? { offset = page * 2 } : null
}

# Every index has settings, and a DELETE resets them.
resource "meili_settings" {
  path  = "/indexes/${self.index}/settings"
  adopt = true
  create { method = "PATCH" }

  wait {
    path  = "/tasks/${response.body.taskUid}"
    until = response.body.status == "succeeded"
    error = response.body.error.message
  }
  attribute "index" { type = string }
  attribute "filterable_attributes" {
    type     = set(string)
    optional = true
  }
  attribute "ranking_rules" { type = list(string) }
  attribute "synonyms" {
    type     = map(list(string))
    optional = true
  }
  attribute "pagination" { type = object({ max_total_hits = uint32 }) }
}

resource "meili_key" {
  path = "/keys/${self.uid}"
  # It must be there, even as null.
  create { body = merge(fields, { expiresAt = null }) }

  attribute "name" { type = string }
  attribute "actions" {
    type    = set(string)
    replace = true
  }
  attribute "indexes" {
    type    = set(string)
    replace = true
  }
  attribute "uid" {
    type     = string
    computed = true
  }
  attribute "key" {
    type      = string
    computed  = true
    stable    = true
    sensitive = true
  }
}
