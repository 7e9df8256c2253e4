resource "gitea_org" {
  description = "An organisation. Gitea refuses to delete one that still has repositories."
  path        = "/orgs/${self.name}"
  id          = int64

  create { body = merge(fields, { username = planned.name }) }
  update {
    when   = planned.name != self.name
    method = "POST"
    path   = "/orgs/${self.name}/rename"
    body   = { new_name = planned.name }
    result = { name = planned.name }
  }
  update {}

  attribute "name" {
    description = "Its name in URLs. A change renames it."
    type        = string
    pattern     = "^[a-zA-Z0-9]+([-._][a-zA-Z0-9]+)*$"
    max_length  = 40
  }
  attribute "full_name" {
    description = "The name that people see."
    type        = string
    default     = ""
    max_length  = 100
  }
  attribute "description" {
    type       = string
    default    = ""
    max_length = 255
  }
  attribute "website" {
    type    = string
    default = ""
  }
  attribute "location" {
    type       = string
    default    = ""
    max_length = 50
  }
  attribute "visibility" {
    description = "Who sees it: anyone, those who are logged in, or only its members."
    type        = string
    default     = "public"
    one_of      = ["public", "limited", "private"]
  }
  attribute "repo_admin_change_team_access" {
    description = "Whether a repository's administrators may give teams access to it."
    type        = bool
    default     = false
  }
}

resource "gitea_team" {
  description = "A team of an organisation, with all its members and repositories."
  path        = "/teams/${self.id}"
  id          = int64
  import_id   = "${self.org}/${self.id}"
  body        = merge(fields, { permission = planned.admin ? "admin" : "read" })

  create { path = "/orgs/${self.org}/teams" }

  # Pages of members and repositories have no Link header, so they are read until one is empty.
  read {}
  read {
    path   = "/teams/${self.id}/members"
    query  = { limit = 50 }
    result = { members = response.body[*].login }
    next   = length(response.body) > 0 ? { page = page + 1 } : null
  }
  read {
    path   = "/teams/${self.id}/repos"
    query  = { limit = 50 }
    result = { repos = self.includes_all_repositories ? [] : response.body[*].name }
    next   = length(response.body) > 0 && !self.includes_all_repositories ? { page = page + 1 } : null
  }

  update {}
  update {
    for_each = setsubtract(self.members, planned.members)
    method   = "DELETE"
    path     = "/teams/${self.id}/members/${each}"
    gone     = contains([307, 404], response.status) # the old name of a renamed user redirects
  }
  update {
    for_each = setsubtract(planned.members, self.members)
    method   = "PUT"
    path     = "/teams/${self.id}/members/${each}"
    body     = null
  }
  update {
    when     = !planned.includes_all_repositories
    for_each = setsubtract(self.repos, planned.repos)
    method   = "DELETE"
    path     = "/teams/${self.id}/repos/${self.org}/${each}"
  }
  update {
    for_each = setsubtract(planned.repos, self.repos)
    method   = "PUT"
    path     = "/teams/${self.id}/repos/${self.org}/${each}"
    body     = null
  }

  validation {
    condition     = self.admin == true ? self.units == null : self.units != null
    error_message = "A team has either admin = true or units."
  }
  validation {
    condition     = !self.includes_all_repositories || length(coalesce(self.repos, [])) == 0
    error_message = "A team that includes all repositories takes no repos."
  }

  attribute "org" {
    description = "The organisation's name."
    type        = string
  }
  attribute "name" {
    type       = string
    pattern    = "^[a-zA-Z0-9][a-zA-Z0-9_.-]*$"
    max_length = 255
  }
  attribute "description" {
    type       = string
    default    = ""
    max_length = 255
  }
  attribute "admin" {
    description = "Whether it administers its repositories, and so may use every part of them."
    type        = bool
    default     = false
    # Any lesser permission reads back as "none".
    from = object.permission == "admin"
  }
  attribute "units" {
    description = "Its access to each part of a repository, as in `{ \"repo.code\" = \"write\" }`."
    type        = map(string)
    optional    = true
    min_length  = 1
    one_of      = ["read", "write"]
    field       = "units_map"
    # A unit that was taken away stays, as "none".
    from = object.permission == "admin" ? null : {
      for unit, access in object.units_map : unit => access if access != "none"
    }
  }
  attribute "can_create_org_repo" {
    description = "Whether its members may create repositories in the organisation."
    type        = bool
    default     = false
  }
  attribute "includes_all_repositories" {
    description = "Whether it has every repository of the organisation, later ones too."
    type        = bool
    default     = false
  }
  attribute "repos" {
    description  = "The names of its repositories. Any other is taken from it."
    type         = set(string)
    default      = []
    custom_type  = case_insensitive
    after_create = true
  }
  attribute "members" {
    description  = "The names of its users. Any other is removed."
    type         = set(string)
    default      = []
    custom_type  = case_insensitive
    after_create = true
  }
}

resource "gitea_label" {
  description = "A label for the issues of all of an organisation's repositories."
  path        = "/orgs/${self.org}/labels/${self.id}"
  id          = int64

  update { path = "/orgs/${planned.org}/labels/${self.id}" }

  attribute "org" {
    description = "The organisation's name. It may follow a rename, but a label can't move to another."
    type        = string
    # A replacement would take the label off every issue.
    replace = false
  }
  attribute "name" {
    type       = string
    min_length = 1
    max_length = 50
  }
  attribute "color" {
    description = "Six hexadecimal digits, such as `#FF0000`."
    type        = string
    pattern     = "^#?[0-9a-fA-F]{6}$"
    normalize   = lower(trimprefix(value, "#"))
  }
  attribute "description" {
    type       = string
    default    = ""
    max_length = 200
  }
  attribute "exclusive" {
    description = "Whether an issue may have only one of the labels whose names start alike, up to a slash."
    type        = bool
    default     = false
  }
}
