resource "t_org_label" {
  attribute "color" { normalize = lower(trimprefix(value, "#")) }
}

resource "t_repo_label" {
  attribute "color" { normalize = lower(trimprefix(value, "#")) }
}

resource "t_org" {
  attribute "username" { pattern = "^[a-z][a-z0-9]{2,30}$" }
}

resource "t_repo" {
  attribute "name" { pattern = "^[a-z][a-z0-9]{2,30}$" }
}

resource "t_team" {
  attribute "name" { pattern = "^[a-z][a-z0-9]{2,20}$" }
}

resource "t_issue" {
  attribute "unset_due_date" { drop = true }
}
