# The connection. The types are in the *.provider.hcl files beside this one.

provider "gitea" {
  source      = "example.com/acme/gitea"
  version     = "0.1.0"
  description = "Users, organisations and repositories of a Gitea server, for its administrator."

  api {
    url   = "${trimsuffix(provider.url, "/")}/api/v1"
    probe = "/user"

    # A template that holds a null is null, so this takes whichever login is complete.
    headers = {
      Authorization = coalesce(
        "Basic ${base64encode("${provider.username}:${provider.password}")}",
        "token ${provider.token}",
      )
    }
  }

  attribute "url" {
    description = "The server's address, such as `https://git.example.com`."
    type        = string
    env         = "GITEA_URL"
  }
  attribute "token" {
    description = "An administrator's access token. It is used unless there is a `password`."
    type        = string
    optional    = true
    sensitive   = true
    env         = "GITEA_TOKEN"
  }
  attribute "username" {
    description = "An administrator's name, to log in with `password`."
    type        = string
    optional    = true
    env         = "GITEA_USERNAME"
  }
  attribute "password" {
    description = "That administrator's password. Gitea lets only a password manage a `gitea_token`."
    type        = string
    optional    = true
    sensitive   = true
    env         = "GITEA_PASSWORD"
  }
}
