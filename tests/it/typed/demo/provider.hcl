format = 1

provider "demo" {
  source  = "example.com/acme/demo"
  version = "0.1.0"
  hooks   = ["validate"]

  attribute "region" {
    description = "Where the queues are."
    type        = string
    default     = "north"
    env         = "DEMO_REGION"
  }
  provider_meta {
    attribute "module" {
      type = string
    }
  }
}

resource "demo_queue" {
  description      = "A message queue."
  hooks            = ["validate", "plan", "import", "upgrade", "upgrade_identity", "move"]
  version          = 2
  identity_version = 1
  timeouts         = { create = "10m" }

  attribute "comment" {
    type       = string
    optional   = true
    deprecated = "Use note"
  }
  attribute "id" {
    type     = string
    computed = true
    stable   = true
    not_null = true
  }
  attribute "name" {
    description = "Name, unique in the region."
    type        = string
    replace     = true
    identity    = true
  }
  attribute "note" {
    type     = string
    optional = true
  }
  block "subscriber" {
    nesting = "list"

    attribute "address" {
      type = string
    }
    attribute "password" {
      type       = string
      write_only = true
    }
  }
  attribute "timeout" {
    type    = uint16
    default = 30
  }
  attribute "token" {
    type       = string
    optional   = true
    write_only = true
  }
  attribute "url" {
    description = "Known as soon as the name is."
    type        = string
    computed    = true
    not_null    = true
  }
}

resource "demo_row" {
  attribute "city" {
    type     = string
    optional = true
  }
  attribute "id" {
    type     = uint64
    computed = true
    stable   = true
    not_null = true
  }
  attribute "name" {
    type     = string
    optional = true
  }
}

resource "demo_shapes" {
  description     = "Every shape.\n\nIt stores nothing."
  deprecated      = "For tests only"
  exactly_one_of  = [["policy", "network"]]
  at_least_one_of = [["big", "small"]]

  attribute "anything" {
    type     = any
    optional = true
  }
  attribute "big" {
    type     = uint64
    optional = true
    max      = 18446744073709551615
    requires = ["small"]
  }
  attribute "exact" {
    type     = number
    optional = true
  }
  attribute "gaps" {
    type          = list(string)
    optional      = true
    null_elements = true
  }
  attribute "grid" {
    type     = list(list(int32))
    optional = true
  }
  attribute "labels" {
    type     = map(string)
    optional = true
  }
  block "limits" {
    nesting = "group"

    attribute "strict" {
      type    = bool
      default = true
    }
  }
  attribute "mode" {
    type    = string
    default = "read_only"
    one_of  = ["read_only", "rw"]
  }
  attribute "modes" {
    type     = set(string)
    optional = true
    one_of   = ["read_only", "rw"]
  }
  attribute "network" {
    type        = string
    optional    = true
    custom_type = cidr
  }
  block "origin" {
    nesting = "single"

    attribute "x" {
      type = float64
    }
    attribute "y" {
      type     = float64
      optional = true
    }
  }
  attribute "pair" {
    type     = tuple([string, bool])
    optional = true
  }
  attribute "parent" {
    type     = string
    computed = true
  }
  attribute "places" {
    nesting  = "map"
    optional = true

    attribute "x" {
      type = float64
    }
    attribute "y" {
      type     = float64
      optional = true
    }
  }
  attribute "point" {
    type     = object({ x = float64, y = optional(float64) })
    optional = true
  }
  attribute "policy" {
    type           = string
    optional       = true
    custom_type    = json
    conflicts_with = ["network"]
  }
  attribute "ports" {
    type     = set(uint16)
    optional = true
  }
  attribute "ratio" {
    type    = float32
    default = 0.5
    max     = 1.5
  }
  attribute "rules" {
    nesting  = "set"
    optional = true
    key      = ["port"]

    attribute "id" {
      type     = uint32
      computed = true
      stable   = true
      not_null = true
    }
    attribute "port" {
      type = uint16
    }
    attribute "protocol" {
      type    = string
      default = "tcp"
    }
  }
  attribute "scopes" {
    type        = list(string)
    optional    = true
    custom_type = multiset
  }
  attribute "serial" {
    type         = string
    optional     = true
    handler_type = uint64
  }
  attribute "small" {
    type     = int8
    optional = true
    one_of   = [-5, 0, 5]
    min      = -5
  }
  block "stop" {
    nesting   = "list"
    max_items = 2

    attribute "x" {
      type = float64
    }
    attribute "y" {
      type     = float64
      optional = true
    }
  }
  attribute "type" {
    type       = string
    optional   = true
    sensitive  = true
    min_length = 1
    max_length = 8
    pattern    = "^[a-z]+$"
  }
  attribute "zone" {
    type     = string
    optional = true
    computed = true
    not_null = true
  }
}

data "demo_region" {
  attribute "name" {
    type     = string
    computed = true
    not_null = true
  }
}

ephemeral "demo_lease" {
  attribute "role" {
    type = string
  }
  attribute "token" {
    type     = string
    computed = true
    not_null = true
  }
}

list "demo_queue" {
  attribute "prefix" {
    type    = string
    default = ""
  }
}

action "demo_drain" {
  attribute "batches" {
    type    = uint8
    default = 2
  }
  attribute "queue" {
    type = string
  }
}

function "join" {
  summary     = "Joins numbers."
  description = "Joins numbers.\n\nNull ones are skipped."
  returns     = string

  parameter "separator" {
    description = "A comma by default."
    type        = string
    nullable    = true
  }
  parameter "numbers" {
    type     = uint8
    nullable = true
    variadic = true
  }
}
