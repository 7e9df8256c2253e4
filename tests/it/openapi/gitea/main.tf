# One object of each type that works as it is generated. Another `word` updates them all.
variable "word" {}
variable "url" { description = "Where Gitea itself is, so that no hook names anything else." }

locals {
  org  = t_org.a.username
  repo = t_repo.a.name
  hook = { url = "${var.url}/hook", content_type = "json" }
}

resource "t_org" "a" {
  username    = "acme"
  description = var.word
}

resource "t_repo" "a" {
  owner       = local.org
  name        = "site"
  description = var.word
  has_wiki    = false
}

resource "t_org_label" "a" {
  org   = local.org
  name  = var.word
  color = "00aabb"
}

resource "t_repo_label" "a" {
  owner = local.org
  repo  = local.repo
  name  = var.word
  color = "00aabb"
}

resource "t_milestone" "a" {
  owner = local.org
  repo  = local.repo
  title = var.word
}

resource "t_issue" "a" {
  owner     = local.org
  repo      = local.repo
  title     = var.word
  milestone = t_milestone.a.id
}

resource "t_comment" "a" {
  owner       = local.org
  repo        = local.repo
  issue_index = t_issue.a.number
  body        = var.word
}

resource "t_team" "a" {
  org         = local.org
  name        = "writers"
  description = var.word
  units_map   = { "repo.code" = "write" }
}

resource "t_branch_protection" "a" {
  owner                   = local.org
  repo                    = local.repo
  rule_name               = "release/*"
  protected_file_patterns = var.word
}

resource "t_tag_protection" "a" {
  owner           = local.org
  repo            = local.repo
  name_pattern    = "${var.word}*"
  whitelist_teams = ["Owners"]
}

resource "t_org_hook" "a" {
  org           = local.org
  type          = "gitea"
  config        = local.hook
  branch_filter = var.word
}

resource "t_repo_hook" "a" {
  owner         = local.org
  repo          = local.repo
  type          = "gitea"
  config        = local.hook
  branch_filter = var.word
}

resource "t_user_hook" "a" {
  type          = "gitea"
  config        = local.hook
  branch_filter = var.word
}

resource "t_oauth2" "a" {
  name          = var.word
  redirect_uris = ["${var.url}/back"]
}

output "import_ids" {
  value = {
    t_org               = "acme"
    t_repo              = "acme/site"
    t_org_label         = "acme/${t_org_label.a.id}"
    t_repo_label        = "acme/site/${t_repo_label.a.id}"
    t_milestone         = "acme/site/${t_milestone.a.id}"
    t_issue             = "acme/site/${t_issue.a.number}"
    t_comment           = "acme/site/${t_issue.a.number}/${t_comment.a.id}"
    t_team              = "acme/${t_team.a.id}"
    t_branch_protection = "acme/site/release/*"
    t_tag_protection    = "acme/site/${t_tag_protection.a.id}"
    t_org_hook          = "acme/${t_org_hook.a.id}"
    t_repo_hook         = "acme/site/${t_repo_hook.a.id}"
    t_user_hook         = tostring(t_user_hook.a.id)
    t_oauth2            = tostring(t_oauth2.a.id)
  }
}
