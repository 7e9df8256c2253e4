# What Gitea restricts more than its document says. The test fills in GITEA_URL.

resource "t_org" {
  email   = one_of("a@example.com", "b@example.com")
  website = "GITEA_URL"
}

resource "t_repo" {
  owner               = t_org.username
  website             = "GITEA_URL"
  default_branch      = "main"
  archived            = null
  default_merge_style = null
  external_tracker    = null
  external_wiki       = null
  gitignores          = null
  issue_labels        = null
  license             = null
  mirror_interval     = null
  projects_mode       = null
  readme              = null
}

resource "t_org_label" {
  org   = t_org.username
  color = one_of("00aabb", "#FF0000")
}

resource "t_repo_label" {
  owner = t_repo.owner
  repo  = t_repo.name
  color = one_of("00aabb", "#FF0000")
}

resource "t_milestone" {
  owner = t_repo.owner
  repo  = t_repo.name
}

resource "t_issue" {
  owner     = t_repo.owner
  repo      = t_repo.name
  assignee  = null
  assignees = null
  labels    = null
  milestone = null
  state     = null
}

resource "t_comment" {
  owner       = t_repo.owner
  repo        = t_repo.name
  issue_index = t_issue.number
}

resource "t_team" {
  org        = t_org.username
  units      = null
  permission = null
  units_map  = one_of({ "repo.code" = "read" }, { "repo.code" = "write" })
}

resource "t_branch_protection" {
  owner = t_repo.owner
  repo  = t_repo.name
}

resource "t_tag_protection" {
  owner               = t_repo.owner
  repo                = t_repo.name
  whitelist_teams     = ["Owners"]
  whitelist_usernames = null
}

resource "t_org_hook" {
  org                  = t_org.username
  type                 = "gitea"
  active               = false
  config               = { url = "GITEA_URL/hook", content_type = "json" }
  events               = ["push"]
  branch_filter        = one_of("main", "release/*")
  authorization_header = one_of("a", "b")
}

resource "t_repo_hook" {
  owner                = t_repo.owner
  repo                 = t_repo.name
  type                 = "gitea"
  active               = false
  config               = { url = "GITEA_URL/hook", content_type = "json" }
  events               = ["push"]
  branch_filter        = one_of("main", "release/*")
  authorization_header = one_of("a", "b")
}

resource "t_user_hook" {
  type                 = "gitea"
  active               = false
  config               = { url = "GITEA_URL/hook", content_type = "json" }
  events               = ["push"]
  branch_filter        = one_of("main", "release/*")
  authorization_header = one_of("a", "b")
}

resource "t_oauth2" {
  name          = one_of("a", "b")
  redirect_uris = ["GITEA_URL/back"]
}
