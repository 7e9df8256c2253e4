# For `terrashim test`: a parent must be a real ticket.
resource "tickets_ticket" {
  parent_id = null
}
