# What only a person knows of Gitea.

resource "t_comment_asset" {
  name = one_of("a.txt", "b.txt")
}

resource "t_issue_asset" {
  name = one_of("a.txt", "b.txt")
}

resource "t_tag_protection" {
  whitelist_teams = null
}
