terraform {
  required_providers {
    null = { source = "hashicorp/null" }
  }
}

variable "name" {
  default = "office"
}

resource "null_resource" "first" {
  triggers = { name = var.name }
}

resource "null_resource" "second" {
  triggers = { after = "resource ${null_resource.first.id}" }
}
