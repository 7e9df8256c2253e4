# What only a person knows of Gitea: it drops a user who may not write to the repository.

resource "t_tag_protection" {
  whitelist_usernames = ["root"]
}
