provider "vault" {
  source  = "example.com/acme/vault"
  version = "0.1.0"

  api {
    url     = "${provider.url}/v1"
    headers = { X-Vault-Token = provider.token }
    probe   = "/auth/token/lookup-self"
    result  = response.body.data
    create { method = "PUT" }
    update { method = "PUT" }
  }
  attribute "url" {
    type = string
    env  = "VAULT_URL"
  }
  attribute "token" {
    type      = string
    sensitive = true
    env       = "VAULT_TOKEN"
  }
}

resource "vault_policy" {
  path = "/sys/policies/acl/${self.name}"

  attribute "name" { type = string }
  attribute "policy" { type = string }
}

resource "vault_mount" {
  path = "/sys/mounts/${self.path}"
  gone = response.status == 400 && startswith(response.body.errors[0], "No secret engine")
  update { path = "/sys/mounts/${self.path}/tune" }

  attribute "path" { type = string }
  attribute "description" { type = string }
  attribute "type" {
    type    = string
    replace = true
  }
  attribute "default_lease_ttl" {
    type         = string
    default      = "0"
    custom_type  = duration
    from         = tostring(object.config.default_lease_ttl)
    after_create = true
  }
  attribute "accessor" {
    type     = string
    computed = true
    stable   = true
  }
}

resource "vault_approle" {
  path = "/auth/approle/role/${self.name}"
  read {}
  read { path = "/auth/approle/role/${self.name}/role-id" }
  # Vault refuses a PUT that repeats what it gave, and keeps what a PUT leaves out.
  update { body = fields }

  attribute "name" { type = string }
  attribute "token_policies" { type = set(string) }
  attribute "token_ttl" {
    type        = string
    custom_type = duration
  }
  attribute "role_id" {
    type     = string
    computed = true
    stable   = true
  }
}
