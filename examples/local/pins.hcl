# For `terrashim test`, run in this folder. A source must be a real file, base64 must decode,
# and a file must stay readable.
resource "local_file" {
  filename        = "terrashim-test.txt"
  file_permission = "0640"
  content_base64  = null
  source          = null
}

resource "local_sensitive_file" {
  filename        = "terrashim-test.key"
  file_permission = "0600"
  content_base64  = null
  source          = null
}
