resource "t_org_label" {
  attribute "color" { normalize = lower(trimprefix(value, "#")) }
}

resource "t_repo_label" {
  attribute "color" { normalize = lower(trimprefix(value, "#")) }
}
