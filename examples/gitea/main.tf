# The provider reads GITEA_URL, GITEA_USERNAME and GITEA_PASSWORD.
terraform {
  required_providers {
    gitea = { source = "example.com/acme/gitea" }
  }
}

variable "first_password" {
  description = "What the new accounts start with."
  sensitive   = true
}

variable "ci_url" {
  default = "http://127.0.0.1:8000/hook"
}

resource "gitea_user" "ann" {
  username  = "ann"
  email     = "Ann@example.com"
  full_name = "Ann, who reviews"
  password  = var.first_password
}

resource "gitea_user" "robot" {
  username             = "robot"
  email                = "robot@example.com"
  password             = var.first_password
  must_change_password = false
  restricted           = true
}

resource "gitea_token" "robot" {
  username = gitea_user.robot.username
  name     = "ci"
  scopes   = ["read:user", "read:repository", "write:repository"]
}

resource "gitea_org" "acme" {
  name        = "acme"
  description = "Tools for coyotes"
  visibility  = "private"
}

resource "gitea_label" "bug" {
  org   = gitea_org.acme.name
  name  = "kind/bug"
  color = "#FF0000"
}

resource "gitea_repo" "rocket" {
  owner     = gitea_org.acme.name
  name      = "rocket"
  auto_init = true
  has_wiki  = false
  topics    = ["fast", "loud"]
}

resource "gitea_team" "reviewers" {
  org     = gitea_org.acme.name
  name    = "reviewers"
  units   = { "repo.code" = "write", "repo.pulls" = "write", "repo.issues" = "read" }
  repos   = [gitea_repo.rocket.name]
  members = [gitea_user.ann.username]
}

resource "gitea_collaborator" "robot" {
  owner    = gitea_repo.rocket.owner
  repo     = gitea_repo.rocket.name
  username = gitea_user.robot.username
}

resource "gitea_branch_protection" "releases" {
  owner               = gitea_repo.rocket.owner
  repo                = gitea_repo.rocket.name
  rule_name           = "release/*"
  enable_push         = true
  push_allowlist      = { users = [gitea_collaborator.robot.username] }
  approvals_allowlist = { teams = [gitea_team.reviewers.name] }
  required_approvals  = 1
  status_checks       = ["ci/*"]
}

resource "gitea_webhook" "ci" {
  owner  = gitea_repo.rocket.owner
  repo   = gitea_repo.rocket.name
  url    = var.ci_url
  secret = sha256(gitea_token.robot.token)
  events = ["push", "issues", "pull_request"]
}

resource "gitea_deploy_key" "mirror" {
  owner = gitea_repo.rocket.owner
  repo  = gitea_repo.rocket.name
  title = "mirror"
  key   = <<-KEY
    ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINm9kWJ5tHqLo2Q1WMzcdmzcImZwqkaUmfdOdEPigoF3 deploy@example.com
  KEY
}

data "gitea_user" "ann" {
  username = gitea_user.ann.username
}

output "ann_id" {
  value = data.gitea_user.ann.id
}

output "clone_url" {
  value = gitea_repo.rocket.clone_url
}
