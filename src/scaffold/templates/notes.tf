terraform {
  required_providers {
    {{name}} = { source = {{source}} }
  }
}

resource "{{name}}_note" "first" {
  title = "Hello"
  body  = "Change this, and apply again."
}

output "id" {
  value = {{name}}_note.first.id
}
