provider "lab" {
  source  = "example.com/acme/lab"
  version = "0.1.0"

  handler {
    command = ["python3", "${path.module}/handler.py"]
  }

  attribute "store" {
    description = "The folder that holds one file for each object <& no more>."
    type        = string
    default     = "store"
  }
  attribute "fault" {
    description = "A fault for the handler to have."
    type        = string
    default     = ""
    env         = "LAB_FAULT"
  }
  attribute "token" {
    type      = string
    optional  = true
    sensitive = true
    env       = "LAB_TOKEN"
  }
}

resource "lab_item" {
  attribute "id" {
    type     = uint64
    computed = true
    identity = true
  }
  attribute "name" {
    type = string
  }
  attribute "serial" {
    type     = int64
    optional = true
  }
  attribute "steps" {
    type     = list(string)
    optional = true
  }
  attribute "parent_id" {
    type     = uint64
    optional = true
    replace  = true
  }
  attribute "note" {
    type       = string
    optional   = true
    deprecated = "Use name."
  }
}

resource "lab_account" {
  version = 2

  attribute "id" {
    type     = string
    computed = true
    stable   = true
  }
  attribute "password" {
    type      = string
    sensitive = true
  }
  attribute "code" {
    type      = string
    optional  = true
    sensitive = true
    pattern   = "^[0-9]{6}$"
  }
  attribute "pin" {
    type      = uint32
    optional  = true
    sensitive = true
    min       = 1000
  }
  attribute "vault" {
    type      = map(string)
    optional  = true
    sensitive = true
  }
  attribute "phrase" {
    type       = string
    optional   = true
    write_only = true
  }
  attribute "key" {
    type      = string
    computed  = true
    stable    = true
    sensitive = true
  }
  attribute "url" {
    type     = string
    computed = true
  }
  attribute "digest" {
    description = "Of the password, if `hashed`."
    type        = string
    computed    = true
  }
  attribute "hashed" {
    type    = bool
    default = false
  }
}

resource "lab_shapes" {
  exactly_one_of = [["left", "right"]]
  timeouts       = { create = "1m" }

  attribute "id" {
    type     = string
    computed = true
    stable   = true
  }
  attribute "left" {
    type     = int8
    optional = true
    requires = ["ratio"]
  }
  attribute "right" {
    type           = string
    optional       = true
    one_of         = ["up", "down"]
    conflicts_with = ["weight"]
  }
  attribute "ratio" {
    type     = float64
    optional = true
    min      = 0
    max      = 1
  }
  attribute "weight" {
    type     = float32
    optional = true
  }
  attribute "slug" {
    type       = string
    optional   = true
    pattern    = "^[a-z][a-z0-9-]*$"
    min_length = 20
    max_length = 24
  }
  attribute "policy" {
    type        = string
    optional    = true
    custom_type = json
  }
  attribute "number" {
    type         = string
    optional     = true
    handler_type = int64
  }
  attribute "anything" {
    type     = any
    optional = true
  }
  attribute "tags" {
    type       = map(string)
    optional   = true
    max_length = 3
  }
  attribute "pair" {
    type     = tuple([bool, list(uint8)])
    optional = true
  }
  attribute "rules" {
    type     = set(object({ port = uint16, proto = optional(string, "tcp") }))
    optional = true
  }
  attribute "members" {
    nesting  = "set"
    optional = true
    key      = ["name"]

    attribute "name" {
      type = string
    }
    attribute "badge" {
      type     = string
      computed = true
      stable   = true
    }
  }
  block "mount" {
    nesting   = "list"
    max_items = 2

    attribute "source" {
      type = any
    }
  }
  block "zone" {
    nesting = "map"

    attribute "size" {
      type    = uint8
      default = 1
    }
  }
}

data "lab_echo" {
  attribute "text" {
    type = string
  }
  attribute "echo" {
    type     = string
    computed = true
  }
}

ephemeral "lab_lease" {
  attribute "ticket" {
    type     = string
    computed = true
  }
}

list "lab_item" {
}

action "lab_ring" {
  attribute "times" {
    type = uint8
  }
}

function "sum" {
  parameter "first" {
    type     = int64
    nullable = true
  }
  parameter "rest" {
    type     = int64
    variadic = true
  }
  returns = int64
}
