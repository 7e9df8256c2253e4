resource "gitea_user" {
  description = "A local account."
  path        = "/admin/users/${self.username}"
  id          = int64

  read { path = "/users/${self.username}" }
  update {
    when   = planned.username != self.username
    method = "POST"
    path   = "/admin/users/${self.username}/rename"
    body   = { new_username = planned.username }
    result = { username = planned.username }
  }
  # Only what changed is sent, so that a password that the user has chosen since then stays.
  update { body = merge(changes, { login_name = planned.username }) }

  attribute "username" {
    description = "The name to log in with. A change renames the account."
    type        = string
    pattern     = "^[a-zA-Z0-9]+([-._][a-zA-Z0-9]+)*$"
    max_length  = 40
  }
  attribute "email" {
    description = "The primary address."
    type        = string
    custom_type = case_insensitive
  }
  attribute "password" {
    description = "Needed to create the account. A change here sets it anew; one in Gitea is not seen."
    type        = string
    optional    = true
    sensitive   = true
    unreadable  = true
    min_length  = 8
    max_length  = 255
  }
  attribute "must_change_password" {
    description = "Whether the next login asks for a new password. For a new account, Gitea's default is true."
    type        = bool
    optional    = true
    unreadable  = true
  }
  attribute "full_name" {
    description = "The name that others see."
    type        = string
    default     = ""
    max_length  = 100
  }
  attribute "visibility" {
    description = "Who sees the profile: anyone, those who are logged in, or only the user's organisations."
    type        = string
    default     = "public"
    one_of      = ["public", "limited", "private"]
  }
  attribute "admin" {
    description  = "Whether the user administers the whole server."
    type         = bool
    default      = false
    from         = object.is_admin
    after_create = true
  }
  attribute "restricted" {
    description = "Whether the user sees only what they were given access to."
    type        = bool
    default     = false
  }
  attribute "prohibit_login" {
    description  = "Locks the account, and keeps all that it owns."
    type         = bool
    default      = false
    after_create = true
  }
}

data "gitea_user" {
  description = "An account that is managed elsewhere."
  path        = "/users/${self.username}"

  attribute "username" {
    description = "The name that the user logs in with."
    type        = string
  }
  attribute "id" {
    type     = int64
    computed = true
  }
  attribute "email" {
    description = "The primary address."
    type        = string
    computed    = true
  }
  attribute "full_name" {
    description = "The name that others see."
    type        = string
    computed    = true
  }
  attribute "admin" {
    description = "Whether the user administers the whole server."
    type        = bool
    computed    = true
    field       = "is_admin"
  }
}

resource "gitea_token" {
  description = "A user's access token. The provider must log in with a `password`."
  path        = "/users/${self.username}/tokens/${self.id}"
  id          = int64

  # No request reads one token, and the pages have no Link header.
  read {
    path  = "/users/${self.username}/tokens"
    query = { limit = 50 }
    match = object.id == self.id
    next  = length(response.body) > 0 ? { page = page + 1 } : null
  }

  attribute "username" {
    description = "Whose token it is."
    type        = string
  }
  attribute "name" {
    description = "What it is for. Each of a user's tokens has a name of its own."
    type        = string
    replace     = true
    min_length  = 1
    max_length  = 255
  }
  attribute "scopes" {
    description = "What it may do, such as `read:user` and `write:repository`, or `all`."
    type        = set(string)
    replace     = true
    min_length  = 1
    pattern     = "^(all|public-only|(read|write):(activitypub|admin|issue|misc|notification|organization|package|repository|user))$"
    # Gitea drops the scopes that others imply. They never change, so only an import reads them.
    from = coalesce(self.scopes, object.scopes)
  }
  attribute "token" {
    description = "The secret. Gitea tells it once, so it is null after an import."
    type        = string
    computed    = true
    sensitive   = true
    unreadable  = true
    field       = "sha1"
  }
}
