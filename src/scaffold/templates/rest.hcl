provider "{{name}}" {
  source  = {{source}}
  version = "{{version}}"
  files   = [] # nothing is shipped beside the manifest

  api {
    url     = provider.url
    headers = { Authorization = "Bearer ${provider.token}" }
    probe   = "/me" # a 404 means "gone" only while this succeeds
  }

  attribute "url" {
    type    = string
    env     = "{{NAME}}_URL"
    default = "http://127.0.0.1:8080"
  }
  attribute "token" {
    type      = string
    sensitive = true
    env       = "{{NAME}}_TOKEN"
    default   = "stand-in" # remove this for a real API
  }
}

resource "{{name}}_note" {
  description = "A note."

  # It is read by GET, updated by PATCH and deleted by DELETE here, and created by a POST to /notes.
  path = "/notes/${self.id}"
  id   = int64 # chosen by the API

  attribute "title" {
    type       = string # required, since it is not optional, computed or given a default
    min_length = 1
  }
  attribute "body" {
    type     = string
    optional = true
  }
  attribute "priority" {
    type    = uint8
    default = 3
    max     = 5
  }
}
