terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}

variable "name" {
  default = "office"
}

resource "local_file" "note" {
  filename        = "out/note.txt"
  content         = "Grüße, ${var.name} 🦀\n"
  file_permission = "0640"
}

resource "local_file" "bytes" {
  filename       = "out/${local_file.note.content_md5}.bin"
  content_base64 = "AAEC/w=="
}

resource "local_sensitive_file" "key" {
  filename = "out/key"
  content  = "a made-up secret"
}

data "local_file" "note" {
  filename   = local_file.note.filename
  depends_on = [local_file.note]
}

output "has_nowhere" {
  value = provider::local::direxists("nowhere")
}
