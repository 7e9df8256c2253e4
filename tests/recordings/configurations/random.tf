terraform {
  required_providers {
    random = { source = "hashicorp/random" }
  }
}

variable "name" {
  default = "office"
}

ephemeral "random_password" "passing" {
  length = 12
}

resource "random_password" "admin" {
  length  = 20
  keepers = { name = var.name }
}

resource "random_pet" "server" {
  keepers = { password = random_password.admin.result }
}

resource "random_integer" "seeded" {
  min     = 1
  max     = 9007199254740993
  seed    = "fixed"
  keepers = { server = random_pet.server.id }
}
