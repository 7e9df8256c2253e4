# For `terrashim test`. A reference makes one object of its type for the purpose, and deletes it afterwards.
# The other pins are for values whose form a schema can't state.

resource "gitea_user" {
  email    = one_of("Ann@example.com", "bob@example.com")
  password = one_of("made-up-first", "made-up-second")
}

resource "gitea_token" {
  username = gitea_user.username
  scopes   = one_of(["all"], ["read:user", "write:repository"]) # an import lacks those that others imply
}

resource "gitea_org" {
  website = one_of("", "https://example.com")
}

resource "gitea_team" {
  org                       = gitea_org.name
  admin                     = false
  units                     = one_of({ "repo.code" = "write" }, { "repo.code" = "read", "repo.wiki" = "read" })
  includes_all_repositories = false
  repos                     = one_of([], [gitea_repo.name])
  members                   = one_of([], [gitea_user.username])
}

resource "gitea_label" {
  org = gitea_org.name
}

resource "gitea_repo" {
  owner          = gitea_org.name
  default_branch = null
  website        = one_of("", "https://example.com")
}

resource "gitea_collaborator" {
  owner    = gitea_repo.owner
  repo     = gitea_repo.name
  username = gitea_user.username
}

resource "gitea_deploy_key" {
  owner = gitea_repo.owner
  repo  = gitea_repo.name
  key   = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINm9kWJ5tHqLo2Q1WMzcdmzcImZwqkaUmfdOdEPigoF3 deploy@example.com\n"
}

resource "gitea_webhook" {
  owner         = gitea_repo.owner
  repo          = gitea_repo.name
  url           = one_of("https://ci.example.com/a", "https://ci.example.com/b")
  branch_filter = one_of("*", "{main,release/*}")
  active        = false # so that nothing is delivered
}

resource "gitea_branch_protection" {
  owner               = gitea_repo.owner
  repo                = gitea_repo.name
  rule_name           = one_of("main", "release/*")
  enable_push         = true
  push_allowlist      = one_of(null, { teams = ["Owners"] })
  merge_allowlist     = one_of(null, {}, { teams = ["Owners"] })
  approvals_allowlist = one_of(null, { teams = ["Owners"] })
}
