resource "gitea_repo" {
  description = "A repository of a user or an organisation."
  path        = "/repos/${self.owner}/${self.name}"
  id          = int64

  # Unlike /orgs/…/repos, this serves users and organisations alike.
  create { path = "/admin/users/${self.owner}/repos" }

  # The owner may merely have been renamed, so this first asks where the repository is now.
  update {
    when   = planned.owner != self.owner
    method = "GET"
    path   = "/repositories/${self.id}"
    result = { owner = response.body.owner }
  }
  update {
    when   = lower(planned.owner) != lower(self.owner)
    method = "POST"
    path   = "/repos/${self.owner}/${self.name}/transfer"
    body   = { new_owner = planned.owner }
    result = { owner = response.body.owner }
  }
  update {}
  update {
    when   = planned.topics != self.topics
    method = "PUT"
    path   = "/repos/${self.owner}/${self.name}/topics"
    body   = { topics = planned.topics }
  }

  attribute "owner" {
    description = "The name of its user or organisation. A change transfers it."
    type        = string
    replace     = false
    identity    = true
    custom_type = case_insensitive
    from        = object.owner.login
  }
  attribute "name" {
    description = "A change renames it."
    type        = string
    identity    = true
    pattern     = "^[a-zA-Z0-9_][a-zA-Z0-9_.-]*$"
    max_length  = 100
  }
  attribute "description" {
    type       = string
    default    = ""
    max_length = 2048
  }
  attribute "private" {
    type    = bool
    default = true
  }
  attribute "template" {
    description = "Whether new repositories can be made from it."
    type        = bool
    default     = false
  }
  attribute "auto_init" {
    description = "Whether it starts with a first commit. A later change does nothing."
    type        = bool
    optional    = true
    unreadable  = true
  }
  attribute "default_branch" {
    description = "Once the repository has commits, this must be one of its branches."
    type        = string
    optional    = true
    computed    = true
    stable      = true
  }
  attribute "topics" {
    type         = set(string)
    default      = []
    pattern      = "^[a-z0-9][a-z0-9.-]{0,34}$"
    after_create = true
  }
  attribute "website" {
    type         = string
    default      = ""
    after_create = true
  }
  attribute "has_issues" {
    type         = bool
    default      = true
    after_create = true
  }
  attribute "has_wiki" {
    type         = bool
    default      = true
    after_create = true
  }
  attribute "has_pull_requests" {
    type         = bool
    default      = true
    after_create = true
  }
  attribute "delete_branch_after_merge" {
    description  = "Whether a pull request's branch is deleted by default once it is merged."
    type         = bool
    default      = false
    after_create = true
    field        = "default_delete_branch_after_merge"
    # Without pull requests it reads back as false.
    from = object.has_pull_requests ? object.default_delete_branch_after_merge : self.delete_branch_after_merge == true
  }
  attribute "archived" {
    description  = "Whether it is read-only."
    type         = bool
    default      = false
    after_create = true
  }
  attribute "clone_url" {
    type          = string
    computed      = true
    stable_unless = ["owner", "name"]
  }
  attribute "ssh_url" {
    type          = string
    computed      = true
    stable_unless = ["owner", "name"]
  }
}

list "gitea_repo" {
  description = "An organisation's repositories."
  path        = "/orgs/${self.owner}/repos"
  query       = { limit = 50 }
  next        = response.links.next

  attribute "owner" {
    description = "The organisation's name."
    type        = string
  }
}

resource "gitea_collaborator" {
  description = "One user's access to a repository. Gitea reports the most that a user has, so more from a team shows as drift."
  path        = "/repos/${self.owner}/${self.repo}/collaborators/${self.username}"

  # A user who doesn't exist gives 422.
  gone = response.status == 404 || startswith(response.body.message, "user does not exist")

  create { method = "PUT" }
  update { method = "PUT" }
  # The first says only whether the user is a collaborator, with an empty 204.
  read { result = {} }
  read { path = "/repos/${self.owner}/${self.repo}/collaborators/${self.username}/permission" }

  attribute "owner" {
    description = "The repository's user or organisation."
    type        = string
  }
  attribute "repo" {
    description = "The repository's name."
    type        = string
  }
  attribute "username" { type = string }
  attribute "permission" {
    type    = string
    default = "write"
    one_of  = ["read", "write", "admin"]
  }
}

resource "gitea_deploy_key" {
  description = "An SSH key that opens one repository."
  path        = "/repos/${self.owner}/${self.repo}/keys/${self.id}"
  id          = int64

  attribute "owner" {
    description = "The repository's user or organisation."
    type        = string
  }
  attribute "repo" {
    description = "The repository's name."
    type        = string
  }
  attribute "title" {
    type       = string
    replace    = true
    min_length = 1
    max_length = 50
  }
  attribute "key" {
    description = "The public key, as its `.pub` file has it."
    type        = string
    replace     = true
    normalize   = trimspace(value)
  }
  attribute "read_only" {
    type    = bool
    default = true
    replace = true
  }
  attribute "fingerprint" {
    type     = string
    computed = true
    stable   = true
  }
}

resource "gitea_webhook" {
  description = "A URL that is told of a repository's events."
  path        = "/repos/${self.owner}/${self.repo}/hooks/${self.id}"
  id          = int64

  # Gitea would expand `issues` and `pull_request` to 13 events, unless they end in _only.
  body = merge(fields, {
    type   = "gitea"
    config = { url = planned.url, content_type = planned.content_type, secret = coalesce(planned.secret, "") }
    events = [for event in planned.events : replace(event, "/^(issues|pull_request)$/", "$${1}_only")]
  })

  attribute "owner" {
    description = "The repository's user or organisation."
    type        = string
  }
  attribute "repo" {
    description = "The repository's name."
    type        = string
  }
  attribute "url" {
    type = string
    from = object.config.url
  }
  attribute "content_type" {
    type    = string
    default = "json"
    one_of  = ["json", "form"]
    from    = object.config.content_type
  }
  attribute "secret" {
    description = "The key that signs each delivery. Gitea ignores a new one, so a change replaces the webhook."
    type        = string
    optional    = true
    sensitive   = true
    unreadable  = true
    replace     = true
  }
  attribute "events" {
    description = "Each stands for itself alone: `issues` doesn't include `issue_comment`."
    type        = set(string)
    default     = ["push"]
    min_length  = 1
    one_of = [
      "create", "delete", "fork", "push", "repository", "release", "package", "status", "wiki",
      "issues", "issue_assign", "issue_comment", "issue_label", "issue_milestone",
      "pull_request", "pull_request_assign", "pull_request_comment", "pull_request_label",
      "pull_request_milestone", "pull_request_review", "pull_request_review_request",
      "pull_request_sync", "workflow_job", "workflow_run",
    ]
  }
  attribute "branch_filter" {
    description = "A glob for the branches whose events count."
    type        = string
    default     = "*"
  }
  attribute "active" {
    type    = bool
    default = true
  }
}
