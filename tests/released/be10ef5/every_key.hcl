format = 1

provider "t" {
  source  = "example.com/test/t"
  version = "1.2.3-rc.1"
  hooks   = ["validate"]

  attribute "token" {
    type      = string
    sensitive = true
    env       = "T_TOKEN"
  }
  provider_meta {
    attribute "module" {
      type = string
    }
  }
}

resource "t_thing" {
  description      = "Says \"$${x}\", %%{y}, $$${z} and \\n.\n\t\u000dé"
  description_kind = "plain"
  deprecated       = "Use another."
  hooks            = ["validate", "plan", "import", "upgrade", "upgrade_identity", "move"]
  exactly_one_of   = [["a", "b"]]
  at_least_one_of  = [["a", "exact"]]
  version          = 2
  identity_version = 1
  timeouts         = { create = "1h" }

  attribute "a" {
    type           = string
    optional       = true
    replace        = true
    custom_type    = case_insensitive
    one_of         = ["x", "y"]
    min_length     = 1
    max_length     = 9
    pattern        = "^\\w$"
    conflicts_with = ["b"]
    requires       = ["exact"]
    deprecated     = ""
  }
  attribute "b" {
    type       = list(list(object({ "for" = optional(bool), "x y" = tuple([any, float32]) })))
    optional   = true
    write_only = true
  }
  attribute "exact" {
    type    = number
    default = 0.1000000000000000000000000000001
    min     = -123456789012345678901234567890
    max     = 18446744073709551616
  }
  attribute "id" {
    type         = string
    computed     = true
    stable       = true
    not_null     = true
    identity     = true
    handler_type = uint64
  }
  attribute "members" {
    nesting        = "list"
    default        = [{ name = "a", port = 80 }]
    key            = ["name"]
    custom_type    = multiset
    exactly_one_of = [["name"]]

    attribute "name" {
      type     = string
      optional = true
    }
    attribute "port" {
      type    = uint16
      default = 80
    }
  }
  block "rule" {
    nesting   = "set"
    min_items = 1
    max_items = 2

    block "inner" {
      nesting = "group"
    }
  }
}

resource "t_unruly" {
  omits_empty    = true
  appears_within = "30s"
  lock           = "${provider.token}/${self.size}"
  import_id      = "${"$"}${self.size}/\"${self.spec.name}"

  attribute "key" {
    type       = string
    sensitive  = true
    default    = provider.token
    unreadable = true
  }
  attribute "size" {
    type          = uint8
    optional      = true
    computed      = true
    stable        = true
    stable_unless = ["key"]
    replace_if    = new < old
  }
  attribute "spec" {
    nesting      = "single"
    ignore_added = ["sys/*"]

    attribute "name" {
      type        = string
      custom_type = duration
      normalize   = lower(trimprefix(value, "#"))
    }
    attribute "tags" {
      type         = set(string)
      ignore_added = true
    }
  }
  validation {
    condition     = self.size != 0
    error_message = "Not ${self.size}."
  }
}

data "t_thing" {
  hooks    = ["validate"]
  timeouts = {}
}

ephemeral "t_lease" {
  timeouts = { open = "5s" }

  attribute "timeouts" {
    nesting  = "single"
    optional = true

    attribute "open" {
      type     = string
      optional = true
    }
  }
}

list "t_thing" {
}

action "t_restart" {
  attribute "labels" {
    type          = map(any)
    null_elements = true
    default       = { "a.b" = "$${c}", "null" = "d" }
  }
}

function "join" {
  summary     = "Joins."
  description = "Joins *parts*."
  deprecated  = "Use the engine's."
  returns     = object({ text = string })

  parameter "separator" {
    description = "Between parts."
    type        = string
    nullable    = true
    max_length  = 1
  }
  parameter "parts" {
    type     = int8
    variadic = true
  }
}
