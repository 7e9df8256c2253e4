provider "ipam" {
  source  = "example.com/acme/ipam"
  version = "0.1.0"
  files   = ["provider.hcl", "handler.py"]

  handler {
    command = ["python3", "${path.module}/handler.py"]
  }

  attribute "database" {
    description = "The SQLite file that holds the pools and addresses."
    type        = string
    default     = "ipam.db"
    env         = "IPAM_DATABASE"
    min_length  = 1
  }
}

resource "ipam_pool" {
  description = "A range of IPv4 addresses."

  attribute "id" {
    type     = int64
    computed = true
    stable   = true
  }
  attribute "name" {
    type       = string
    min_length = 1
    max_length = 64
  }
  attribute "network" {
    description = "Any address in the range, such as `10.0.0.0`."
    type        = string
    replace     = true
    pattern     = "^((25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])$"
  }
  attribute "prefix_len" {
    type    = uint8
    default = 24
    replace = true
    min     = 8
    max     = 30
  }
  attribute "route_distinguisher" {
    description = "The 64-bit number that tells overlapping ranges apart in BGP."
    type        = uint64
    default     = 0
  }
  attribute "cidr" {
    description = "The range, such as `10.0.0.0/24`."
    type        = string
    computed    = true
    stable      = true
  }
}

resource "ipam_address" {
  description = "An address from a pool: the lowest that was free."

  attribute "id" {
    type     = int64
    computed = true
    stable   = true
  }
  attribute "pool_id" {
    type    = int64
    replace = true
    min     = 1
  }
  attribute "description" {
    type     = string
    optional = true
  }
  attribute "address" {
    type     = string
    computed = true
    stable   = true
  }
}

data "ipam_usage" {
  description = "How full a pool is."

  attribute "pool_id" {
    type = int64
    min  = 1
  }
  attribute "used" {
    type     = uint32
    computed = true
  }
  attribute "free" {
    type     = uint32
    computed = true
  }
}
