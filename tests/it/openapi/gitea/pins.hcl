# What Gitea restricts more than its document says. The test fills in GITEA_URL.

resource "t_org" {
  description = one_of("a", "b")
  full_name   = one_of("a", "b")
  location    = one_of("a", "b")
  email       = one_of("a@example.com", "b@example.com")
  website     = "GITEA_URL"
}

resource "t_repo" {
  owner               = t_org.username
  description         = one_of("a", "b")
  has_pull_requests   = true
  website             = "GITEA_URL"
  default_branch      = "main"
  internal_tracker    = null
  archived            = null
  default_merge_style = null
  external_tracker    = null
  external_wiki       = null
  gitignores          = null
  has_actions         = null
  has_packages        = null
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
  owner  = t_repo.owner
  repo   = t_repo.name
  due_on = "2030-01-31T23:59:59Z"
  title  = one_of("a", "b")
}

resource "t_issue" {
  owner     = t_repo.owner
  repo      = t_repo.name
  due_date  = "2030-01-31T23:59:59Z"
  title     = one_of("a", "b")
  closed    = null
  ref       = null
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
  org         = t_org.username
  description = one_of("a", "b")
  units_map   = one_of({ "repo.code" = "read" }, { "repo.code" = "write" })
  units       = null
  permission  = null
}

resource "t_branch_protection" {
  owner                            = t_repo.owner
  repo                             = t_repo.name
  rule_name                        = one_of("main", "release/*")
  priority                         = one_of(1, 2)
  required_approvals               = one_of(0, 2)
  branch_name                      = null
  approvals_whitelist_teams        = null
  approvals_whitelist_username     = null
  force_push_allowlist_teams       = null
  force_push_allowlist_usernames   = null
  merge_whitelist_teams            = null
  merge_whitelist_usernames        = null
  push_whitelist_teams             = null
  push_whitelist_usernames         = null
  enable_force_push                = null
  enable_force_push_allowlist      = null
  force_push_allowlist_deploy_keys = null
  enable_push_whitelist            = null
  push_whitelist_deploy_keys       = null
  status_check_contexts            = null
}

resource "t_tag_protection" {
  owner               = t_repo.owner
  repo                = t_repo.name
  name_pattern        = one_of("v*", "r*")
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
