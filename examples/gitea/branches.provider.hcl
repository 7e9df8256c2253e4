resource "gitea_branch_protection" {
  description = "A rule for a repository's branches. Gitea drops from its lists any user or team that has no access."
  path        = "/repos/${self.owner}/${self.repo}/branch_protections/${self.rule_name}"

  # In Gitea a list counts only while its flag is on. Here, to give a list is to turn it on.
  body = merge(fields, {
    enable_push_whitelist    = planned.push_allowlist != null
    push_whitelist_usernames = planned.push_allowlist.users
    push_whitelist_teams     = planned.push_allowlist.teams

    enable_merge_whitelist    = planned.merge_allowlist != null
    merge_whitelist_usernames = planned.merge_allowlist.users
    merge_whitelist_teams     = planned.merge_allowlist.teams

    enable_approvals_whitelist   = planned.approvals_allowlist != null
    approvals_whitelist_username = planned.approvals_allowlist.users
    approvals_whitelist_teams    = planned.approvals_allowlist.teams

    enable_status_check = length(planned.status_checks) > 0
  })

  validation {
    condition     = self.push_allowlist == null || self.enable_push
    error_message = "A push_allowlist needs enable_push = true."
  }

  attribute "owner" {
    description = "The repository's user or organisation."
    type        = string
  }
  attribute "repo" {
    description = "The repository's name."
    type        = string
  }
  attribute "rule_name" {
    description = "A branch's name, or a glob such as `release/*`."
    type        = string
    replace     = true
    min_length  = 1
  }
  attribute "enable_push" {
    description = "Whether anyone may push, rather than merge a pull request."
    type        = bool
    default     = false
  }
  attribute "push_allowlist" {
    description = "If set, only these may push."
    type        = object({ users = optional(set(string), []), teams = optional(set(string), []) })
    optional    = true
    field       = null
    from = !object.enable_push_whitelist ? null : {
      users = object.push_whitelist_usernames
      teams = object.push_whitelist_teams
    }
  }
  attribute "merge_allowlist" {
    description = "If set, only these may merge."
    type        = object({ users = optional(set(string), []), teams = optional(set(string), []) })
    optional    = true
    field       = null
    from = !object.enable_merge_whitelist ? null : {
      users = object.merge_whitelist_usernames
      teams = object.merge_whitelist_teams
    }
  }
  attribute "approvals_allowlist" {
    description = "If set, only their approvals count."
    type        = object({ users = optional(set(string), []), teams = optional(set(string), []) })
    optional    = true
    field       = null
    from = !object.enable_approvals_whitelist ? null : {
      users = object.approvals_whitelist_username
      teams = object.approvals_whitelist_teams
    }
  }
  attribute "required_approvals" {
    type    = uint16
    default = 0
  }
  attribute "status_checks" {
    description = "Globs for the checks that must pass before a merge."
    type        = set(string)
    default     = []
    field       = "status_check_contexts"
    from        = object.enable_status_check ? object.status_check_contexts : []
  }
  attribute "dismiss_stale_approvals" {
    description = "Whether a new commit undoes the approvals so far."
    type        = bool
    default     = false
  }
  attribute "block_on_rejected_reviews" {
    type    = bool
    default = false
  }
  attribute "block_on_outdated_branch" {
    type    = bool
    default = false
  }
  attribute "require_signed_commits" {
    type    = bool
    default = false
  }
}
