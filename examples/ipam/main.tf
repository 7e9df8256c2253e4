terraform {
  required_providers {
    ipam = { source = "example.com/acme/ipam" }
  }
}

variable "name" {
  default = "office"
}

variable "network" {
  default = "10.0.0.0"
}

variable "prefix_len" {
  default = 24
}

resource "ipam_pool" "office" {
  name                = var.name    # a change updates the pool in place
  network             = var.network # a change replaces it
  prefix_len          = var.prefix_len
  route_distinguisher = 18446744073709551615
}

resource "ipam_address" "printer" {
  pool_id     = ipam_pool.office.id
  description = "Second floor printer"
}

data "ipam_usage" "office" {
  pool_id = ipam_address.printer.pool_id
}

output "pool_id" {
  value = ipam_pool.office.id
}

output "route_distinguisher" {
  value = ipam_pool.office.route_distinguisher
}

output "printer" {
  value = ipam_address.printer.address
}

output "free" {
  value = data.ipam_usage.office.free
}
