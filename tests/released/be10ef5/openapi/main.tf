resource "t_shelve" "a" {
  name        = "a"
  tags        = ["x", "y"]
  routing_key = "k"
  rules       = [{ port = 80 }]
}

resource "t_user" "a" {
  id   = 7
  name = "a"
}
