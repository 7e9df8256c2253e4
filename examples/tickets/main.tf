terraform {
  required_providers {
    tickets = { source = "example.com/acme/tickets" }
  }
}

variable "priority" {
  default = 1
}

resource "tickets_ticket" "launch" {
  title    = "Launch"
  priority = var.priority
}

resource "tickets_ticket" "announce" {
  title     = "Write the announcement"
  parent_id = tickets_ticket.launch.id
}

output "launch_id" {
  value = tickets_ticket.launch.id
}
