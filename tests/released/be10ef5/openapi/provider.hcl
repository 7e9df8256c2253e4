# Generated from an OpenAPI document. Put your changes in override.hcl.

provider "t" {
  description = "Things"
  source      = "example.com/acme/t"
  version     = "0.1.0"
  files       = []

  # check: add a probe, so that the 404 of a wrong URL or token drops no object
  api { url = provider.url }

  attribute "url" {
    description = "The URL of the server, such as `https://api.example.com`."
    type        = string
    env         = "T_URL"
  }
}
