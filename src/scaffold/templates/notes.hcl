provider "{{name}}" {
  source  = {{source}}
  version = "{{version}}"
{{handler}}
  # Each call gets the settings as `provider`.
  # attribute "token" {
  #   type      = string
  #   sensitive = true
  #   env       = "API_TOKEN"
  # }
}

resource "{{name}}_note" {
  description = "A note, kept in a file."

  attribute "id" {
    description = "Chosen by the handler."
    type        = string
    computed    = true
    stable      = true # an update keeps it
    not_null    = true # a create that forgets it fails
  }
  attribute "title" {
    type       = string # required, since it is not optional, computed or given a default
    min_length = 1
    replace    = true # a change deletes the note and creates another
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
