# For `terrashim test`: an address needs a real pool, so one is made for the purpose.
resource "ipam_address" {
  pool_id = ipam_pool.id
}
