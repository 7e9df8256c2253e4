# Generated from an OpenAPI document. Put your changes in override.hcl.

provider "shop" {
  description = "Shop"
  source      = "example.com/acme/shop"
  version     = "0.1.0"
  files       = []

  # check: add a probe, so that the 404 of a wrong URL or token drops no object
  api {
    url   = provider.url
    names = "camelCase"
  }

  attribute "url" {
    description = "The URL that the API's paths start from."
    type        = string
    env         = "SHOP_URL"
    default     = "https://shop.example.com"
  }
}
