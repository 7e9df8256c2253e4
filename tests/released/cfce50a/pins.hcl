format = 1

resource "shelf_book" {
  title = "pinned"
  pages = 120
  cover = null
}
